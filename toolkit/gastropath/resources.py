"""Where the templates, QuPath scripts and sample cases are."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parent


def bundled(folder: Literal["templates", "qupath_scripts", "sample_projects"]) -> Path:
    """A top-level folder of the checkout, or its copy inside an installed package."""
    installed = _PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parents[1] / folder
