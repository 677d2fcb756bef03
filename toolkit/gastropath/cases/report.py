"""`report`: scores and a report from objects alone. No model runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path

from gastropath.cases.case_folder import is_objects_of, publish_case
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob, SlideFile, SlideJob
from gastropath.cases.runner import run_case
from gastropath.errors import GastropathError
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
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
    out = Path(out)
    files = listed_paths(objects)
    scans = [SlideFile(scan, mpp) for scan in listed_paths(slide)]
    if scans and len(scans) != len(files):
        raise GastropathError("Give one slide for each objects file, in the same order, or none.")
    slides = [SlideJob(scan, file, mpp=mpp) for scan, file in zip_longest(scans, files)]
    job = CaseJob(slides, CaseFacts.checked(**facts), fit=read_fit(fit), paper=paper, sign=sign)
    check_out(out)
    in_place = any(is_objects_of(file, out) and file.exists() for file in files)
    if in_place and sign is not None:
        raise GastropathError(
            "A sign-off is stored in the objects, which would replace the input. "
            "Choose another --out for the signed case."
        )
    with held(out) if in_place else nullcontext():  # or another run could replace the objects
        run = run_case(job, progress)
        publish_case(out, run.result, run.files, files, only_copy=True)
    return run.result


def listed_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths]
