"""Metaplasia from a tile classifier: each gland takes the call of the fields that it lies in."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.model import anchors, inside, union

IM_PROBABILITY = "IM probability"
_CONTEXT_UM = 30
_DOUBTFUL_WITHIN = 0.25


def values_at(scan: Scan, region: BaseGeometry, xy: NDArray[np.float64]) -> NDArray[np.float64]:
    """The model's probabilities at points within `region`, as points and classes."""
    parts = list(shapely.get_parts(region))
    values = np.zeros((len(xy), len(scan.model.manifest.classes)))
    for part, (window, levels) in zip(parts, scan.maps(parts), strict=True):
        here = inside(part, xy)
        at = np.rint(window.from_slide(xy[here])).clip(0, (window.width - 1, window.height - 1))
        columns, rows = at.astype(int).T
        values[here] = levels[:, rows, columns].T / 255
    return values


def call_by_fields(scan: Scan, glands: list[PathObject]) -> list[PathObject]:
    """The mean over a gland's middle and points halfway from there to its outline."""
    if "IM" not in (classes := scan.model.manifest.classes):
        raise GastropathError(f"{scan.model.folder} has no class IM. Train it with one.")
    middles = anchors(glands)
    rings = [shapely.convex_hull(gland.geometry).boundary for gland in glands]
    edges = (shapely.line_interpolate_point(rings, n / 8, normalized=True) for n in range(8))
    xy = np.concatenate([middles, *((shapely.get_coordinates(e) + middles) / 2 for e in edges)])
    region = shapely.union_all(shapely.convex_hull(shapely.get_parts(union(glands))))
    around = region.buffer(_CONTEXT_UM / scan.slide.mpp).intersection(scan.slide.outline)
    values = values_at(scan, around, xy).reshape(-1, len(glands), len(classes)).sum(0)
    chances = values[:, classes.index("IM")] / np.maximum(values.sum(1), 1e-6)
    return [_called(gland, float(chance)) for gland, chance in zip(glands, chances, strict=True)]


def _called(gland: PathObject, chance: float) -> PathObject:
    doubt = max(1 - abs(chance - 0.5) / _DOUBTFUL_WITHIN, 0)
    return names.with_call(gland.measured({IM_PROBABILITY: round(chance, 3)}), chance > 0.5, doubt)
