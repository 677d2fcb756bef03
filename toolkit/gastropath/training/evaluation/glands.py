"""Gland outlines against GlaS and against model-labelled gastric fields."""

from functools import partial
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.cases.analysis import find_objects
from gastropath.findings.gland_shapes import find_glands
from gastropath.findings.plan import Plan
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.objects.model import geometries
from gastropath.objects.vocabulary import Role, by_role
from gastropath.slides import Window, open_slide
from gastropath.training import atlas, public_sets
from gastropath.training.evaluation.stains import Figures, Stain, in_all_stains, restained
from gastropath.training.metrics import Matches, match_objects, object_dice

Labels = NDArray[np.int32]
Pair = tuple[Labels, Labels]
"""Found and labelled glands."""

_CLAIMED = "Gland-free area claimed"


def _painted(window: Window, shapes: list[BaseGeometry]) -> Labels:
    labels = np.zeros((window.height, window.width), np.int32)
    for label, shape in enumerate(shapes, 1):
        labels[window.mask(shape) > 0] = label
    return labels


def _matches(pairs: list[Pair]) -> Matches:
    return sum((match_objects(*pair) for pair in pairs), Matches())


def glas_pairs(model: Model, data: Path, split: str, stain: Stain) -> dict[str, Pair]:
    """By picture, as `analyze` finds them with no annotations."""
    pairs, plan = {}, Plan.of("metaplasia", [model.folder])
    for path, labelled in public_sets.glas(data, split):
        slide = restained(open_slide(path, public_sets.GLAS_MPP), stain)
        glands = by_role(find_objects(slide, [], plan))[Role.GLAND]
        window = Window(0, 0, slide.width, slide.height, 1)
        pairs[path.stem] = (_painted(window, list(geometries(glands))), labelled)
    return pairs


def _glas_figures(model: Model, data: Path, stain: Stain) -> Figures:
    pairs, grades = glas_pairs(model, data, "testA", stain), public_sets.glas_grades(data)
    malignant = [pair for name, pair in pairs.items() if "different" in grades[name]]
    return {
        f"{title} object {name}": figure
        for title, some in (("GlaS test A", list(pairs.values())), ("Its malignant", malignant))
        for name, figure in (("F1", _matches(some).f1), ("Dice", object_dice(some)))
    }


def atlas_pair(model: Model, data: Path, field: atlas.Labelled, stain: Stain) -> Pair:
    scan = Scan(restained(atlas.open_atlas(data, field.slide), stain), model)
    glands = find_glands(scan, shapely.envelope(field.area.buffer(150)))
    window = Window.around(field.area, 2)
    counted = field.weight(window) > 0
    found = _painted(window, list(geometries(glands)))
    return found * counted, _painted(window, field.polygons("glands")) * counted


def gastric_figures(model: Model, data: Path, slides: tuple[str, ...], stain: Stain) -> Figures:
    fields = [field for field in atlas.labelled("glands") if field.slide in slides]
    deep, pits, free = (
        [atlas_pair(model, data, field, stain) for field in fields if field.kind in kinds]
        for kinds in (("pyloric", "oxyntic", "mixed"), ("foveolar",), ("gland-free",))
    )
    claimed = sum(np.count_nonzero((found > 0) & (labelled == 0)) for found, labelled in free)
    return {
        "Deep gastric glands found": _matches(deep).recall,
        "Pits found": _matches(pits).recall,
        "Gastric object F1": _matches(deep + pits).f1,
        _CLAIMED: claimed / sum(found.size for found, _ in free),
    }


def figures(model: Model, data: Path) -> Figures:
    return in_all_stains(partial(_glas_figures, model, data)) | in_all_stains(
        partial(gastric_figures, model, data, atlas.TEST_SLIDES), [_CLAIMED]
    )
