"""Objects that count for nothing, or for something other than was perhaps meant."""

from collections import Counter
from collections.abc import Iterator

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects.lesions import lesion_named
from gastropath.objects.model import anchors, inside
from gastropath.objects.sites import read_site
from gastropath.objects.vocabulary import BIOPSY, CHECKED, Role, by_model, has_class, lesion_of
from gastropath.scoring.result import Flag
from gastropath.sections.contents import SlideContents


def object_flags(slide: SlideContents) -> Iterator[Flag]:
    """Those of one slide."""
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
            unused[text or ("no class" if item.is_area else "a point or line")] += 1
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
