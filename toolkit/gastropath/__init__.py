"""Gastric biopsy analysis for pathologists who work in QuPath.

Each command has a function of the same name here. They load on first use, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gastropath.errors import GastropathError
from gastropath.version import __version__

if TYPE_CHECKING:
    from gastropath.cohort.commands import agreement, survival
    from gastropath.qupath.checking import doctor
    from gastropath.qupath.installing import install
    from gastropath.qupath.running import project
    from gastropath.workflow.analyzing import analyze
    from gastropath.workflow.demo import demo
    from gastropath.workflow.exporting import export
    from gastropath.workflow.reporting import report

__all__ = [
    "GastropathError",
    "__version__",
    "agreement",
    "analyze",
    "demo",
    "doctor",
    "export",
    "install",
    "project",
    "report",
    "survival",
]

_HOMES = {
    "agreement": "cohort.commands",
    "analyze": "workflow.analyzing",
    "demo": "workflow.demo",
    "doctor": "qupath.checking",
    "export": "workflow.exporting",
    "install": "qupath.installing",
    "project": "qupath.running",
    "report": "workflow.reporting",
    "survival": "cohort.commands",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"gastropath.{_HOMES[name]}"), name)
