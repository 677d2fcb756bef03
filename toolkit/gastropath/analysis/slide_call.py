"""A laboratory's own class for a whole slide, from the lesion map."""

from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.models.tiling import Scan
from gastropath.objects import PathObject
from gastropath.objects.biopsies import Fragment

SLIDE_CALL = "Slide class: "
"""Starts the name of a biopsy's measurement: the probability of that class for its slide."""


def map_features(scan: Scan, tissue: BaseGeometry) -> NDArray[np.float64]:
    """Of each class of the map: its mean, and its highest values, where a small lesion shows."""
    parts = [] if tissue.is_empty else list(shapely.get_parts(tissue))
    if not parts:
        raise GastropathError(f"No H&E-stained tissue was found on {scan.slide.name}. Check it.")
    maps = zip(parts, scan.maps(parts), strict=True)
    squares = np.hstack([levels[:, window.mask(part) > 0] for part, (window, levels) in maps]) / 255
    return np.concatenate([squares.mean(1), *np.percentile(squares, (90, 99, 100), axis=1)])


def slide_call(scan: Scan, tissue: BaseGeometry) -> dict[str, float]:
    """The probability of each class; none where the model has no slide classifier."""
    if not (head := scan.model.manifest.slide_classifier):
        return {}
    logits = np.array(head.weights) @ np.append(map_features(scan, tissue), 1)
    odds = np.exp(logits - logits.max())
    return dict(zip(head.classes, (odds / odds.sum()).round(3).tolist(), strict=True))


def with_slide_call(
    objects: list[PathObject], fragments: list[Fragment], scan: Scan, tissue: BaseGeometry
) -> list[PathObject]:
    """The biopsies carry the call as measurements, in place of any earlier one."""
    call = {SLIDE_CALL + name: chance for name, chance in slide_call(scan, tissue).items()}
    biopsies = {fragment.annotation.id for fragment in fragments}

    def called(item: PathObject) -> PathObject:
        kept = {k: v for k, v in item.measurements.items() if not k.startswith(SLIDE_CALL)}
        return replace(item, measurements=kept | call)

    return [called(item) if item.id in biopsies else item for item in objects]
