"""Which annotations are biopsies, and what is recorded on them."""

from dataclasses import dataclass

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import resembled_lesion
from gastropath.objects.model import PathObject, union
from gastropath.objects.sites import SiteReading, read_site
from gastropath.objects.vocabulary import Role, by_role

PREFIX = "gastropath."
"""Starts every metadata key of ours."""
SLIDE_SITE = PREFIX + "site"
"""The site of the whole slide, as its image metadata or case sheet gives it."""
FOUND = PREFIX + "found"
"""Where the models found objects, so that a re-run can tell which ones were deleted."""
MODEL = PREFIX + "model."
"""Followed by a step: the version of the model that ran on this biopsy."""
SKIPPED = PREFIX + "skipped."
"""Followed by a step: why it could not run."""
UNFIT = PREFIX + "unfit"
"""Why the models cannot be trusted on this biopsy."""
PIXEL_SIZE = PREFIX + "mpp"
TISSUE_SHARE = "Tissue share"
"""A measurement: the part of the outline that is tissue and not glass."""

FRAGMENT = "Fragment"
"""With a number, the name of an outline that we drew. It says nothing of serial sections."""

_MOSTLY = 0.5


@dataclass(frozen=True)
class Fragment:
    """One biopsy annotation. Serial sections of one biopsy are several fragments."""

    annotation: PathObject
    reading: SiteReading
    region: BaseGeometry
    """The outline less ignored areas and what belongs to another fragment."""


def site_of(item: PathObject) -> SiteReading:
    return read_site(item.name, item.classification, item.metadata.get(SLIDE_SITE, ""))


def lesion_meant(item: PathObject) -> str | None:
    """See `resembled_lesion`. A site's name or code is never taken for a misspelt lesion."""
    text = item.classification or item.name
    return None if read_site(text).site else resembled_lesion(text)


def fragments_of(objects: list[PathObject]) -> list[Fragment]:
    """The biopsy annotations, in the order given."""
    groups = by_role(objects)
    areas = [item for item in groups[Role.OTHER] if item.kind == "annotation" and item.is_area]
    named = {item.id for item in areas if read_site(item.name, item.classification).site}
    biopsies: list[PathObject] = []
    for item in sorted(areas, key=lambda a: (a.id not in named, -a.geometry.area, a.id)):
        if item.id in named or (lesion_meant(item) is None and not _within(item, biopsies)):
            biopsies.append(item)

    regions: dict[str, BaseGeometry] = {}
    taken = union(groups[Role.IGNORE])
    for item in sorted(biopsies, key=lambda a: (a.id not in named, a.geometry.area, a.label, a.id)):
        regions[item.id] = polygons_of(item.geometry.difference(taken))
        taken = shapely.union(taken, item.geometry)
    return [Fragment(item, site_of(item), regions[item.id]) for item in areas if item.id in regions]


def _within(item: PathObject, biopsies: list[PathObject]) -> bool:
    shared = (item.geometry.intersection(biopsy.geometry).area for biopsy in biopsies)
    return any(area > _MOSTLY * item.geometry.area for area in shared)
