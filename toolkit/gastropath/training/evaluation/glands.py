"""Gland outlines against GlaS and against model-labelled gastric fields."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.analysis.glands import find_glands
from gastropath.analysis.pipeline import Plan, find_objects
from gastropath.models.runtime import Model
from gastropath.models.tiling import Scan
from gastropath.objects.model import geometries
from gastropath.objects.vocabulary import Role, by_role
from gastropath.slides import Window, open_slide
from gastropath.training import atlas, public_sets
from gastropath.training.metrics import Matches, match_objects, object_dice

Labels = NDArray[np.int32]


def _painted(window: Window, shapes: list[BaseGeometry]) -> Labels:
    labels = np.zeros((window.height, window.width), np.int32)
    for label, shape in enumerate(shapes, 1):
        labels[window.mask(shape) > 0] = label
    return labels


def glas_pairs(model: Model, data: Path, split: str) -> dict[str, tuple[Labels, Labels]]:
    """Found and labelled glands by picture, as `analyze` finds them with no annotations."""
    pairs = {}
    for path, labelled in public_sets.glas(data, split):
        slide = open_slide(path, public_sets.GLAS_MPP)
        glands = by_role(
            find_objects(slide, [], Plan({**Plan.of("metaplasia").models, "glands": model}))
        )[Role.GLAND]
        window = Window(0, 0, slide.width, slide.height, 1)
        pairs[path.stem] = (_painted(window, list(geometries(glands))), labelled)
    return pairs


def _atlas_pair(model: Model, data: Path, field: atlas.Labelled) -> tuple[Labels, Labels]:
    scan = Scan(atlas.open_atlas(data, field.slide), model)
    glands = find_glands(scan, shapely.envelope(field.area.buffer(150)))
    window = Window.around(field.area, 2)
    counted = field.weight(window) > 0
    found = _painted(window, list(geometries(glands)))
    return found * counted, _painted(window, field.polygons("glands")) * counted


def figures(model: Model, data: Path) -> dict[str, float]:
    glas = list(glas_pairs(model, data, "testA").values())
    tests = [field for field in atlas.labelled("glands") if field.slide in atlas.TEST_SLIDES]
    pairs = {
        kinds: [_atlas_pair(model, data, field) for field in tests if field.kind in kinds]
        for kinds in (("pyloric", "oxyntic", "mixed"), ("foveolar",), ("gland-free",))
    }
    deep, pits, free = pairs.values()
    deep_matches, pit_matches = (
        sum((match_objects(*p) for p in part), Matches()) for part in (deep, pits)
    )
    claimed = sum(np.count_nonzero((found > 0) & (labelled == 0)) for found, labelled in free)
    return {
        "GlaS test A object F1": sum((match_objects(*pair) for pair in glas), Matches()).f1,
        "GlaS test A object Dice": object_dice(glas),
        "Deep gastric glands found": deep_matches.matched / deep_matches.labelled,
        "Pits found": pit_matches.matched / pit_matches.labelled,
        "Gastric object F1": (deep_matches + pit_matches).f1,
        "Gland-free area claimed": claimed / sum(found.size for found, _ in free),
    }
