"""A laboratory's own class for a whole slide, from the lesion map."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.findings.lesion_map import LesionMap, lesion_maps
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects.outlines import Fragment
from gastropath.sections.record import SLIDE_CALL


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


def with_slide_call(
    objects: list[PathObject], fragments: list[Fragment], maps: Sequence[LesionMap]
) -> list[PathObject]:
    """The biopsies carry the call as measurements, in place of any earlier one."""
    call = {SLIDE_CALL + name: chance for name, chance in slide_call(maps).items()}
    biopsies = {fragment.annotation.id for fragment in fragments}

    def called(item: PathObject) -> PathObject:
        kept = {k: v for k, v in item.measurements.items() if not k.startswith(SLIDE_CALL)}
        return replace(item, measurements=kept | call)

    return [called(item) if item.id in biopsies else item for item in objects]
