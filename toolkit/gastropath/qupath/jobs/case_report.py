"""What the scripts share in printing a case's report."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from gastropath.cases.case_folder import folder_name, publish_case
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob
from gastropath.cases.runner import CaseRun
from gastropath.errors import GastropathError
from gastropath.printing import words
from gastropath.printing.render import Paper
from gastropath.qupath.entries import facts_of, folder_of
from gastropath.qupath.session import Session
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts

OPTIONS = ("out", "paper", "fit")


def stated_facts(answers: Mapping[str, str]) -> CaseFacts:
    """Unlike in `CaseFacts.checked`, an empty answer removes what was stored."""
    facts = CaseFacts.checked(**answers)
    return facts.model_copy(update={key: getattr(facts, key) for key in answers})


def case_job(session: Session, given: Mapping[str, str]) -> CaseJob:
    """The open image's case, as yet without slides."""
    facts = facts_of(session.case_entries) if session.project else CaseFacts()
    return CaseJob(facts=facts, fit=read_fit(given.get("fit")), paper=_paper(given))


def _paper(given: Mapping[str, str]) -> Paper:
    papers: dict[str, Paper] = {paper.casefold(): paper for paper in get_args(Paper)}
    if (wanted := given.get("paper", "A4").casefold()) not in papers:
        raise GastropathError(f"The paper must be {' or '.join(papers.values())}.")
    return papers[wanted]


def _case_folder(session: Session, given: Mapping[str, str]) -> Path:
    parent = session.project / "gastropath" if session.project else Path.home() / "Gastropath"
    parent = Path(given.get("out") or parent).absolute()
    if session.project:
        return parent / folder_of(session.case_entries)
    image = session.current.image
    return parent / folder_name(image.name, f"{image.name} {image.uri}")


def publish(session: Session, finished: CaseRun, given: Mapping[str, str]) -> None:
    publish_case(_case_folder(session, given), finished.result, finished.files)


def announce(session: Session, result: Result, given: Mapping[str, str]) -> None:
    folder = _case_folder(session, given)
    stage = words.stage_sentence("OLGIM", result.olgim)
    text = f"{stage} {words.review_status(result.review)}. Report: {folder / 'report.pdf'}"
    session.say(text, folder / "report.html")
