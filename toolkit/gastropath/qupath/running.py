"""`project`: every case of a QuPath project, a folder each."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gastropath.analysis.pipeline import Plan
from gastropath.errors import GastropathError, in_words
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.qupath.entries import Entry, cases_of, facts_of, folder_of
from gastropath.qupath.projects import Project
from gastropath.workflow.cases import CaseJob, CaseOutcome, SlideJob, run_case
from gastropath.workflow.fits import read_fit


def project(
    project: Path | str,
    out: Path | str,
    *,
    write: bool = False,
    only: str | Sequence[str] | None = None,
    models: Sequence[Path | str] = (),
    fit: Path | str | None = None,
    paper: Paper = "A4",
    progress: Progress = quiet,
) -> list[CaseOutcome]:
    """Analyse the project as it was last saved. With `write`, also store the objects in it.

    A case that fails does not stop the others: look at each outcome's `error`.
    """
    Plan.of(only, models)
    fitted = read_fit(fit)
    with Project(project) as opened:
        if not opened.entries:
            raise GastropathError(f"{opened.file} holds no images. Add them in QuPath and save.")
        outcomes = []
        for case in cases_of(opened.entries):
            name, folder = case[0].stated["case"] or case[0].name, Path(out, folder_of(case))
            job = CaseJob(name, (), folder, only=only, models=models, fit=fitted, paper=paper)
            outcomes.append(_run(opened, case, replace(job, return_objects=write), progress))
        return outcomes


def _run(opened: Project, case: list[Entry], job: CaseJob, progress: Progress) -> CaseOutcome:
    outcome = CaseOutcome(job.name, job.out)
    try:
        before = [opened.read(entry) for entry in case]
        slides = [
            SlideJob(opened.images[entry.id], objects, entry.stated["site"])
            for entry, objects in zip(case, before, strict=True)
        ]
        outcome = run_case(replace(job, slides=slides, facts=facts_of(case)), progress)
        if outcome.objects:
            opened.write(list(zip(case, before, outcome.objects, strict=True)))
    except Exception as error:
        outcome = replace(outcome, error=in_words(error))
    return replace(outcome, objects=())
