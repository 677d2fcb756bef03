"""What needs a pathologist's attention."""

from collections import Counter
from collections.abc import Iterator, Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.findings.metaplasia_share import SCANT_GLAND_AREA_MM2, MetaplasiaShare
from gastropath.objects.lesions import lesion_named
from gastropath.objects.model import anchors, inside
from gastropath.objects.sites import read_site
from gastropath.objects.vocabulary import BIOPSY, CHECKED, Role, by_model, has_class, lesion_of
from gastropath.rules.olgim import TRACE_PERCENT
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.result import BiopsyResult, Flag
from gastropath.sections.contents import SlideContents

_SYDNEY_SITES = Counter({"antrum": 2, "incisura": 1, "corpus": 2})
_MUCH_ARTEFACT_PERCENT = 20


def suspicion_flags(case_tissue: CaseTissue) -> Iterator[Flag]:
    places: dict[str, dict[str, None]] = {}
    for section in case_tissue.sections:
        for suspicion in section.suspicions:
            found = "carcinoma" if suspicion.is_carcinoma else "dysplasia"
            key = "isolated" if suspicion.isolated else found
            places.setdefault(key, {})[section.label] = None
    for kind in ("carcinoma", "dysplasia"):
        if kind in places:
            text = f"The model suspects {kind} in {', '.join(places[kind])}. Accept or reject it."
            yield Flag(kind="suspected", text=text)
    if "isolated" in places:
        where = ", ".join(places["isolated"])
        text = f"Suspicious spots in {where} are too small or weak to change the suggested code."
        yield Flag(kind="isolated", text=text)


def dropped_flags(case: Case) -> Iterator[Flag]:
    if case.dropped:
        remedy = "They are left out. If only the number was wrong, correct it with QuPath's Set up."
        yield Flag(kind="conflict", text=f"{case.dropped} {remedy}")


def stale_flags(case_tissue: CaseTissue) -> Iterator[Flag]:
    for section in case_tissue.sections:
        if section.why_stale:
            yield Flag(kind="stale", text=f"In {section.label}, {section.why_stale}.")


def biopsy_flags(
    biopsies: Sequence[BiopsyResult], metaplasia: Sequence[MetaplasiaShare]
) -> Iterator[Flag]:
    """One flag for each problem, naming all the biopsies that have it."""
    named: dict[tuple[str, str], list[str]] = {}
    for biopsy, glands in zip(biopsies, metaplasia, strict=True):
        for problem in _problems(biopsy, glands):
            named.setdefault(problem, []).append(biopsy.name)
    for (kind, text), names in named.items():
        yield Flag(kind=kind, text=f"{', '.join(names)}: {text}.")
    scored = Counter(str(biopsy.site) for biopsy in biopsies if biopsy.im_score is not None)
    if (sites := (scored & _SYDNEY_SITES).total()) < _SYDNEY_SITES.total():
        yield Flag(
            kind="few-sites", text=f"Scored biopsies cover {sites} of the five Sydney sites."
        )
    if doubtful := sum(biopsy.doubtful_glands or 0 for biopsy in biopsies):
        text = f"Glands where the call of metaplasia is doubtful: {doubtful}."
        yield Flag(kind="doubtful-glands", text=text)


def _problems(biopsy: BiopsyResult, metaplasia: MetaplasiaShare) -> Iterator[tuple[str, str]]:
    if biopsy.site is None:
        yield "unknown-site", f"left out of the stage, since {biopsy.site_reading}"
    if (biopsy.artefact_percent or 0) > _MUCH_ARTEFACT_PERCENT:
        yield "artefact", f"over {_MUCH_ARTEFACT_PERCENT}% artefact, left out of the figures"
    if biopsy.entered.score_override is not None:
        return
    if biopsy.im_percent is None:
        marked = ", though a pathologist marked metaplasia" if biopsy.im_marked else ""
        if biopsy.im_marked or not any(section.why_stale for section in metaplasia.biopsy.sections):
            yield "no-score", f"no score{marked} ({(biopsy.reason or '').partition(':')[0]})"
        return
    if 0 < biopsy.im_percent < TRACE_PERCENT and biopsy.im_score == 0:
        yield "trace", "under 1% metaplasia, found by the model alone and scored 0"
    if (biopsy.gland_area_mm2 or 0) < SCANT_GLAND_AREA_MM2:
        yield "scant", "the score rests on scant gland tissue"
    if metaplasia.may_be_duodenum:
        yield "intestinal", "a fragment is almost wholly intestinal; check that it is not duodenal"


def object_flags(slide: SlideContents) -> Iterator[Flag]:
    """Objects that count for nothing, or for something other than was perhaps meant."""
    biopsies = {outline.annotation.id for outline in slide.slide.outlines}
    unused: Counter[str] = Counter()
    for item, meant in slide.uncounted_lesions:
        text = " / ".join(filter(None, (item.classification, item.name)))
        hint = f"Did you mean the class {meant}?" if meant else "Give it a lesion code."
        problem = "is not a lesion class" if item.is_area else "is not an area"
        yield Flag(kind="misspelt", text=f"“{text}” {problem}, so it counts as no lesion. {hint}")
    explained = {item.id for item, _ in slide.uncounted_lesions}
    drawn_rejections = [item for item in slide.groups[Role.REJECTED] if not by_model(item)]
    for item in slide.groups[Role.OTHER] + drawn_rejections:
        text = item.classification or item.name
        if item.id in explained or has_class(item, CHECKED):
            continue
        if item.id not in biopsies:
            unused[text or "no class"] += 1
        elif item.classification and not (has_class(item, BIOPSY) or read_site(text).site):
            note = f"“{text}” is not a class of ours, so the annotation is read as a biopsy."
            yield Flag(kind="unknown-class", text=note)
    for item in slide.groups[Role.LESION] + slide.groups[Role.GLAND]:
        if item.name and (named := lesion_named(item.name)) and named != lesion_of(item):
            note = f"“{item.name}” has the class {item.classification}. Only the class counts."
            yield Flag(kind="conflict", text=note)
    for item in slide.read_as_areas:
        note = f"“{item.label}” is drawn round many glands, so it sets their class and is no gland."
        yield Flag(kind="read-as-area", text=note)
    if unused:
        listed = ", ".join(f"{text} ({count})" for text, count in sorted(unused.items()))
        yield Flag(kind="unknown-class", text=f"Objects that were not used: {listed}.")
    yield from _misplaced(slide)


def _counted(drawn: BaseGeometry, region: BaseGeometry) -> bool:
    shapely.prepare(region)
    return region.contains(drawn.point_on_surface()) or drawn.intersection(region).area > 0


def _misplaced(slide: SlideContents) -> Iterator[Flag]:
    lesions = slide.groups[Role.LESION]
    for item, in_biopsy in zip(lesions, inside(slide.outlined, anchors(lesions)), strict=True):
        lesion = lesion_of(item)
        if lesion and not _counted(item.geometry, slide.region(lesion.code, lesion.group)):
            text = f"{item.label} lies wholly under other annotations, and is not counted."
            yield Flag(kind="covered", text=text)
        elif not in_biopsy:
            text = f"{item.label} lies outside every biopsy. It counts for the case all the same."
            yield Flag(kind="outside", text=text)
    if strays := int((~inside(slide.outlined, slide.gland_anchors)).sum()):
        yield Flag(kind="outside", text=f"Glands outside every biopsy, not counted: {strays}.")
