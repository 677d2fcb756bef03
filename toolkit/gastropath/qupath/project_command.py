"""`project`: every case of a QuPath project, a folder each."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gastropath.progress import Progress, quiet
from gastropath.qupath.application import Application

if TYPE_CHECKING:
    from gastropath.models.model import Device
    from gastropath.printing.render import Paper
    from gastropath.qupath.case_runs import CaseOutcome


def project(
    project: Path | str,
    out: Path | str,
    *,
    write: bool = False,
    only: str | Sequence[str] | None = None,
    models: Sequence[Path | str] = (),
    device: "Device" = "cpu",
    fit: Path | str | None = None,
    paper: "Paper" = "A4",
    progress: Progress = quiet,
) -> list["CaseOutcome"]:
    """Analyse the project as it was last saved. With `write`, also store the objects in it.

    A case that fails does not stop the others: look at each outcome's `error`.
    """
    with Application() as qupath:  # Java starts while the rest is imported
        from gastropath.cases.fit_file import read_fit
        from gastropath.cases.job import CaseJob
        from gastropath.qupath.case_runs import run_cases

        fitted = read_fit(fit)
        job = CaseJob(Path(out), only=only, models=models, device=device, fit=fitted, paper=paper)
        return run_cases(project, qupath, job, write, progress)
