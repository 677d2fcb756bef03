"""Gastric biopsy analysis for pathologists who work in QuPath.

Each command has a function of the same name here. They load on first use, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gastropath.errors import GastropathError
from gastropath.version import __version__
from gastropath.windows import load_cpp_runtime

load_cpp_runtime()

if TYPE_CHECKING:
    from gastropath.audits.audit import audit
    from gastropath.batches.batch import batch
    from gastropath.cases.analyze import analyze
    from gastropath.cases.export import export
    from gastropath.cases.report import report
    from gastropath.lab_settings import settings
    from gastropath.qupath.demo import demo
    from gastropath.qupath.doctor import doctor
    from gastropath.qupath.install import install, uninstall
    from gastropath.qupath.project_command import project
    from gastropath.reader_agreement.agreement import agreement as agreement
    from gastropath.survival_analysis.survival import survival as survival
    from gastropath.training.commands import Method as Method
    from gastropath.training.commands import Reading as Reading
    from gastropath.training.commands import evaluate as evaluate
    from gastropath.training.commands import evaluate_reference as evaluate_reference
    from gastropath.training.commands import train as train

# Without the names that need an extra, which a core install could not import
__all__ = [
    "GastropathError",
    "__version__",
    "analyze",
    "audit",
    "batch",
    "demo",
    "doctor",
    "export",
    "install",
    "project",
    "report",
    "settings",
    "uninstall",
]

_HOMES = {
    "agreement": "reader_agreement.agreement",
    "analyze": "cases.analyze",
    "audit": "audits.audit",
    "batch": "batches.batch",
    "demo": "qupath.demo",
    "doctor": "qupath.doctor",
    "export": "cases.export",
    "install": "qupath.install",
    "project": "qupath.project_command",
    "report": "cases.report",
    "settings": "lab_settings",
    "survival": "survival_analysis.survival",
    "uninstall": "qupath.install",
} | dict.fromkeys(
    ("Method", "Reading", "evaluate", "evaluate_reference", "train"), "training.commands"
)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"gastropath.{_HOMES[name]}"), name)
