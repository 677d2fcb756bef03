"""The optional libraries for statistics, plots and clusters."""

import json
from importlib import metadata
from importlib.util import find_spec
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gastropath.errors import GastropathError

_LIBRARIES = {
    "cohort": ("lifelines", "matplotlib", "pandas", "scipy", "statsmodels"),
    "cluster": ("distributed",),
    "train": ("matplotlib", "onnx", "pandas", "safetensors", "skimage", "sklearn", "timm", "torch"),
}


def require_extra(command: str, extra: str = "cohort") -> None:
    if missing := [name for name in _LIBRARIES[extra] if find_spec(name) is None]:
        raise GastropathError(
            f"`{command}` needs {', '.join(missing)}. In Gastropath's environment, run: "
            f'python -m pip install "{_project()}[{extra}]"'
        )


def _project() -> str:
    """The folder that Gastropath was installed from."""
    try:
        origin = metadata.distribution("gastropath").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        origin = None
    url = urlsplit(json.loads(origin or "{}").get("url", ""))
    return url2pathname(url.path) if url.scheme == "file" else "./PATH/TO/GASTROPATH"
