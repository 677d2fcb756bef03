"""One template gives both the HTML and the PDF."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import plutoprint

from gastropath.objects.lesions import LESIONS
from gastropath.printing import words
from gastropath.printing.fonts import printable
from gastropath.printing.pictures import DENSITY_COLOURS, DENSITY_STEPS, biopsy_pictures
from gastropath.rules.olgim import GRID
from gastropath.rules.shares import share
from gastropath.scoring.assess import Assessment
from gastropath.scoring.stages import stage_words
from gastropath.slides import Slide
from gastropath.storage.templates import environment

Paper = Literal["A4", "Letter"]
environment().filters |= {"share": share, "grade": words.grade, "stage_words": stage_words}
_PARTS = ("report", "parts", "summary", "biopsy", "closing")


def to_html(assessment: Assessment, slides: Sequence[Slide | None], paper: Paper = "A4") -> str:
    """`slides` has the open slide, or None, for each slide of the case."""
    opened = dict(zip(assessment.tissue.slides, slides, strict=True))
    biopsies = [[(p, opened[p.on]) for p in b.outlined] for b in assessment.tissue.biopsies]
    with ThreadPoolExecutor(2) as workers:
        pictures = workers.map(biopsy_pictures, biopsies)
        for name in _PARTS:  # compiled while the slide is read
            environment().get_template(f"{name}.html")
    result = assessment.result
    template = environment().get_template("report.html")
    return template.render(
        result=result,
        pages=list(zip(result.biopsies, pictures, strict=True)),
        case_name=result.case.case or ", ".join(result.slides),
        status=words.review_status(result.review),
        diagnosis_text=words.diagnosis_text(result),
        paper=paper,
        grid=GRID,
        lesions=LESIONS,
        code_names=words.CODE_NAMES,
        density_key=list(zip(DENSITY_COLOURS, (0, *DENSITY_STEPS), strict=True)),
    )


def to_pdf(html: str, paper: Paper = "A4") -> bytes:
    book = plutoprint.Book(
        plutoprint.PAGE_SIZE_A4 if paper == "A4" else plutoprint.PAGE_SIZE_LETTER
    )
    html, style = printable(html.replace("\0", ""))
    book.load_html(html, user_style=style)
    stream = io.BytesIO()
    book.write_to_pdf_stream(stream)
    return stream.getvalue()


def print_case(
    assessment: Assessment, scans: Sequence[Slide | None], settings: object
) -> dict[str, bytes]:
    return {}
