"""`report`: scores and a report from objects alone. No model runs."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gastropath.cases.case_folder import is_objects_of, issue, read_whole
from gastropath.cases.fit_file import read_fit
from gastropath.cases.outlines import check_on_slide
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import placed
from gastropath.objects.outlines import PIXEL_SIZE
from gastropath.pixel_size import checked_mpp
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case
from gastropath.scoring.fitted import Fit
from gastropath.scoring.result import Result
from gastropath.scoring.sign_off import sign_off
from gastropath.sections.facts import CaseFacts
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide, open_slide
from gastropath.storage.folder import check_out, held

Paths = Path | str | Sequence[Path | str]


def report(
    objects: Paths,
    out: Path | str,
    *,
    slide: Paths = (),
    mpp: float | None = None,
    sign: str | None = None,
    fit: Path | str | None = None,
    paper: Paper = "A4",
    progress: Progress = quiet,
    **facts: object,
) -> Result:
    """Score a case from one objects file for each of its slides, and write the folder `out`.

    `slide` gives the pictures, in the same order. `sign` is the name of the pathologist who signs
    the case off. `facts` are the fields of `CaseFacts`. `fit` is a file saved by `survival`.
    """
    given, files, scans = CaseFacts.checked(**facts), listed_paths(objects), listed_paths(slide)
    if scans and len(scans) != len(files):
        raise GastropathError("Give one slide for each objects file, in the same order, or none.")
    check_out(out := Path(out))
    in_place = any(is_objects_of(file, out) and file.exists() for file in files)
    if in_place and sign is not None:
        raise GastropathError(
            "A sign-off is stored in the objects, which would replace the input. "
            "Choose another --out for the signed case."
        )
    with ExitStack() as stack:
        if in_place:  # or another run could replace the objects under this report
            stack.enter_context(held(out))
        read = [
            _read(file, scans[index] if scans else None, mpp, stack)
            for index, file in enumerate(files)
        ]
        case = Case.of([case_slide for case_slide, _ in read], given, read_fit(fit))
        if sign is not None:
            case = sign_off(case, sign)
        pictured = [opened for _, opened in read]
        return issue(case, pictured, out, paper, progress, files, only_copy=True).result


def score(files: Sequence[Path], fit: Fit | None = None) -> Result:
    """The result of objects that record their pixel size. Nothing is written."""
    slides = [_read(file, None, None, ExitStack())[0] for file in files]
    return assess(Case.of(slides, CaseFacts(), fit)).result


def listed_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths]


def _read(
    file: Path, scan: Path | None, mpp: float | None, stack: ExitStack
) -> tuple[CaseSlide, Slide | None]:
    if not (objects := read_whole(file)):
        raise GastropathError(f"{file.name} holds no objects, so there is nothing to report.")
    mpp = _recorded_mpp(objects, file.name) if mpp is None else mpp
    if scan is None:
        return CaseSlide(file.name, checked_mpp(mpp, file.name), objects), None
    opened = stack.enter_context(open_slide(scan, mpp))
    objects = placed(objects, file, opened.origin)
    check_on_slide(objects, opened)
    return CaseSlide(opened.name, opened.mpp, objects), opened


def _recorded_mpp(objects: list[PathObject], name: str) -> float | None:
    """The pixel size at which the objects were found."""
    recorded = {item.metadata[PIXEL_SIZE] for item in objects if PIXEL_SIZE in item.metadata}
    try:
        (mpp,) = map(float, recorded) if recorded else (None,)
    except ValueError as error:
        sizes = " and ".join(sorted(recorded))
        raise GastropathError(f"{name} records pixel sizes of {sizes} µm. Give --mpp.") from error
    return mpp
