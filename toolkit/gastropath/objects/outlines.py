"""Which annotations are biopsies, and what is recorded on them."""

from dataclasses import dataclass
from enum import IntEnum, auto

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import mentioned_lesion, resembled_lesion
from gastropath.objects.model import PathObject, union
from gastropath.objects.sites import SiteReading, is_site_name, read_site
from gastropath.objects.vocabulary import BIOPSY, UNDER_INK, Role, by_role, has_class, lesion_of

PREFIX = "gastropath."
"""Starts every metadata key of ours."""
SLIDE_SITE = PREFIX + "site"
"""The site of the whole slide, as its image metadata or case sheet gives it."""

_MOSTLY = 0.5
_LEAST_PART_LEFT = 0.02


@dataclass(frozen=True)
class Outline:
    """The annotation round one section, or round tissue that is no biopsy."""

    annotation: PathObject
    reading: SiteReading
    region: BaseGeometry
    """The outline less ignored areas and what belongs to another outline."""


def site_of(item: PathObject) -> SiteReading:
    """From the outline's name and class, and the site of its slide."""
    classification = "" if lesion_of(item) else item.classification
    return read_site(item.name, classification, item.metadata.get(SLIDE_SITE, ""))


def lesion_meant(item: PathObject) -> str | None:
    """For an annotation that counts as no lesion but seems meant as one: see `mentioned_lesion`.

    A site's code is never taken for a misspelt lesion.
    """
    if item.kind != "annotation" or lesion_of(item):
        return None
    for text in (item.classification, item.name):
        if (
            meant := (mentioned_lesion if read_site(text).site else resembled_lesion)(text)
        ) is not None:
            return meant
    return None


class _Claim(IntEnum):
    """How surely an annotation is a biopsy."""

    SITE = auto()
    """Called by a place alone: a biopsy wherever it lies, if only one of the duodenum."""
    OUTLINE = auto()
    SITE_MENTIONED = auto()
    UNNAMED = auto()


def _claim(item: PathObject) -> _Claim | None:
    if lesion_of(item):
        return _Claim.SITE_MENTIONED if is_site_name(item.name) else None
    if is_site_name(item.name) or is_site_name(item.classification):
        return _Claim.SITE
    if has_class(item, BIOPSY):
        return _Claim.OUTLINE
    if read_site(item.name, item.classification).site:
        return _Claim.SITE_MENTIONED
    return _Claim.UNNAMED if lesion_meant(item) is None else None


def outlines_of(objects: list[PathObject]) -> list[Outline]:
    """The biopsy annotations, in the order given.

    A note inside a biopsy is none, and nor is an unnamed box round biopsies.
    """
    groups = by_role(objects)
    areas = [
        item
        for item in groups[Role.OTHER] + groups[Role.LESION]
        if item.kind == "annotation" and item.is_area
    ]
    claims = {item.id: claim for item in areas if (claim := _claim(item))}
    biopsies: list[PathObject] = []
    claimed = (item for item in areas if item.id in claims)
    for item in sorted(claimed, key=lambda a: (claims[a.id], -a.geometry.area, a.id)):
        enclosed = any(_within(item, biopsy) for biopsy in biopsies)
        box = not read_site(item.name, item.classification).site and any(
            _within(biopsy, item) for biopsy in biopsies
        )
        if claims[item.id] is _Claim.SITE or not (enclosed or box):
            biopsies.append(item)

    regions: dict[str, BaseGeometry] = {}
    taken = union(groups[Role.IGNORE])
    for item in sorted(biopsies, key=lambda a: (a.geometry.area, a.label, a.id)):
        regions[item.id] = polygons_of(item.geometry.difference(taken))
        taken = shapely.union(taken, item.geometry)
    return [Outline(item, site_of(item), regions[item.id]) for item in areas if item.id in regions]


def other_outlines_of(objects: list[PathObject]) -> list[Outline]:
    """The tissue that is no biopsy. Ink counts within a biopsy's outline too."""
    groups = by_role(objects)
    if not groups[Role.OTHER_TISSUE]:
        return []
    ignored = union(groups[Role.IGNORE])
    taken = ignored | union(outline.annotation for outline in outlines_of(objects))
    outlines = []
    for item in groups[Role.OTHER_TISSUE]:
        region = item.geometry.difference(ignored if has_class(item, UNDER_INK) else taken)
        if region.area > _LEAST_PART_LEFT * item.geometry.area:
            outlines.append(Outline(item, read_site(""), polygons_of(region)))
    return outlines


def _within(inner: PathObject, outer: PathObject) -> bool:
    return inner.geometry.intersection(outer.geometry).area > _MOSTLY * inner.geometry.area
