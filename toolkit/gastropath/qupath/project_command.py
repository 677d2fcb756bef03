"""`project`: every case of a QuPath project, a folder each."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gastropath.progress import Progress, quiet
from gastropath.qupath.application import Application

if TYPE_CHECKING:
    from gastropath.lab_settings import Paper
    from gastropath.models.model import Device
    from gastropath.qupath.project_run import CaseOutcome


def project(
    project: Path | str,
    out: Path | str,
    *,
    write: bool = False,
    only: str | Sequence[str] | None = None,
    models: Sequence[Path | str] = (),
    device: "Device" = "cpu",
    fit: Path | str | None = None,
    settings: Path | str | None = None,
    paper: "Paper | None" = None,
    workers: int | None = None,
    progress: Progress = quiet,
) -> list["CaseOutcome"]:
    """Analyse those cases of the saved project that `out` does not hold up to date.

    With `write`, also store the objects in the project. A case that fails does not stop the
    others: look at each outcome's `error`.
    """
    with Application() as qupath:  # Java starts while the rest is imported
        from gastropath.cases.fit_file import read_fit
        from gastropath.cases.job import CaseJob, Steps
        from gastropath.cases.pool import Pool
        from gastropath.lab_settings import read_settings
        from gastropath.qupath.project_run import ProjectRun
        from gastropath.qupath.projects import Project

        steps = Steps.of(only, models, device)
        job = CaseJob(
            steps=steps,
            fit=read_fit(fit),
            settings=read_settings(settings, paper),
            software=steps.software(),
        )
        with Pool(workers, device=device) as pool:
            pool.warm_up()
            with Project(project, qupath) as opened:
                return ProjectRun(opened, Path(out), job, write).run(pool, progress)
