"""Report: take the pathologist's word, and score the case as it stands. No model runs."""

from collections.abc import Sequence
from dataclasses import replace

from gastropath.cases.entries import SPECIMEN_FIELDS, Entries
from gastropath.errors import GastropathError
from gastropath.qupath.forms import options
from gastropath.qupath.jobs import case_report
from gastropath.qupath.session import Session
from gastropath.scoring.statement import DETAILS
from gastropath.sections.facts import BiopsyFacts

_CASE = (*DETAILS, "share_by", "averaging")
_FIELDS = list(dict.fromkeys([*SPECIMEN_FIELDS, *BiopsyFacts.model_fields]))


def run(session: Session) -> None:
    values, others = _parted(session.args)
    given = options(others, [*case_report.OPTIONS, *_CASE, "sign", "reason", *_FIELDS])
    job = case_report.case_job(session, given)
    stated = {key: given[key] for key in _CASE if key in given}
    job = replace(
        job,
        facts=case_report.stated_facts(job.facts.model_dump(exclude_unset=True) | stated),
        entries=Entries(values=values),
        sign=given.get("sign") or None,
        reason=given.get("reason", ""),
    )
    finished = case_report.store_and_publish(session, job, case_report.case_folder(session, given))
    if finished.refusal:
        raise GastropathError(f"{finished.refusal} Nothing that you entered is lost.")
    if job.sign and not (session.saving and session.project):
        session.say(
            "The sign-off is not saved with the objects yet. Save the image, or use --save."
        )
    case_report.announce(session, finished.result, given)


def _parted(args: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The entries on specimens and biopsies, and the other arguments."""
    values, others = {}, []
    for argument in args:
        key, equals, text = argument.partition("=")
        if equals and ("." in key or key.strip() in _FIELDS):
            values[key.strip()] = text
        else:
            others.append(argument)
    return values, others
