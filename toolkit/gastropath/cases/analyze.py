"""`analyze`: one slide in, a case's folder out."""

from collections.abc import Iterable
from pathlib import Path

from gastropath.cases.analysis import find_objects
from gastropath.cases.case_folder import issue, read_drawn
from gastropath.cases.fit_file import read_fit
from gastropath.findings.plan import Plan
from gastropath.models.model import Device
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.case import Case
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.sections.slide import CaseSlide
from gastropath.slides import open_slide
from gastropath.storage.folder import check_out


def analyze(
    slide: Path | str,
    out: Path | str,
    *,
    annotations: Path | str | None = None,
    mpp: float | None = None,
    only: str | Iterable[str] | None = None,
    models: Iterable[Path | str] = (),
    device: Device = "cpu",
    fit: Path | str | None = None,
    paper: Paper = "A4",
    progress: Progress = quiet,
    **facts: object,
) -> Result:
    """Run the models on a slide, and write objects, result and report to the folder `out`.

    `annotations` may hold earlier findings; what a pathologist did to them is kept. `facts` are
    the fields of `CaseFacts`, such as `case` and `age`. `fit` is a file saved by `survival`.
    """
    given, plan = CaseFacts.checked(**facts), Plan.of(only, models, device)
    fitted = read_fit(fit)
    check_out(Path(out))
    with open_slide(slide, mpp) as opened:
        objects = [] if annotations is None else read_drawn(Path(annotations), opened, Path(out))
        objects = find_objects(opened, objects, plan, progress=progress)
        case = Case.of([CaseSlide(opened.name, opened.mpp, objects)], given, fitted)
        return issue(case, [opened], Path(out), paper, progress, only_copy=True).result
