"""Glands that lie on one another: copies, and what a pathologist drew over the model's."""

import numpy as np
import shapely

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.model import anchors, geometries, points_in, union

MOST_PIECES_OF_A_GLAND = 5
_MOSTLY = 0.5


def drawn_as_areas(glands: list[PathObject]) -> list[PathObject]:
    """Outlines with a gland's class round too many of the model's glands to be one gland."""
    if not (drawn := [gland for gland in glands if not names.by_model(gland)]):
        return []
    xy = np.unique(anchors(filter(names.by_model, glands)), axis=0)
    counts = np.bincount(points_in(geometries(drawn), xy)[0], minlength=len(drawn))
    return [drawn[index] for index in np.flatnonzero(counts > MOST_PIECES_OF_A_GLAND)]


def each_once(glands: list[PathObject]) -> list[PathObject]:
    """A drawn gland replaces those that it mostly covers, and a corrected copy the others."""

    def precedence(gland: PathObject) -> tuple[float, bool, str]:
        return -gland.geometry.area, not names.is_metaplastic(gland), gland.id

    found = _without_copies([gland for gland in glands if names.by_model(gland)])
    drawn = sorted((gland for gland in glands if not names.by_model(gland)), key=precedence)
    ranked = drawn + found
    shapes = geometries(ranked)
    covers: dict[int, list[PathObject]] = {}
    for lower, upper in shapely.STRtree(shapes[: len(drawn)]).query(shapes).T.tolist():
        if upper < lower:
            covers.setdefault(lower, []).append(drawn[upper])
    replaced = {
        index
        for index, cover in covers.items()
        if shapes[index].intersection(union(cover)).area > _MOSTLY * shapes[index].area
    }
    return [gland for index, gland in enumerate(ranked) if index not in replaced]


def _without_copies(glands: list[PathObject]) -> list[PathObject]:
    """As after importing the objects twice."""
    copies: dict[tuple[float, ...], list[PathObject]] = {}
    boxes = shapely.bounds(geometries(glands)).round().tolist()
    for gland, box in zip(glands, boxes, strict=True):
        copies.setdefault(tuple(box), []).append(gland)
    return [
        same[0]
        if len(same) == 1
        else max(same, key=lambda g: (names.is_pathologists(g), names.is_metaplastic(g), g.id))
        for same in copies.values()
    ]
