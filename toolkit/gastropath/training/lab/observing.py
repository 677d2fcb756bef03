"""What a model says where there are labels, through the code that `analyze` runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.analysis.field_calls import IM_PROBABILITY, values_at
from gastropath.analysis.glands import find_glands
from gastropath.analysis.lymphocytes import nuclei_in
from gastropath.analysis.metaplasia import assess_glands
from gastropath.analysis.slide_call import slide_call, slide_maps
from gastropath.models.tiling import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, geometries, inside, points_in
from gastropath.slides.tissue import find_tissue
from gastropath.training.lab.examples import Example, Subject
from gastropath.training.lab.labels import CELL_RADIUS_UM, IM, NOT_GLAND, NOT_IM, SQUARE_UM
from gastropath.training.lab.places import grid
from gastropath.training.metrics import Matches, match_objects, match_points

Floats = NDArray[np.float64]

_GLAND_GRID_UM = 4
_CONTEXT_UM = 100


@dataclass(frozen=True)
class Seen:
    """A row for each place that has a label: a point of a grid, a gland, a cell or a picture."""

    xy: Floats
    labels: NDArray[np.str_]
    classes: list[str]
    scores: Floats
    calls: Floats
    """The class with the highest of these is the model's call."""
    objects: Matches = field(default_factory=Matches)


def _of_two(
    xy: Floats,
    classes: list[str],
    truth: NDArray[np.bool_],
    score: Floats,
    call: NDArray[np.bool_],
    objects: Matches | None = None,
) -> Seen:
    scores, calls = (np.column_stack([first, 1 - first]) for first in (score, call.astype(float)))
    return Seen(xy, np.where(truth, *classes), classes, scores, calls, objects or Matches())


def _around(scan: Scan, area: BaseGeometry) -> BaseGeometry:
    wider = area.buffer(_CONTEXT_UM / scan.slide.mpp, quad_segs=2)
    return polygons_of(wider.intersection(scan.slide.outline))


def _numbered(shapes: Sequence[BaseGeometry], xy: Floats) -> NDArray[np.int32]:
    owners, points = points_in(np.array(shapes, object), xy)
    numbers = np.zeros(len(xy), np.int32)
    numbers[points] = owners + 1
    return numbers


def _glands(scan: Scan, example: Example) -> Seen:
    """A found gland counts as an object if most of it lies where there are labels."""
    area, around = example.labels.area, _around(scan, example.labels.area)
    xy = grid(area, _GLAND_GRID_UM / scan.slide.mpp)
    xy = xy[inside(area, xy)]
    shapes = list(geometries(find_glands(scan, around)))
    found, labelled = _numbered(shapes, xy), _numbered(example.labels.shapes[names.GLAND], xy)
    covered = np.bincount(found, minlength=len(shapes) + 1)[1:] * _GLAND_GRID_UM**2
    counted = np.append(False, covered > [shape.area * scan.slide.mpp**2 / 2 for shape in shapes])
    matches = match_objects(found * counted[found], labelled)
    score = values_at(scan, around, xy)[:, 0]
    return _of_two(xy, [names.GLAND, NOT_GLAND], labelled > 0, score, found > 0, matches)


def _metaplasia(scan: Scan, example: Example) -> Seen:
    """On the labelled outlines, so that the gland model plays no part."""
    listed = [(label, shape) for label, own in example.labels.shapes.items() for shape in own]
    glands = assess_glands(scan, [PathObject(shape) for _, shape in listed], [])
    call = np.array([gland.classification == names.GLAND_IM for gland in glands])
    doubt = np.array([gland.measurements[names.DOUBT] for gland in glands])
    ranks = zip(glands, np.abs(call - doubt / 2), strict=True)
    score = np.array([gland.measurements.get(IM_PROBABILITY, rank) for gland, rank in ranks])
    truth = np.array([label == IM for label, _ in listed])
    return _of_two(anchors(glands), [IM, NOT_IM], truth, score, call)


def _til(scan: Scan, example: Example) -> Seen:
    classes, around = [names.LYMPHOCYTE, names.OTHER_NUCLEUS], _around(scan, example.labels.area)
    lymphocytes, others = (shapely.get_coordinates(example.labels.regions.get(k)) for k in classes)
    found, lymphocyte = nuclei_in(scan, around)
    counted = found[lymphocyte & inside(example.labels.area, found)]
    matches = match_points(counted, lymphocytes, CELL_RADIUS_UM / scan.slide.mpp)
    xy = np.concatenate([lymphocytes, others])
    score = values_at(scan, around, xy)[:, 1]
    call = score > scan.model.manifest.settings["lymphocyte"]
    return _of_two(xy, classes, np.arange(len(xy)) < len(lymphocytes), score, call, matches)


def _whole(example: Example, classes: list[str], scores: Floats) -> Seen:
    return Seen(
        np.zeros((1, 2)), np.array([*example.labels.counts]), classes, scores[None], scores[None]
    )


def _lesions(scan: Scan, example: Example) -> Seen:
    area, classes = example.labels.area, scan.model.manifest.classes
    if example.material.tile:
        ((_, levels),) = scan.maps([area])
        return _whole(example, classes, levels.mean((1, 2)) / 255)
    xy = grid(area, SQUARE_UM / scan.slide.mpp)
    numbers = _numbered(list(example.labels.regions.values()), xy)
    xy, labels = xy[numbers > 0], np.array([*example.labels.regions])[numbers[numbers > 0] - 1]
    scores = values_at(scan, _around(scan, area), xy)
    return Seen(xy, labels, classes, scores, scores)


def _slides(scan: Scan, example: Example) -> Seen:
    chances = slide_call(slide_maps(scan, find_tissue(scan.slide)))
    return _whole(example, list(chances), np.array(list(chances.values())))


OBSERVERS: dict[Subject, Callable[[Scan, Example], Seen]] = {
    "glands": _glands,
    "metaplasia": _metaplasia,
    "til": _til,
    "lesions": _lesions,
    "slides": _slides,
}
