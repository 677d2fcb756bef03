"""Biopsy outlines: drawn for the user where there are none, and checked where there are."""

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.geometry import for_qupath
from gastropath.objects.model import geometries
from gastropath.objects.outlines import FRAGMENT
from gastropath.objects.vocabulary import BIOPSY
from gastropath.slides import Slide

_SMALLEST_FRAGMENT_UM2 = 100_000
_CRUMB_REACH_UM = 1000
_LEAST_PART_ON_SLIDE = 0.2


def outline_fragments(slide: Slide, tissue: BaseGeometry) -> list[PathObject]:
    """An annotation for each outline, from left to right. Crumbs join the nearest one."""
    if tissue.is_empty:
        raise GastropathError(
            f"No H&E-stained tissue was found on {slide.name}. Check the slide and its pixel size."
        )
    parts = sorted(shapely.get_parts(tissue), key=lambda part: part.bounds)
    least = min(_SMALLEST_FRAGMENT_UM2 / slide.mpp**2, max(part.area for part in parts))
    groups = [[part] for part in parts if part.area >= least]
    for crumb in (part for part in parts if part.area < least):
        nearest = min(groups, key=lambda group: group[0].distance(crumb))
        if nearest[0].distance(crumb) * slide.mpp < _CRUMB_REACH_UM:
            nearest.append(crumb)
    return [
        PathObject(
            for_qupath(shapely.union_all(group)), "annotation", BIOPSY, f"{FRAGMENT} {number}"
        )
        for number, group in enumerate(groups, 1)
    ]


def check_on_slide(objects: list[PathObject], slide: Slide) -> None:
    """An outline may overhang the edge, but objects beyond it belong to another slide."""
    covered = shapely.covers(slide.outline, geometries(objects))
    for item in (item for item, within in zip(objects, covered, strict=True) if not within):
        part = item.geometry.intersection(slide.outline)
        if part.is_empty or part.area < _LEAST_PART_ON_SLIDE * item.geometry.area:
            raise GastropathError(
                f"“{item.label}” lies off {slide.name}, which is {slide.width} by {slide.height} "
                "pixels. Check that the annotations were drawn on this slide, at full resolution."
            )
