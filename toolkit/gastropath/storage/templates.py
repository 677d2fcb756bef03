"""The Jinja environment of every page, in which users' text stays text."""

from functools import cache

import jinja2
from markupsafe import Markup

from gastropath.resources import bundled


def _css_text(text: str) -> Markup:
    """Users' text inside a CSS string."""
    return Markup("".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in " ".join(text.split())))


def _number(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return "–" if value is None else f"{value:,.{decimals}f}{unit}"


@cache
def environment() -> jinja2.Environment:
    """For the files in `templates/`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "css_text": _css_text,
        "number": _number,
    }
    return templates
