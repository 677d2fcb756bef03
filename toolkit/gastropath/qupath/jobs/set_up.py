"""Set up: outline the outlines, name them, and record the case."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import fill

from gastropath.cases.belonging import OtherSlideError, checked_on, with_fingerprint
from gastropath.cases.outlines import outline_fragments
from gastropath.errors import GastropathError
from gastropath.objects.outlines import PREFIX, outlines_of
from gastropath.objects.vocabulary import Role, by_model, role_of
from gastropath.qupath.entries import Entry
from gastropath.qupath.forms import CancelledError, Page, Question, fill_in, keys_of, options
from gastropath.qupath.jobs.case_report import stated_facts
from gastropath.qupath.session import Session
from gastropath.scoring.case import Case
from gastropath.sections.facts import SIGN_OFF, CaseFacts, of_another_case, stray_entries
from gastropath.sections.slide import CaseSlide
from gastropath.slides.tissue import find_tissue

_SLIDE = {"case": "Case number", "age": "Age in years", "site": "Site of the whole slide, if one"}
_KEEP = {
    "Keep all: the number was wrong": "all",
    "Keep the findings only: the slide is another patient's": "findings",
    "Remove them: the outlines came from another slide": "nothing",
}


def run(session: Session) -> None:
    image = session.current
    try:
        checked_on(image.slide, image.objects)
    except OtherSlideError as error:
        _take_over(session, str(error))
    if not outlines_of(image.objects):
        pieces = outline_fragments(image.slide, find_tissue(image.slide))
        image.store(image.objects + [with_fingerprint(image.slide, piece) for piece in pieces])
    biopsies = sorted(
        (f.annotation for f in outlines_of(image.objects)), key=lambda b: b.geometry.bounds
    )
    known = _known(session)
    questions = [Question(key, prompt, known.get(key, "")) for key, prompt in _SLIDE.items()]
    questions += [
        Question(f"name.{n}", f"{n}. {b.label}: A1, A2, A3, C1, C2 or a site", b.name)
        for n, b in enumerate(biopsies, 1)
    ]
    pages = [Page(image.name, questions)]
    given = options(session.args, [*keys_of(pages), "keep"])
    (answers,) = fill_in(session, "Set up", pages, given)
    names = {b.id: answers.get(f"name.{n}", b.name) for n, b in enumerate(biopsies, 1)}
    named = [replace(o, name=names[o.id]) if o.id in names else o for o in image.objects]
    stated = {key: answers[key] for key in _SLIDE if key in answers}
    facts = stated_facts({k: v for k, v in (known | stated).items() if k != "site"})
    slide = CaseSlide(image.name, image.slide.mpp, named).sited(stated.get("site", image.site))
    if stray := stray_entries(biopsies, facts.case):
        slide = _renumbered(slide, facts.case, given.get("keep") or _what_to_keep(session, stray))
    (slide,) = Case.of([slide], facts).slides
    image.store(slide.objects)
    if image.entry:
        _record(session, image.entry, stated)
    sites = (f"{f.annotation.label} ({f.reading.site or 'no site'})" for f in slide.outlines)
    session.say(f"Biopsies: {', '.join(sites)}.")


def _take_over(session: Session, refusal: str) -> None:
    """Outlines that were copied from another slide may stay, but nothing that came with them."""
    keep = "Keep only the outlines"
    if session.interactive:
        if session.ask("choose", text=fill(refusal), choices=[keep]) is None:
            raise CancelledError
    elif "keep=nothing" not in session.args:
        raise GastropathError(f"{refusal} To keep only the outlines, give keep=nothing.")
    bare = []
    for item in session.current.objects:
        if not by_model(item) and role_of(item) is not Role.OTHER_TISSUE:
            ours = [key for key in item.metadata if key.startswith(PREFIX)]
            bare.append(replace(item.noted(dict.fromkeys(ours, "")), measurements={}))
    session.current.store(bare)


def _what_to_keep(session: Session, stray: str) -> str:
    if not session.interactive:
        raise GastropathError(f"{stray} Give keep=all, keep=findings or keep=nothing.")
    if (answer := session.ask("choose", text=fill(stray), choices=list(_KEEP))) is None:
        raise CancelledError
    return _KEEP[answer]


def _renumbered(slide: CaseSlide, case: str, keep: str) -> CaseSlide:
    """`Case.of` drops whatever is left under the old number."""
    notes = {
        "all": {PREFIX + "case": case},
        "findings": {**CaseFacts().metadata(), SIGN_OFF: ""},
        "nothing": {},
    }
    if keep not in notes:
        raise GastropathError(f"keep must be all, findings or nothing, not “{keep}”.")
    return slide.with_biopsies(lambda b: b.noted(notes[keep]) if of_another_case(b, case) else b)


def _known(session: Session) -> dict[str, str]:
    """In a project the image's metadata has the word, and outside one the biopsies do."""
    image = session.current
    if image.entry:
        return {key: text for key, text in image.entry.stated.items() if text}
    return {
        key: text
        for outline in outlines_of(image.objects)
        for key in _SLIDE
        if (text := outline.annotation.metadata.get(PREFIX + key))
    }


def _record(session: Session, entry: Entry, stated: Mapping[str, str]) -> None:
    """A corrected age goes to every slide of the case. Another case's age is never touched."""
    _set_metadata(session, entry, stated)
    stays = stated.get("case", entry.stated["case"]) == entry.stated["case"]
    if stays and stated.get("age", entry.stated["age"]) != entry.stated["age"]:
        for other in session.case_entries:
            _set_metadata(session, other, {"age": stated["age"]})


def _set_metadata(session: Session, entry: Entry, values: Mapping[str, str]) -> None:
    respelt = {key: "" for key in entry.metadata if key.strip().casefold() in values}
    session.ask("metadata", id=entry.id, values=respelt | dict(values))
