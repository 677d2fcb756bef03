"""The cells of glands and of carcinoma."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from gastropath.training.drawing.anatomy import DrawnGland
from gastropath.training.drawing.canvas import CLEAR, MPP, Canvas, Points, Stain
from gastropath.training.drawing.shapes import scatter


@dataclass(frozen=True)
class Lining:
    """Sizes are in pixels; a nucleus is measured along its cell, then across."""

    base: Stain
    apex: Stain
    cell_width: float
    nucleus: tuple[float, float]
    disorder: float = 0.12


FOVEOLAR = Lining((36, 60), (12, 38), 11, (16, 8))
PYLORIC = Lining((34, 48), (14, 25), 17, (9, 12))
OXYNTIC = Lining((62, 52), (38, 46), 19, (11, 11))
INTESTINAL = Lining((42, 70), (22, 76), 12, (18, 8))
NEOPLASTIC = Lining((48, 70), (32, 72), 19, (27, 15), 0.35)


def paint_gland(canvas: Canvas, gland: DrawnGland, lining: Lining) -> None:
    apex = canvas.vary(lining.apex)
    canvas.fill(gland.shape, canvas.vary(lining.base))
    canvas.fill(gland.shape.difference(gland.base.buffer(15, quad_segs=2)), apex)
    cells = list(_cells(gland, lining.cell_width))
    for foot, tip, _ in cells:
        canvas.stroke([foot + (tip - foot) * 0.4, tip], canvas.vary(apex, 0.35), 6)
    for foot, tip, _ in cells:
        canvas.stroke([foot, tip], (apex[0] + 20, apex[1] + 18))
    if lining is not PYLORIC:
        canvas.fill(gland.lumen.buffer(3).intersection(gland.shape), (apex[0] + 6, apex[1] + 25))
    for foot, tip, degrees in cells:
        _nucleus(canvas, foot, tip, degrees, lining)
    if lining is INTESTINAL:
        _goblets(canvas, gland)
    canvas.fill(gland.lumen, CLEAR)


def _cells(gland: DrawnGland, width: float) -> Iterator[tuple[Points, Points, float]]:
    """The foot, tip and heading in degrees of each cell."""
    along = np.arange(width / 2, gland.base.length - width / 4, width)
    feet = shapely.line_interpolate_point(np.array([gland.base]), along)
    axes = shapely.get_coordinates(shapely.shortest_line(feet, gland.lumen))
    for foot, tip in axes.reshape(-1, 2, 2):
        yield foot, tip, math.degrees(math.atan2(tip[1] - foot[1], tip[0] - foot[0]))


def _nucleus(canvas: Canvas, foot: Points, tip: Points, degrees: float, lining: Lining) -> None:
    length, width = canvas.vary(lining.nucleus, lining.disorder * 1.4)
    inward = (tip - foot) / max(math.dist(tip, foot), 1)
    at = foot + inward * length * (0.6 + canvas.rng.exponential(lining.disorder))
    if lining is OXYNTIC and canvas.rng.random() < 0.4:
        at = foot + inward * 14
        canvas.oval(at, 28, 25, degrees, canvas.vary((16, 88)))
    canvas.nucleus(at, length, width, degrees + canvas.rng.normal(0, lining.disorder * 70))


def _goblets(canvas: Canvas, gland: DrawnGland) -> None:
    placed: list[Points] = []
    for foot, tip, degrees in _cells(gland, 19):
        width = min(canvas.rng.uniform(10, 15) / MPP, max(math.dist(foot, tip) * 0.65, 20))
        at = foot + (tip - foot) * 0.62
        if canvas.rng.random() < 0.7 and all(math.dist(at, other) > 31 for other in placed):
            canvas.oval(at, width * 1.15 + 3, width + 3, degrees, (42, 72))
            canvas.oval(at, width * 1.15, width, degrees, canvas.vary((14, 11), 0.45))
            placed.append(at)
    canvas.goblets += placed


def paint_nest(canvas: Canvas, nest: shapely.Polygon) -> None:
    """A solid sheet of carcinoma with large, unequal nuclei."""
    canvas.fill(nest, canvas.vary((36, 68)))
    centres = scatter(canvas.rng, nest.buffer(-9), 24)
    for at in centres:
        canvas.oval(at, 30, 24, canvas.rng.uniform(0, 180), canvas.vary((32, 62), 0.45))
    for at in centres:
        size, degrees = canvas.rng.lognormal(2.8, 0.25), canvas.rng.uniform(0, 180)
        canvas.nucleus(at, size * canvas.rng.uniform(1.05, 1.5), size * 0.9, degrees)
