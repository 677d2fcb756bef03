"""Report: take the pathologist's word, and score the case as it stands. No model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gastropath.cases.entries import SPECIMEN_FIELDS, Entries
from gastropath.cases.runner import run_case
from gastropath.errors import GastropathError
from gastropath.qupath.forms import Page, Question, fill_in, options
from gastropath.qupath.jobs import case_report
from gastropath.qupath.session import OpenImage, Session
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import tissue_of
from gastropath.scoring.specimens import GRADES, SYDNEY
from gastropath.sections.facts import BiopsyFacts, CaseFacts
from gastropath.sections.slide import CaseSlide
from gastropath.sections.specimen import Specimen

_CASE = {
    "patient_name": "Patient's name",
    "patient_id": "Patient's number",
    "date_of_birth": "Date of birth",
    "case_comment": "Comment",
    "share_by": "Score by the share of gland area or count",
    "averaging": "A compartment averages scores or percentages",
}
_SIGNING = {"sign": "To sign off, your name", "reason": "For an amendment, the reason"}
_FIELDS = list(dict.fromkeys([*SPECIMEN_FIELDS, *BiopsyFacts.model_fields]))
_GRADES = {"": "not assessed"} | {str(grade): word for grade, word in enumerate(GRADES)}


def run(session: Session) -> None:
    images = session.case_images()
    values, others = _parted(session.args)
    given = options(others, [*case_report.OPTIONS, *_CASE, *_SIGNING, *_FIELDS])
    job = case_report.case_job(session, given)
    job = replace(job, slides=[image.outlined_job() for image in images])
    if session.interactive:
        given, values = _asked(session, images, job.facts, given)
    stated = {key: given[key] for key in _CASE if key in given}
    facts = case_report.stated_facts(job.facts.model_dump(exclude_unset=True) | stated)
    reviewer = given.get("sign") or None
    job = replace(job, facts=facts, entries=Entries(values=values))
    finished = run_case(replace(job, sign=reviewer, reason=given.get("reason", "")))
    for image, slide in zip(images, finished.slides, strict=True):
        image.store(slide.objects, save=True)
    case_report.publish(session, finished, given)
    if finished.refusal:
        raise GastropathError(f"{finished.refusal} The draft holds all that you entered.")
    if reviewer and not (session.saving and session.project):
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


def _asked(
    session: Session, images: Sequence[OpenImage], known: CaseFacts, given: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The answers on the case, and those on its specimens that differ from what is stored."""
    slides = [CaseSlide(i.name, i.slide.mpp, i.objects).sited(i.site) for i in images]
    case = Case.of(slides, known)
    stored = case.facts.model_dump()
    questions = [Question(k, text, stored.get(k, "")) for k, text in (_CASE | _SIGNING).items()]
    pages = [_specimen_page(specimen) for specimen in tissue_of(case).specimens]
    answers, *typed = fill_in(session, "Report", [Page("Case", questions), *pages], given)
    values = {}
    for page, answered in zip(pages, typed, strict=True):
        for question in page.questions:
            if answered[question.key] != question.value:
                values[page.prefix + question.key] = answered[question.key]
    return {**given, **answers}, values


def _specimen_page(specimen: Specimen) -> Page:
    stored = specimen.entered.model_dump(exclude_defaults=True)
    questions = []
    for field in SPECIMEN_FIELDS:
        prompt = SYDNEY.get(field) or field.replace("_", " ").capitalize()
        choices = _GRADES if field in SYDNEY else {}
        questions.append(Question(field, prompt, str(stored.get(field, "")), choices))
    return Page(specimen.label, questions, f"{specimen.label}.")
