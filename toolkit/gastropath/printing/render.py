"""One template gives both the HTML and the PDF."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Literal

import font_roboto
import jinja2
import plutoprint
from markupsafe import Markup

from gastropath.objects.lesions import LESIONS
from gastropath.printing import wording
from gastropath.printing.pictures import DENSITY_COLOURS, DENSITY_STEPS, biopsy_pictures
from gastropath.resources import bundled
from gastropath.scoring.assess import Assessment
from gastropath.scoring.rules.olgim import GRID
from gastropath.scoring.rules.shares import share
from gastropath.scoring.staging import stage_words
from gastropath.slides import Slide

Paper = Literal["A4", "Letter"]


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
        "grade": wording.grade,
        "stage_words": stage_words,
    }
    return templates


def to_html(assessment: Assessment, slides: Sequence[Slide | None], paper: Paper = "A4") -> str:
    """`slides` has the open slide, or None, for each slide of the case."""
    opened = dict(zip(assessment.findings.slides, slides, strict=True))
    biopsies = [[(p, opened[p.on]) for p in pieces] for pieces in assessment.findings.biopsies]
    with ThreadPoolExecutor(2) as workers:
        pictures = list(workers.map(biopsy_pictures, biopsies))
    result = assessment.result
    template = environment().get_template("report.html")
    return template.render(
        result=result,
        pages=list(zip(result.biopsies, pictures, strict=True)),
        case_name=result.case.case or ", ".join(result.slides),
        status=wording.review_status(result.review),
        diagnosis_text=wording.diagnosis_text(result),
        paper=paper,
        grid=GRID,
        lesions=LESIONS,
        code_names=wording.CODE_NAMES,
        density_key=list(zip(DENSITY_COLOURS, (0, *DENSITY_STEPS), strict=True)),
    )


def _fallback_font() -> str:
    """Without it, a computer that has no fonts would print pages with no text.

    It is inlined, since loading a file URL would start the renderer's network library.
    """
    faces = []
    for weight, name in (("normal", "Roboto"), ("bold", "RobotoBold")):
        data = base64.b64encode(Path(font_roboto.font_files[name]).read_bytes()).decode()
        source = f'url("data:font/ttf;base64,{data}")'
        faces.append(
            f"@font-face {{ font-family: Fallback; font-weight: {weight}; src: {source} }}"
        )
    return "".join(faces)


def to_pdf(html: str, paper: Paper = "A4") -> bytes:
    book = plutoprint.Book(
        plutoprint.PAGE_SIZE_A4 if paper == "A4" else plutoprint.PAGE_SIZE_LETTER
    )
    book.load_html(html.replace("\0", ""), user_style=_fallback_font())
    stream = io.BytesIO()
    book.write_to_pdf_stream(stream)
    return stream.getvalue()
