"""Random geometry that looks grown."""

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from gastropath.training.drawing.canvas import Points

GAP = 10
"""Pixels between neighbouring glands."""


def largest(shape: BaseGeometry) -> Polygon:
    parts = [part for part in shapely.get_parts(shape) if isinstance(part, Polygon)]
    return Polygon(max(parts, key=lambda part: part.area, default=Polygon()).exterior)


def rounded(shape: BaseGeometry, radius: float) -> Polygon:
    """Without what is narrower than `radius` allows; a negative one fills notches instead."""
    return largest(shape.buffer(-radius, quad_segs=5).buffer(radius, quad_segs=5))


def wobble(rng: np.random.Generator, xy: Points, reach: float, wavelength: float) -> Points:
    """Points moved by a smooth random field."""
    waves = np.sin(xy @ rng.normal(0, 2 * np.pi / wavelength, (2, 6)) + rng.uniform(0, 7, 6))
    return xy + waves @ rng.normal(0, reach / 2, (6, 2))


def scatter(rng: np.random.Generator, region: BaseGeometry, step: float, keep: float = 1) -> Points:
    """A share `keep` of a shaken honeycomb of points."""
    if region.is_empty:
        return np.empty((0, 2))
    left, top, right, bottom = region.bounds
    x, y = np.meshgrid(np.arange(left, right, step), np.arange(top, bottom, step * 0.87))
    x[::2] += step / 2
    xy = np.column_stack([x.ravel(), y.ravel()])[rng.random(x.size) < keep]
    xy = xy + rng.uniform(-0.3, 0.3, xy.shape) * step
    shapely.prepare(region)
    return np.asarray(xy[shapely.contains_xy(region, xy[:, 0], xy[:, 1])])


def pack(
    rng: np.random.Generator, region: BaseGeometry, step: float, *, ragged: bool = False
) -> list[Polygon]:
    """Rounded shapes that crowd `region`, at least `GAP` apart."""
    seeds = wobble(rng, scatter(rng, region.buffer(step), step, 0.8), step / 3, step * 7)
    packed = []
    for cell in shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds))):
        room = largest(cell.intersection(region))
        if ragged and not room.is_empty:
            edge = wobble(rng, shapely.get_coordinates(room.segmentize(12)), 17, 150)
            room = largest(room.intersection(Polygon(edge).buffer(0)))
        room = largest(room.buffer(-GAP / 2 - rng.exponential(1.5)))
        if room.area > 1500:
            radius = shapely.maximum_inscribed_circle(room, 2).length
            if radius > 25:
                packed.append(rounded(room, radius * (0.5 if ragged else 0.85)))
    return [shape for shape in packed if not shape.is_empty]
