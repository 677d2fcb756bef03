"""Which glands are metaplastic: those with enough goblet cells for their size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely

from gastropath.analysis.cells import cell_objects
from gastropath.analysis.field_calls import call_by_fields
from gastropath.analysis.peaks import peaks
from gastropath.models.tiling import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.biopsies import Fragment
from gastropath.objects.model import geometries, points_in


def assess_glands(
    scan: Scan, glands: list[PathObject], fragments: Sequence[Fragment]
) -> list[PathObject]:
    """The glands with their class and goblet count, and the goblet cells in them."""
    if not glands:
        return []
    if scan.model.manifest.classifier:
        return call_by_fields(scan, glands)
    settings = scan.model.manifest.settings
    shapes = geometries(glands)
    region = shapely.MultiPolygon(list(shapely.get_parts(shapes)))
    xy, values = scan.points(region, lambda heat: peaks(heat[0], settings["goblet"], reach=2))
    owners, goblets = points_in(shapes, xy)
    weights = np.minimum(values[goblets, 0] / settings["sure_goblet"], 1) ** 2
    counts = np.bincount(owners, minlength=len(glands))
    totals = np.bincount(owners, weights, minlength=len(glands))
    called = [
        _called(gland, int(count), total / _needed(gland, scan.slide.mpp, settings))
        for gland, count, total in zip(glands, counts, totals, strict=True)
    ]
    return called + cell_objects(xy[np.unique(goblets)], names.GOBLET_CELL, fragments)


def _needed(gland: PathObject, mpp: float, settings: Mapping[str, float]) -> float:
    """A density and not a count, so that one stray cell cannot turn a large gland."""
    return max(1, gland.geometry.area * mpp**2 / 1e6 * settings["least_per_mm2"])


def _called(gland: PathObject, goblets: int, evidence: float) -> PathObject:
    metaplastic = evidence >= 1
    doubt = max(1 - abs(math.log2(evidence)), 0) if evidence else 0
    return replace(gland, classification=names.GLAND_IM if metaplastic else names.GLAND).measured(
        {
            names.MODEL_CALL: float(metaplastic),
            names.GOBLET_COUNT: float(goblets),
            names.DOUBT: round(doubt, 2),
        }
    )
