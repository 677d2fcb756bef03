"""Operations on regions that stay quick where one has thousands of parts."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geometry import polygons_of


def joined(shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """The union. Parts that touch no other are only gathered."""
    parts = shapely.get_parts(np.fromiter(shapes, object))
    parts = parts[~shapely.is_empty(parts)]
    one, other = shapely.STRtree(parts).query(parts, "intersects")
    touching = np.isin(np.arange(len(parts)), one[one != other])
    merged = shapely.get_parts(shapely.union_all(parts[touching]))
    return shapely.MultiPolygon([*parts[~touching], *merged])


def area_within(shapes: NDArray[np.object_], region: BaseGeometry) -> float:
    parts = shapely.get_parts(region)
    shapely.prepare(parts)
    part, shape = shapely.STRtree(shapes).query(parts, "intersects")
    whole = shapely.contains_properly(parts[part], shapes[shape])
    cut = shapely.intersection(parts[part[~whole]], shapes[shape[~whole]])
    return float(shapely.area(shapes[shape[whole]]).sum() + shapely.area(cut).sum())


def clipped(shape: BaseGeometry, region: BaseGeometry) -> BaseGeometry:
    """The prepared tests spare most small shapes a cut against a long outline."""
    shapely.prepare(region)
    if not region.intersects(shape):
        return shapely.Polygon()
    return polygons_of(shape if region.contains(shape) else shape.intersection(region))


def less(shapes: Sequence[BaseGeometry], region: BaseGeometry) -> list[BaseGeometry]:
    """Each shape without `region`, of which only the parts near it are looked at."""
    tree = shapely.STRtree(shapely.get_parts(region))
    return [without(shape, tree.geometries[tree.query(shape)]) for shape in shapes]


def without(shape: BaseGeometry, covers: NDArray[np.object_]) -> BaseGeometry:
    return polygons_of(shape.difference(shapely.union_all(covers))) if len(covers) else shape
