"""Lamina propria, muscularis mucosae and lymphoid follicles."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.training.drawing.anatomy import Anatomy
from gastropath.training.drawing.canvas import Canvas, Points, Stain
from gastropath.training.drawing.shapes import scatter


def paint_stroma(canvas: Canvas, anatomy: Anatomy, epithelium: list[shapely.Polygon]) -> None:
    """Cells go only where no `epithelium` will cover them."""
    canvas.fill(anatomy.tissue, (9, 29))
    _fibres(canvas, anatomy.tissue.buffer(-16), 17, [(15, 70), (2, 6), (22, 50)], None)
    for shape in epithelium:
        canvas.fill(shape.buffer(3, quad_segs=1).intersection(anatomy.tissue), (4, 13))
    canvas.fill(anatomy.muscle, (13, 68))
    _fibres(canvas, anatomy.muscle.buffer(-14), 10, [(16, 105), (14, 85), (5, 22)], 0)
    for at in scatter(canvas.rng, anatomy.muscle.buffer(-14), 30, 0.4):
        canvas.nucleus(at, 27, 5, canvas.rng.normal(0, 12))
    taken = shapely.union_all([shapely.MultiPolygon(epithelium), anatomy.muscle, anatomy.follicle])
    free = anatomy.tissue.buffer(-8).difference(taken.buffer(3, quad_segs=1))
    vessels = scatter(canvas.rng, free.buffer(-13, quad_segs=1), 45, 0.22)
    for at in vessels:
        _capillary(canvas, at)
    _infiltrate(
        canvas, free.difference(shapely.MultiPoint(vessels.tolist()).buffer(17, quad_segs=2))
    )
    _follicle(canvas, anatomy.follicle.intersection(anatomy.tissue).difference(anatomy.carcinoma))


def _fibres(
    canvas: Canvas, region: BaseGeometry, step: float, stains: list[Stain], heading: float | None
) -> None:
    starts = scatter(canvas.rng, region, step)
    flow = 1.5 + np.sin(starts / 170).sum(1, keepdims=True) if heading is None else heading
    angles = flow + canvas.rng.normal(0, 0.22, (len(starts), 5)).cumsum(1)
    paths = (9 * np.stack([np.cos(angles), np.sin(angles)], -1)).cumsum(1)
    for index, path in enumerate(paths - paths[:, 2:3] + starts[:, None]):
        canvas.stroke(path, canvas.vary(stains[index % len(stains)]), 1 + index % 2)


def _capillary(canvas: Canvas, at: Points) -> None:
    degrees = canvas.rng.uniform(0, 180)
    canvas.oval(at, 36, 25, degrees, (28, 80))
    canvas.oval(at, 31, 20, degrees, (2, 8))
    for offset in canvas.rng.uniform(-7, 7, (3, 2)):
        canvas.oval(at + offset, 12, 8, canvas.rng.uniform(0, 180), canvas.vary((4, 165)))


def _infiltrate(canvas: Canvas, region: BaseGeometry) -> None:
    for at in scatter(canvas.rng, region, 17, canvas.rng.uniform(0.5, 0.7)):
        size, degrees = canvas.rng.uniform(9, 12), canvas.rng.uniform(0, 180)
        if canvas.rng.random() < 0.6:
            canvas.nucleus(at, size + 1, size, degrees, lymphocyte=True)
        else:
            canvas.nucleus(at, size * 1.8, size / 2, degrees)


def _follicle(canvas: Canvas, region: BaseGeometry) -> None:
    germinal_centre = region.buffer(-125)
    canvas.fill(region, (18, 30))
    for at in scatter(canvas.rng, region.difference(germinal_centre), 13, 0.95):
        canvas.nucleus(at, 11, 9.5, canvas.rng.uniform(0, 180), lymphocyte=True)
    for at in scatter(canvas.rng, germinal_centre, 18, 0.9):
        canvas.nucleus(at, 14, 11, canvas.rng.uniform(0, 180))
