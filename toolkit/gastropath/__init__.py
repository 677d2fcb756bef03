"""Gastric biopsy analysis for pathologists who work in QuPath.

Each command has a function of the same name here. They load on first use, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gastropath.errors import GastropathError
from gastropath.version import __version__

if TYPE_CHECKING:
    from gastropath.cohort.audits.running import audit
    from gastropath.cohort.batches.running import batch
    from gastropath.cohort.commands import agreement, survival
    from gastropath.qupath.checking import doctor
    from gastropath.qupath.demo import demo
    from gastropath.qupath.installing import install
    from gastropath.qupath.running import project
    from gastropath.training.lab.commands import (
        Method,
        Reading,
        evaluate,
        evaluate_reference,
        train,
    )
    from gastropath.workflow.analyzing import analyze
    from gastropath.workflow.exporting import export
    from gastropath.workflow.reporting import report

__all__ = [
    "GastropathError",
    "Method",
    "Reading",
    "__version__",
    "agreement",
    "analyze",
    "audit",
    "batch",
    "demo",
    "doctor",
    "evaluate",
    "evaluate_reference",
    "export",
    "install",
    "project",
    "report",
    "survival",
    "train",
]

_HOMES = {
    "agreement": "cohort.commands",
    "analyze": "workflow.analyzing",
    "audit": "cohort.audits.running",
    "batch": "cohort.batches.running",
    "demo": "qupath.demo",
    "doctor": "qupath.checking",
    "export": "workflow.exporting",
    "install": "qupath.installing",
    "project": "qupath.running",
    "report": "workflow.reporting",
    "survival": "cohort.commands",
} | dict.fromkeys(
    ("Method", "Reading", "evaluate", "evaluate_reference", "train"), "training.lab.commands"
)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"gastropath.{_HOMES[name]}"), name)
