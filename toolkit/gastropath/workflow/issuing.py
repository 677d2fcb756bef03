"""A case's folder: its objects, result and report."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.objects.geojson import to_geojson
from gastropath.printing.render import Paper, to_html, to_pdf
from gastropath.progress import Progress, quiet
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case, CaseSlide
from gastropath.scoring.result import Result
from gastropath.slides import Slide
from gastropath.workflow.folder import publish

OBJECTS_FILE = "objects.geojson"
_OBJECTS_FILES = re.compile(r"objects(-\d+-.*)?\.geojson", re.IGNORECASE)
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Issued:
    result: Result
    slides: list[CaseSlide]
    """The objects as written, with each biopsy's figures in its measurements."""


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


def refuse_to_replace(source: Path, out: Path) -> None:
    """For jobs that change the objects, and so could not write them beside their input."""
    if source.resolve().parent == out.resolve() and _OBJECTS_FILES.fullmatch(source.name):
        raise GastropathError(
            f"The results would replace the input {source}. Choose another --out."
        )


def issue(
    case: Case,
    slides: Sequence[Slide | None],
    out: Path,
    paper: Paper = "A4",
    progress: Progress = quiet,
    inputs: Collection[Path] = (),
) -> Issued:
    """Score `case` and write its folder. `slides` gives the pictures, for each of its slides."""
    progress("Writing the report", 0)
    assessment = assess(case)
    result, measured = assessment.result, assessment.measured_slides()
    html = to_html(assessment, slides, paper)
    progress("Writing the report", 0.5)
    files = {
        "report.pdf": to_pdf(html, paper),
        "report.html": html.encode(),
        **{n: to_geojson(s.objects) for n, s in zip(objects_files(case), measured, strict=True)},
        "result.json": result.model_dump_json(indent=2).encode() + b"\n",
    }
    publish(out, files, keep=result.review.status == "signed", inputs=inputs)
    progress("Writing the report", 1)
    return Issued(result, measured)
