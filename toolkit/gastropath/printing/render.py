"""One template gives both the HTML and the PDF."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Literal

import jinja2
import plutoprint
from markupsafe import Markup

from gastropath.objects.lesions import LESIONS
from gastropath.printing import words
from gastropath.printing.fonts import printable
from gastropath.printing.pictures import DENSITY_COLOURS, DENSITY_STEPS, biopsy_pictures
from gastropath.resources import bundled
from gastropath.rules.olgim import GRID
from gastropath.rules.shares import share
from gastropath.scoring.assess import Assessment
from gastropath.scoring.stages import stage_words
from gastropath.slides import Slide

Paper = Literal["A4", "Letter"]
_PARTS = ("report", "parts", "summary", "biopsy", "closing")


def _css_text(text: str) -> Markup:
    """Users' text inside a CSS string."""
    return Markup("".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in " ".join(text.split())))


def _number(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return "–" if value is None else f"{value:,.{decimals}f}{unit}"


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "css_text": _css_text,
        "number": _number,
        "share": share,
        "grade": words.grade,
        "stage_words": stage_words,
    }
    return templates


def to_html(assessment: Assessment, slides: Sequence[Slide | None], paper: Paper = "A4") -> str:
    """`slides` has the open slide, or None, for each slide of the case."""
    opened = dict(zip(assessment.findings.slides, slides, strict=True))
    biopsies = [[(p, opened[p.on]) for p in pieces] for pieces in assessment.findings.biopsies]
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
