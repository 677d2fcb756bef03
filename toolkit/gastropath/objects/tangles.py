"""Refusing shapes that would take quadratic time to check or to repair."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geometry import polygons_of

_ALWAYS_QUICK_VERTICES = 500
_MOST_HOLES_TO_REPAIR = 10_000
_PAIRS_AT_ONCE = 4_000_000


def untangled(shape: BaseGeometry) -> BaseGeometry:
    """`polygons_of` for a shape from a file. Raises ValueError for a scribble."""
    vertices = int(shapely.get_num_coordinates(shape))
    if vertices > _ALWAYS_QUICK_VERTICES:
        for parts in (_rings(shape), _edges(shape)):
            _limit_pairs(parts, 100 * vertices + 200_000)
    if shape.is_valid:
        return shape
    if shapely.get_num_interior_rings(shapely.get_parts(shape)).sum() > _MOST_HOLES_TO_REPAIR:
        raise ValueError("it crosses itself, and has too many holes to be repaired")
    _limit_pairs(_edges(shape), 10 * vertices + 2_000, touching=True)
    return polygons_of(shape)


def _rings(shape: BaseGeometry) -> NDArray[np.object_]:
    return shapely.get_rings(shapely.get_parts(shape))


def _edges(shape: BaseGeometry) -> NDArray[np.object_]:
    xy, ring = shapely.get_coordinates(_rings(shape), return_index=True)
    real = (ring[:-1] == ring[1:]) & (xy[:-1] != xy[1:]).any(1)
    return np.asarray(shapely.linestrings(np.stack([xy[:-1], xy[1:]], 1)[real]))


def _limit_pairs(lines: NDArray[np.object_], most: int, touching: bool = False) -> None:
    """Pairs whose boxes overlap, or that touch, both ways round: a plain edge is in three."""
    tree, step = shapely.STRtree(lines), _PAIRS_AT_ONCE // (len(lines) + 1) + 1
    for start in range(0, len(lines), step):
        most -= tree.query(lines[start : start + step], "intersects" if touching else None).shape[1]
        if most < 0:
            raise ValueError("its outline is a tangle, and must be redrawn")
