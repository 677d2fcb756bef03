"""What the scripts share in printing a case's report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from gastropath.cases.job import case_slide, folder_name
from gastropath.cases.outlines import check_on_slide
from gastropath.errors import GastropathError
from gastropath.printing import words
from gastropath.printing.render import Paper
from gastropath.qupath.entries import folder_of
from gastropath.qupath.session import OpenImage, Session
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.sections.slide import CaseSlide

OPTIONS = ("out", "paper", "fit")


def stated_facts(answers: Mapping[str, str]) -> CaseFacts:
    """Unlike in `CaseFacts.checked`, an empty answer removes what was stored."""
    facts = CaseFacts.checked(**answers)
    return facts.model_copy(update={key: getattr(facts, key) for key in answers})


def checked_slide(image: OpenImage) -> CaseSlide:
    check_on_slide(image.objects, image.slide)
    if image.entry:
        image.entry.check_entries(image.objects)
    return case_slide(image.slide, image.objects, image.site)


def slides_of(images: Sequence[OpenImage]) -> list[CaseSlide]:
    """Refuses a case with a slide that its report would say nothing about."""
    slides = [checked_slide(image) for image in images]
    if bare := [slide.name for slide in slides if not slide.fragments]:
        raise GastropathError(
            f"No biopsy is outlined on {', '.join(bare)}, so a report would leave it out. "
            "Run Analyse on it and save it, or take it out of the case."
        )
    return slides


def paper_of(given: Mapping[str, str]) -> Paper:
    papers: dict[str, Paper] = {paper.casefold(): paper for paper in get_args(Paper)}
    if (wanted := given.get("paper", "A4").casefold()) not in papers:
        raise GastropathError(f"The paper must be {' or '.join(papers.values())}.")
    return papers[wanted]


def case_folder(session: Session, given: Mapping[str, str]) -> Path:
    parent = session.project / "gastropath" if session.project else Path.home() / "Gastropath"
    parent = Path(given.get("out") or parent).absolute()
    if session.project:
        return parent / folder_of(session.case_entries)
    image = session.current.image
    return parent / folder_name(image.name, f"{image.name} {image.uri}")


def announce(session: Session, result: Result, folder: Path) -> None:
    stage = words.stage_sentence("OLGIM", result.olgim)
    text = f"{stage} {words.review_status(result.review)}. Report: {folder / 'report.pdf'}"
    session.say(text, folder / "report.html")
