"""Making shapes that QuPath accepts."""

from itertools import chain

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

LARGEST_COORDINATE = 1e8
_DECIMALS = 2
_SMALLEST_AREA = 0.01
_REPAIR_GRIDS = (0.01, 0.1, 1.0)


def polygons_of(geometry: BaseGeometry) -> BaseGeometry:
    """The valid area that `geometry` covers. Both halves of a bow tie are kept."""
    if geometry.is_valid and geometry.geom_type in ("Polygon", "MultiPolygon"):
        return geometry
    valid = shapely.make_valid(geometry, method="structure", keep_collapsed=False)
    parts = shapely.get_parts(shapely.get_parts(valid))
    areas = [part for part in parts if part.geom_type == "Polygon"]
    return shapely.union_all(areas) if areas else shapely.Polygon()


def _rounded(geometry: BaseGeometry) -> BaseGeometry:
    xy = shapely.get_coordinates(geometry)
    rounded = xy.round(_DECIMALS)
    unchanged = np.array_equal(xy, rounded) and not geometry.has_z
    return geometry if unchanged else shapely.transform(geometry, lambda _: rounded)


def _holds_in_qupath(area: BaseGeometry) -> bool:
    """QuPath parses into float32, whose steps pass 0.01 on a large slide, and fails if invalid."""
    if not area.is_valid or isinstance(area, shapely.GeometryCollection):
        return False
    single = shapely.get_coordinates(area).astype(np.float32).astype(np.float64)
    return shapely.set_coordinates(area, single).is_valid  # a copy: shapes never change


def for_qupath(geometry: BaseGeometry) -> BaseGeometry:
    """`geometry` with two decimals and valid at QuPath's precision; empty if nothing is left."""
    if not (np.abs(shapely.get_coordinates(geometry)) <= LARGEST_COORDINATE).all():
        return shapely.Polygon()
    rounded = _rounded(geometry)
    if shapely.get_dimensions(rounded) < 2:
        return rounded if rounded.is_valid else shapely.Polygon()
    repairs = (_rounded(shapely.set_precision(polygons_of(rounded), g)) for g in _REPAIR_GRIDS)
    area = next(filter(_holds_in_qupath, chain([rounded], repairs)), None)
    return area if area is not None and area.area >= _SMALLEST_AREA else shapely.Polygon()
