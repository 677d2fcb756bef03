"""Where everything lies in a biopsy: surface up, muscularis mucosae down."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.geometry.base import BaseGeometry

from gastropath.training.drawing.canvas import HEIGHT, WIDTH, Points
from gastropath.training.drawing.shapes import GAP, largest, pack, rounded, wobble

Site = Literal["antrum", "corpus"]
_CELL_HEIGHT = 46
_TUBULAR_SHARE = 0.2


@dataclass(frozen=True)
class DrawnGland:
    """Its cells stand on `base` and reach to `lumen`."""

    shape: Polygon
    base: BaseGeometry
    lumen: BaseGeometry
    foveolar: bool = False


@dataclass(frozen=True)
class Anatomy:
    outline: Polygon
    tissue: Polygon
    glands: list[DrawnGland]
    muscle: BaseGeometry
    follicle: BaseGeometry
    carcinoma: BaseGeometry
    tubular: BaseGeometry


def plan(rng: np.random.Generator, site: Site, carcinoma: bool, follicle: bool) -> Anatomy:
    body = _body(rng)
    depth = 480 if site == "antrum" else 310
    tumour_side = _left_of(rng, WIDTH / 2) if carcinoma else Polygon()
    top = body.difference(shapely.transform(body, lambda xy: xy + np.array([0, depth + 90])))
    floor = body.difference(shapely.transform(body, lambda xy: xy - np.array([0, 150])))
    columns = np.arange(430, WIDTH - 400, 205.0)
    columns += rng.uniform(-25, 25, len(columns))
    slits = [_slit(rng, body, x, depth) for x in (columns[1:] + columns[:-1]) / 2]
    tissue = rounded(body.difference(shapely.union_all(slits).difference(tumour_side)), 58)
    outline = rounded(tissue, -30)
    pits = _pits(outline, tissue, top.buffer(60).difference(tumour_side.buffer(GAP)), columns)
    centre = wobble(rng, np.array([[WIDTH * 0.6, HEIGHT * 0.6]]), 80, 1)[0]
    lymphoid = _blob(rng, centre, 230) if follicle else Polygon()
    linings = [pit.shape for pit in pits]
    taken = [lymphoid, *(part.buffer(GAP) for part in (floor, tumour_side, *linings))]
    room = tissue.buffer(-14).difference(shapely.union_all(taken)).simplify(1)
    room = room.buffer(-42, quad_segs=3).buffer(42, quad_segs=3)
    deep = [hollow(rng, shape) for shape in pack(rng, room, 132 if site == "antrum" else 108)]
    tumour = largest(outline.intersection(tumour_side))
    muscle = floor.intersection(tissue).difference(tumour_side)
    return Anatomy(outline, tissue, pits + deep, muscle, lymphoid, tumour, _tubular(tumour))


def hollow(rng: np.random.Generator, shape: Polygon) -> DrawnGland:
    """A gland cut across, with a lumen that follows its shape."""
    radius = shapely.maximum_inscribed_circle(shape, 1).length
    lumen = shape.buffer(-min(radius - rng.uniform(1.5, 5), _CELL_HEIGHT + 8)).buffer(4)
    return DrawnGland(shape, shape.exterior, lumen)


def _body(rng: np.random.Generator) -> Polygon:
    turn = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    x, y = (np.sign(circle) * np.abs(circle) ** 0.75).T
    xy = np.column_stack([1480 * x * (1 - 0.1 * y), 740 * y + rng.uniform(150, 330) * (x**2 - 0.2)])
    xy = wobble(rng, wobble(rng, xy, 50, 1600), 13, 330)
    xy += rng.normal(0, 5, xy.shape) * (y > 0)[:, None]
    shape = Polygon(xy + np.array([WIDTH, HEIGHT]) / 2).buffer(0)
    return largest(shape.intersection(shapely.box(20, 20, WIDTH - 20, HEIGHT - 20)))


def _blob(rng: np.random.Generator, centre: Points, radius: float) -> Polygon:
    circle = shapely.get_coordinates(Point(centre).buffer(radius))
    return largest(Polygon(wobble(rng, circle, radius / 9, radius * 3)).buffer(0))


def _ray(x: float) -> Points:
    """From top to bottom. Pits fan out, because a biopsy curls around its muscle."""
    return np.array([[x + (x - WIDTH / 2) * 0.1, 0], [x - (x - WIDTH / 2) * 0.3, HEIGHT]])


def _slit(rng: np.random.Generator, body: Polygon, x: float, depth: float) -> Polygon:
    ray = LineString(_ray(x))
    start = ray.intersection(body).distance(Point(ray.coords[0]))
    along = np.linspace(start - 80, start + depth * rng.uniform(0.45, 1.15), 24).clip(0)
    path = shapely.get_coordinates(shapely.line_interpolate_point(ray, along))
    left, right = (wobble(rng, path, 4, 170) + np.array([side, 0]) for side in (-5, 5))
    slit = Polygon(wobble(rng, np.vstack([left, right[::-1]]), 14, 450))
    return largest(shapely.make_valid(slit).buffer(rng.uniform(4, 8)))


def _pits(
    outline: Polygon, tissue: Polygon, zone: BaseGeometry, columns: Points
) -> list[DrawnGland]:
    """Each pit with the surface on either side, up to the crests of its ridges."""
    stroma = tissue.buffer(-_CELL_HEIGHT)
    lining = outline.difference(stroma).intersection(zone)
    pits = []
    for left, right in pairwise(columns):
        wedge = Polygon([*_ray(left), *_ray(right)[::-1]]).buffer(-GAP / 2)
        shape = largest(lining.intersection(wedge))
        if shape.area > 6000:
            base = stroma.boundary.intersection(shape.buffer(1))
            pits.append(DrawnGland(shape, base, shape.buffer(9).difference(tissue), foveolar=True))
    return pits


def _left_of(rng: np.random.Generator, x: float) -> Polygon:
    front = np.linspace([x, -300], [x, HEIGHT + 300], 60)
    return largest(Polygon([(0, -300), *wobble(rng, front, 50, 800), (0, HEIGHT + 300)]).buffer(0))


def _tubular(tumour: Polygon) -> BaseGeometry:
    """The part of a carcinoma that still forms glands, around the top of its front."""
    if tumour.is_empty:
        return tumour
    centre = Point(tumour.bounds[2:0:-1])
    parts = (tumour.intersection(centre.buffer(radius)) for radius in range(400, WIDTH, 2))
    return next(part for part in parts if part.area >= _TUBULAR_SHARE * tumour.area)
