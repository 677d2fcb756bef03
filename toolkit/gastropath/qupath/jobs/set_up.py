"""Set up: outline the biopsies, name them, and record the case."""

from collections.abc import Mapping
from dataclasses import replace

from gastropath.cases.belonging import OtherSlideError, checked_on, with_fingerprint
from gastropath.cases.outlines import outline_fragments
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.outlines import PREFIX, outlines_of
from gastropath.objects.vocabulary import Role, by_model, role_of
from gastropath.qupath.entries import Entry
from gastropath.qupath.forms import options
from gastropath.qupath.jobs.case_report import stated_facts
from gastropath.qupath.session import EDITING, OpenImage, Session
from gastropath.scoring.case import Case
from gastropath.sections.facts import SIGN_OFF, CaseFacts, of_another_case, stray_entries
from gastropath.sections.slide import CaseSlide
from gastropath.slides.tissue import find_tissue

_SLIDE = ("case", "age", "site")


def run(session: Session) -> None:
    image = session.current
    try:
        checked_on(image.slide, image.objects)
    except OtherSlideError as error:
        if "keep=nothing" not in session.args:
            remedy = "To keep only the outlines, give keep=nothing."
            raise GastropathError(f"{error} {remedy}") from error
        keep_only_outlines(image)
    outline(image)
    biopsies = sorted(_biopsies(image), key=lambda biopsy: biopsy.geometry.bounds)
    numbered = {f"name.{number}": biopsy for number, biopsy in enumerate(biopsies, 1)}
    given = options(session.args, [*_SLIDE, *numbered, "keep"])
    names = {biopsy.id: given[key] for key, biopsy in numbered.items() if key in given}
    stated = {key: given[key] for key in _SLIDE if key in given}
    slide = store_facts(image, stated, names, given.get("keep"))
    if image.entry:
        record_facts(session, image.entry, stated)
    sites = (f"{f.annotation.label} ({f.reading.site or 'no site'})" for f in slide.outlines)
    session.say(f"Biopsies: {', '.join(sites)}.")


def outline(image: OpenImage) -> None:
    """Outline each piece of tissue, unless the image has outlines."""
    if not _biopsies(image):
        pieces = outline_fragments(image.slide, find_tissue(image.slide))
        image.store(image.objects + [with_fingerprint(image.slide, piece) for piece in pieces])


def keep_only_outlines(image: OpenImage) -> None:
    """Outlines that were copied from another slide may stay, but nothing that came with them."""
    bare = []
    for item in image.objects:
        if not by_model(item) and role_of(item) is not Role.OTHER_TISSUE:
            ours = [key for key in item.metadata if key.startswith(PREFIX)]
            bare.append(replace(item.noted(dict.fromkeys(ours, "")), measurements={}))
    image.store(bare)


def store_facts(
    image: OpenImage, stated: Mapping[str, str], names: Mapping[str, str], keep: str | None
) -> CaseSlide:
    """Put the case, age and site on the outlines. `keep` settles entries of another case."""
    with EDITING:
        known = known_facts(image) | dict(stated)
        facts = stated_facts({key: text for key, text in known.items() if key != "site"})
        named = [replace(o, name=names[o.id]) if o.id in names else o for o in image.objects]
        slide = CaseSlide(image.name, image.mpp, named).sited(stated.get("site", image.site))
        if stray := stray_entries(slide.biopsy_annotations, facts.case):
            if not keep:
                raise GastropathError(f"{stray} Give keep=all, keep=findings or keep=nothing.")
            slide = _renumbered(slide, facts.case, keep)
        (slide,) = Case.of([slide], facts).slides
        image.store(slide.objects)
    return slide


def known_facts(image: OpenImage) -> dict[str, str]:
    """In a project the image's metadata has the word, and outside one the biopsies do."""
    if image.entry:
        return {key: text for key, text in image.entry.stated.items() if text}
    return {
        key: text
        for biopsy in _biopsies(image)
        for key in _SLIDE
        if (text := biopsy.metadata.get(PREFIX + key))
    }


def record_facts(session: Session, entry: Entry, stated: Mapping[str, str]) -> None:
    """A corrected age goes to every slide of the case. Another case's age is never touched."""
    session.set_metadata(entry, stated)
    stays = stated.get("case", entry.stated["case"]) == entry.stated["case"]
    if stays and "age" in stated:
        for other in session.case_entries:
            session.set_metadata(other, {"age": stated["age"]})


def _biopsies(image: OpenImage) -> list[PathObject]:
    return [each.annotation for each in outlines_of(image.objects)]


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
