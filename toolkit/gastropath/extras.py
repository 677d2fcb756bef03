"""The optional libraries for statistics, plots and clusters."""

import sys
from importlib import metadata
from importlib.util import find_spec

from gastropath.errors import GastropathError

_LIBRARIES = {
    "cohort": ("lifelines", "matplotlib", "pandas", "scipy", "statsmodels"),
    "cluster": ("distributed",),
    "train": ("matplotlib", "onnx", "pandas", "safetensors", "skimage", "sklearn", "timm", "torch"),
}


def require_extra(command: str, extra: str = "cohort") -> None:
    """Refuses `command`, with the line that installs `extra`, where a library of it is missing."""
    missing = [name for name in _LIBRARIES[extra] if find_spec(name) is None]
    if not missing:
        return
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    wanted = " ".join(f'"{requirement}"' for requirement in _requirements(extra))
    raise GastropathError(
        f"`{command}` needs {', '.join(missing)}. In a terminal, run: "
        f"{python} -m pip install {wanted}"
    )


def _requirements(extra: str) -> list[str]:
    """The libraries themselves, since the folder that Gastropath came from may be gone."""
    try:
        listed = metadata.requires("gastropath") or []
    except metadata.PackageNotFoundError:
        return [f".[{extra}]"]
    parts = (line.partition(";") for line in listed)
    return [requirement.strip() for requirement, _, marker in parts if extra in marker]
