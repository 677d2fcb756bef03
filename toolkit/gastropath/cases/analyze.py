"""`analyze`: one slide in, a case's folder out."""

from collections.abc import Iterable
from pathlib import Path

from gastropath.cases.case_folder import publish_case, refuse_to_replace
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob, SlideFile, SlideJob, Steps
from gastropath.cases.runner import run_case
from gastropath.lab_settings import Paper, read_settings
from gastropath.models.model import Device
from gastropath.progress import Progress, quiet
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.storage.folder import check_out


def analyze(
    slide: Path | str,
    out: Path | str,
    *,
    annotations: Path | str | None = None,
    site: str | None = None,
    mpp: float | None = None,
    only: str | Iterable[str] | None = None,
    models: Iterable[Path | str] = (),
    device: Device = "cpu",
    fit: Path | str | None = None,
    settings: Path | str | None = None,
    paper: Paper | None = None,
    progress: Progress = quiet,
    **facts: object,
) -> Result:
    """Run the models on a slide, and write objects, result and report to the folder `out`.

    `annotations` may hold earlier findings; what a pathologist did to them is kept. `site` is the
    slide's specimen. `facts` are the fields of `CaseFacts`, such as `case` and `age`. `fit` is a
    file saved by `survival`.
    """
    out = Path(out)
    steps = Steps.of(only, models, device)
    objects = () if annotations is None else Path(annotations)
    slides = [SlideJob(SlideFile(Path(slide), mpp), objects, site)]
    job = CaseJob(
        slides, CaseFacts.checked(**facts), steps, read_fit(fit), read_settings(settings, paper)
    )
    check_out(out)
    if annotations is not None:
        refuse_to_replace(Path(annotations), out)
    run = run_case(job, progress)
    publish_case(out, run.result, run.files, only_copy=True)
    return run.result
