"""What the scripts share in printing a case's report."""

from collections.abc import Mapping
from pathlib import Path

from gastropath.cases.case_folder import folder_name, publish_case
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob
from gastropath.cases.runner import CaseRun
from gastropath.lab_settings import read_settings
from gastropath.printing import words
from gastropath.qupath.entries import facts_of, folder_of
from gastropath.qupath.session import Session
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts

OPTIONS = ("out", "paper", "settings", "fit")


def stated_facts(answers: Mapping[str, str]) -> CaseFacts:
    """Unlike in `CaseFacts.checked`, an empty answer removes what was stored."""
    facts = CaseFacts.checked(**answers)
    return facts.model_copy(update={key: getattr(facts, key) for key in answers})


def case_job(session: Session, given: Mapping[str, str]) -> CaseJob:
    """The open image's case, as yet without slides."""
    facts = facts_of(session.case_entries) if session.project else CaseFacts()
    settings = read_settings(given.get("settings"), given.get("paper"))
    return CaseJob(facts=facts, fit=read_fit(given.get("fit")), settings=settings)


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
    text = " ".join(words.summary(result))
    session.say(f"{text} Report: {folder / 'report.pdf'}", folder / "report.html")
