"""The Jinja environment of every page, in which users' text stays text."""

import base64
import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2
import platformdirs
from jinja2.bccache import Bucket
from markupsafe import Markup

from gastropath.resources import bundled
from gastropath.version import __version__


def _css_text(text: str) -> Markup:
    """Users' text inside a CSS string."""
    return Markup("".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in " ".join(text.split())))


def _href(path: str) -> str:
    """A link to a file, which its name cannot turn into another kind of address."""
    return Path(path).as_uri() if os.path.isabs(path) else quote(path)  # noqa: PTH117


def _number(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return "–" if value is None else f"{value:,.{decimals}f}{unit}"


def inline_script(name: str) -> tuple[Markup, str]:
    """A script among the templates, and the source by which a page's policy allows it alone."""
    script = (bundled("templates") / name).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Markup(script), f"'sha256-{digest}'"


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling takes a fifth of a report's time. Where nothing can be stored, it is done again."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment() -> jinja2.Environment:
    """For the files in `templates/`."""
    folder = platformdirs.user_cache_dir("gastropath", appauthor=False, version=__version__)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates")),
        bytecode_cache=_CompiledTemplates(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "css_text": _css_text,
        "href": _href,
        "number": _number,
    }
    templates.globals["inline_script"] = inline_script
    return templates
