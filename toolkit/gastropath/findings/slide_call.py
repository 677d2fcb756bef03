"""A laboratory's own class for a whole slide, from the lesion map."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.findings.lesion_map import LesionMap, lesion_maps
from gastropath.models.scan import Scan


def slide_maps(scan: Scan, tissue: BaseGeometry) -> list[LesionMap]:
    """Of all the slide's tissue, whichever biopsies are outlined: a label is of the whole slide."""
    if tissue.is_empty:
        raise GastropathError(f"No H&E-stained tissue was found on {scan.slide.name}. Check it.")
    return list(lesion_maps(scan, tissue))


def map_features(maps: Sequence[LesionMap]) -> NDArray[np.float64]:
    """Of each class of the map: its mean, and its highest values, where a small lesion shows."""
    squares = np.hstack([m.probabilities[:, m.window.mask(m.region) > 0] for m in maps])
    return np.concatenate([squares.mean(1), *np.percentile(squares, (90, 99, 100), axis=1)])


def slide_call(maps: Sequence[LesionMap]) -> dict[str, float]:
    """The probability of each class; none without maps by a model with a slide classifier."""
    if not maps or not (head := maps[0].manifest.slide_classifier):
        return {}
    logits = np.array(head.weights) @ np.append(map_features(maps), 1)
    odds = np.exp(logits - logits.max())
    return dict(zip(head.classes, (odds / odds.sum()).round(3).tolist(), strict=True))
