"""Making shapes that QuPath accepts."""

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


def for_qupath(geometry: BaseGeometry) -> BaseGeometry:
    """`geometry` with two decimals and valid at that precision; empty if nothing is left."""
    if not (np.abs(shapely.get_coordinates(geometry)) <= LARGEST_COORDINATE).all():
        return shapely.Polygon()
    rounded = _rounded(geometry)
    if shapely.get_dimensions(rounded) < 2:
        return rounded if rounded.is_valid else shapely.Polygon()
    for grid in _REPAIR_GRIDS:
        if rounded.is_valid and rounded.geom_type != "GeometryCollection":
            break
        rounded = _rounded(shapely.set_precision(polygons_of(_rounded(geometry)), grid))
    return rounded if rounded.is_valid and rounded.area >= _SMALLEST_AREA else shapely.Polygon()
