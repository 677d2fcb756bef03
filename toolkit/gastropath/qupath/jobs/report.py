"""Report: take the pathologist's word, and score the case as it stands. No model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gastropath.cases.runner import run_case
from gastropath.objects import PathObject
from gastropath.objects.outlines import PREFIX
from gastropath.qupath.entries import facts_of
from gastropath.qupath.forms import Page, Question, fill_in, keys_of, options
from gastropath.qupath.jobs import case_report
from gastropath.qupath.session import Session
from gastropath.scoring.case import Case
from gastropath.scoring.specimens import GRADES
from gastropath.sections.facts import BiopsyFacts, CaseFacts
from gastropath.sections.slide import CaseSlide

_NOT_ASSESSED = {"": "not assessed"}
_SCORES = {str(score): f"{score}, {word}" for score, word in enumerate(GRADES)}
_CASE: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "patient_name": ("Patient's name", {}),
    "patient_id": ("Patient's number", {}),
    "date_of_birth": ("Date of birth", {}),
    "case_comment": ("Comment", {}),
    "share_by": ("Score by the share of", {"area": "gland area", "count": "glands"}),
    "averaging": ("A compartment averages", {word: word for word in ("scores", "percentages")}),
    "sign": ("To sign off, your name", {}),
}
_BIOPSY: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "score_override": ("Metaplasia score", {"": "as measured"} | _SCORES),
    "override_reason": ("Reason for another score", {}),
    "metaplasia_type": (
        "Type of metaplasia",
        _NOT_ASSESSED | {word: word for word in ("complete", "incomplete", "mixed")},
    ),
    "atrophy": ("Atrophy", _NOT_ASSESSED | _SCORES),
    "activity": ("Activity", _NOT_ASSESSED | _SCORES),
    "h_pylori": ("H. pylori", _NOT_ASSESSED | _SCORES),
    "comment": ("Comment", {}),
}


def run(session: Session) -> None:
    images = session.case_images()
    jobs = [image.outlined_job() for image in images]
    slides = [CaseSlide(image.name, image.slide.mpp, image.objects) for image in images]
    here = images.index(session.current)
    known = facts_of(session.case_entries) if session.project else CaseFacts()
    biopsies = sorted((f.annotation for f in slides[here].outlines), key=lambda b: b.label)
    pages = [_case_page([*slides, slides[here]], known), *map(_biopsy_page, biopsies)]
    given = options(session.args, [*case_report.OPTIONS, *keys_of(pages)])
    job = case_report.case_job(session, given)

    answers, *entered = fill_in(session, "Report", pages, given)
    by_id = {biopsy.id: typed for biopsy, typed in zip(biopsies, entered, strict=True)}
    noted = slides[here].with_biopsies(lambda biopsy: _noted(biopsy, by_id[biopsy.id]))
    reviewer = answers.pop("sign", "")
    facts = case_report.stated_facts(known.model_dump(exclude_unset=True) | answers)
    jobs[here] = replace(jobs[here], objects=noted.objects)
    finished = run_case(
        replace(job, slides=jobs, facts=facts, sign=reviewer or None), session.progress
    )
    case_report.publish(session, finished, given)
    for image, slide in zip(images, finished.slides, strict=True):
        image.store(slide.objects, save=True)
    if reviewer and not (session.saving and session.project):
        session.say(
            "The sign-off is not saved with the objects yet. Save the image, or use --save."
        )
    case_report.announce(session, finished.result, given)


def _case_page(slides: Sequence[CaseSlide], known: CaseFacts) -> Page:
    """Where slides disagree, the last one's word is shown, and the answer settles it."""
    values = known.model_dump()
    for slide in slides:
        values |= Case.of([slide], known).facts.model_dump(exclude_defaults=True)
    return Page("Case", [Question(k, text, values.get(k, ""), c) for k, (text, c) in _CASE.items()])


def _biopsy_page(biopsy: PathObject) -> Page:
    questions = [
        Question(key, prompt, biopsy.metadata.get(PREFIX + key, ""), choices)
        for key, (prompt, choices) in _BIOPSY.items()
    ]
    return Page(biopsy.label, questions, f"{biopsy.label}.")


def _noted(biopsy: PathObject, answers: Mapping[str, str]) -> PathObject:
    checked = BiopsyFacts.checked(**answers).metadata()
    return biopsy.noted({PREFIX + key: checked[PREFIX + key] for key in answers})
