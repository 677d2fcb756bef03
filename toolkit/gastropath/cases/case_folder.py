"""A case's folder: its objects, result and report."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import placed, read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.printing.render import Paper, to_html, to_pdf
from gastropath.progress import Progress, quiet
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case
from gastropath.scoring.result import Result
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.storage.folder import RESULT_FILE, publish, settle

OBJECTS_FILE = "objects.geojson"
_OBJECTS_FILES = re.compile(r"objects(-\d+-.*)?\.geojson", re.IGNORECASE)
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Issued:
    result: Result
    slides: list[CaseSlide]
    """The objects as written, with each biopsy's figures in its measurements."""
    files: dict[str, bytes]


def safe_name(text: str) -> str:
    """A file name from users' text, which cannot lead out of its folder on any system."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_")[:60] or "unnamed"
    return f"{name}_" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def objects_files(case: Case) -> list[str]:
    """The name of each slide's GeoJSON file."""
    if len(case.slides) == 1:
        return [OBJECTS_FILE]
    return [
        f"objects-{n}-{safe_name(slide.name)}.geojson" for n, slide in enumerate(case.slides, 1)
    ]


def is_objects_of(file: Path, out: Path) -> bool:
    return file.resolve().parent == out.resolve() and bool(_OBJECTS_FILES.fullmatch(file.name))


def refuse_to_replace(source: Path, out: Path) -> None:
    """For jobs that change the objects, and so could not write them beside their input."""
    if is_objects_of(source, out):
        raise GastropathError(
            f"The results would replace the input {source}. Choose another --out."
        )


def read_whole(file: Path) -> list[PathObject]:
    """The objects of a file that may be in a case's folder, whose writing was cut off."""
    settle(file.parent)
    return read_objects(file)


def read_drawn(file: Path, slide: Slide, out: Path) -> list[PathObject]:
    """The annotations for an analysis of `slide` into `out`."""
    refuse_to_replace(file, out)
    return placed(read_whole(file), file, slide.origin)


def issue(
    case: Case,
    slides: Sequence[Slide | None],
    out: Path,
    paper: Paper = "A4",
    progress: Progress = quiet,
    inputs: Collection[Path] = (),
    only_copy: bool = False,
) -> Issued:
    """Score `case` and write its folder. `slides` gives the pictures, for each of its slides.

    Signed results outlast later runs. So do unsigned corrections if this may be their `only_copy`.
    """
    issued = printed(case, slides, paper, progress)
    status = issued.result.review.status
    files, keep = issued.files, status == "signed" or (only_copy and status != "not reviewed")
    if inputs and all(is_objects_of(file, out) for file in inputs):  # they stay, under their names
        files = {name: files[name] for name in files.keys() - objects_files(case)}
        files, keep = files | {file.name: b"" for file in inputs}, status == "signed"
    publish(out, files, keep=keep, inputs=inputs)
    progress("Writing the report", 1)
    return issued


def printed(
    case: Case, slides: Sequence[Slide | None], paper: Paper = "A4", progress: Progress = quiet
) -> Issued:
    """The files of a case's folder, in memory."""
    progress("Writing the report", 0)
    assessment = assess(case)
    result, measured = assessment.result, assessment.measured_slides()
    html = to_html(assessment, slides, paper)
    progress("Writing the report", 0.5)
    files = {
        "report.pdf": to_pdf(html, paper),
        "report.html": html.encode(),
        **{n: to_geojson(s.objects) for n, s in zip(objects_files(case), measured, strict=True)},
        RESULT_FILE: result.model_dump_json(indent=2).encode() + b"\n",
    }
    return Issued(result, measured, files)
