"""Outlines that the analysis draws: round each piece of tissue, and round what is no biopsy."""

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.geometry import for_qupath, polygons_of
from gastropath.objects.model import union
from gastropath.objects.outlines import outlines_of
from gastropath.objects.vocabulary import BIOPSY, OTHER_TISSUE, UNDER_INK, Role, role_of
from gastropath.slides import Slide
from gastropath.slides.pieces import find_pieces
from gastropath.slides.tissue import Survey

CRUMBS = "Crumbs"
_OUTSIDE = "Tissue outside the outlines"
_INKED = "Tissue under ink"
_THINNEST_UM = 60
"""Tissue's own outline has a margin, so a drawn one leaves slivers of glass beside it."""
_LARGEST_CRUMB_UM2 = 100_000
_SAME_SHAPE = 0.95


def outline_fragments(slide: Slide, tissue: BaseGeometry) -> list[PathObject]:
    """An annotation for each piece of tissue, from left to right. Crumbs get none."""
    if tissue.is_empty:
        raise GastropathError(
            f"No H&E-stained tissue was found on {slide.name}. Check the slide and its pixel size."
        )
    pieces, _ = find_pieces(slide, tissue)
    return [
        PathObject(for_qupath(piece), "annotation", BIOPSY, f"Fragment {number}")
        for number, piece in enumerate(pieces, 1)
    ]


def with_other_tissue(objects: list[PathObject], slide: Slide, seen: Survey) -> list[PathObject]:
    """With fresh outlines of all tissue that no biopsy holds, and of that under ink.

    An earlier outline of the same shape stays, with its record of what was found and deleted.
    """
    outlined = union(outline.annotation for outline in outlines_of(objects))
    reach = _THINNEST_UM / 2 / slide.mpp
    outside = polygons_of(seen.tissue.difference(outlined))
    thick = outside.buffer(-reach, quad_segs=2).buffer(2 * reach, quad_segs=2)
    parts = shapely.get_parts(polygons_of(outside.intersection(thick)))
    large = shapely.area(parts) * slide.mpp**2 > _LARGEST_CRUMB_UM2
    shapes = [(part, OTHER_TISSUE, _OUTSIDE) for part in parts[large]]
    shapes.append((shapely.union_all(parts[~large]), OTHER_TISSUE, CRUMBS))
    shapes.append((seen.inked, UNDER_INK, _INKED))

    earlier = [item for item in objects if role_of(item) is Role.OTHER_TISSUE]
    current = []
    for shape, classification, name in shapes:
        geometry = for_qupath(polygons_of(shape))
        if not geometry.is_empty:
            fresh = PathObject(geometry, "annotation", classification, name, locked=True)
            current.append(next((old for old in earlier if _is_same(old, fresh)), fresh))
    outdated = {item.id for item in earlier} - {item.id for item in current}
    kept = [item for item in objects if item.id not in outdated]
    return kept + [item for item in current if item not in earlier]


def _is_same(one: PathObject, other: PathObject) -> bool:
    shared = one.geometry.intersection(other.geometry).area
    larger = max(one.geometry.area, other.geometry.area)
    return one.classification == other.classification and shared > _SAME_SHAPE * larger
