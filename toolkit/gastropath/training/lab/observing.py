"""What a model says where there are labels, through the code that `analyze` runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from gastropath.findings.field_calls import IM_PROBABILITY, values_at
from gastropath.findings.gland_shapes import find_glands
from gastropath.findings.goblet_calls import assess_glands
from gastropath.findings.lymphocytes import nuclei_in
from gastropath.findings.slide_call import slide_call, slide_maps
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, geometries, inside, points_in
from gastropath.slides.tissue import find_tissue
from gastropath.training.lab.examples import Example, Subject
from gastropath.training.lab.labels import CELL_RADIUS_UM, IM, NOT_GLAND, NOT_IM, SQUARE_UM, joined
from gastropath.training.lab.places import grid
from gastropath.training.metrics import Matches, match_objects, match_points

Floats = NDArray[np.float64]

_GLAND_GRID_UM = 4
_CONTEXT_UM = 100
_NEIGHBOURS_UM = 400
_ROW = "Row"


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
    hulls = shapely.convex_hull(shapely.get_parts(area))
    wider = joined(shapely.buffer(hulls, _CONTEXT_UM / scan.slide.mpp, quad_segs=1))
    return polygons_of(wider.intersection(scan.slide.outline))


def _numbered(shapes: Sequence[BaseGeometry], xy: Floats) -> NDArray[np.int32]:
    owners, points = points_in(np.array(shapes, object), xy)
    numbers = np.zeros(len(xy), np.int32)
    numbers[points] = owners + 1
    return numbers


def _mostly_seen(
    numbers: NDArray[np.int32], shapes: Sequence[BaseGeometry], mpp: float
) -> NDArray[np.int32]:
    """A gland, found or labelled, counts as an object if most of it lies where there are labels."""
    covered = np.bincount(numbers, minlength=len(shapes) + 1)[1:] * (_GLAND_GRID_UM / mpp) ** 2
    counted = np.append(False, covered > [shape.area / 2 for shape in shapes])
    return np.where(counted[numbers], numbers, 0)


def _glands(scan: Scan, example: Example) -> Seen:
    area, around = example.labels.area, _around(scan, example.labels.area)
    xy = grid(area, _GLAND_GRID_UM / scan.slide.mpp)
    shapes, drawn = list(geometries(find_glands(scan, around))), example.labels.shapes[names.GLAND]
    found, labelled = _numbered(shapes, xy), _numbered(drawn, xy)
    mpp = scan.slide.mpp
    matches = match_objects(_mostly_seen(found, shapes, mpp), _mostly_seen(labelled, drawn, mpp))
    score = values_at(scan, around, xy)[:, 0]
    return _of_two(xy, [names.GLAND, NOT_GLAND], labelled > 0, score, found > 0, matches)


def _metaplasia(scan: Scan, example: Example) -> Seen:
    """On the labelled outlines, so that the gland model plays no part.

    The goblet rule heeds a gland's neighbours and may part it, so it is given those, and the parts
    are weighed by area.
    """
    labels = example.labels
    kinds = np.array([label for label, own in labels.shapes.items() for _ in own])
    shapes = [shape for own in labels.shapes.values() for shape in own] + [*labels.unsure]
    glands = [PathObject(shape, measurements={_ROW: n}) for n, shape in enumerate(shapes)]
    xy = anchors(glands)
    tested = np.flatnonzero(inside(labels.area, xy[: len(kinds)]))
    reach = 0 if scan.model.manifest.classifier else _NEIGHBOURS_UM / scan.slide.mpp
    near = np.flatnonzero(KDTree(xy[tested]).query(xy)[0] <= reach)
    parts = assess_glands(scan, [glands[n] for n in near], [])
    rows, areas = [int(part.measurements[_ROW]) for part in parts], shapely.area(geometries(parts))
    sums = np.zeros((len(glands), 3))
    np.add.at(sums, rows, np.reshape([(1, *_call(p)) for p in parts], (-1, 3)) * areas[:, None])
    whole, call, score = sums[tested].T
    return _of_two(xy[tested], [IM, NOT_IM], kinds[tested] == IM, score / whole, call > whole / 2)


def _call(gland: PathObject) -> tuple[float, float]:
    """Whether it is called metaplastic, and its score. The goblet rule's doubt only ranks."""
    call = float(gland.classification == names.GLAND_IM)
    rank = abs(call - gland.measurements[names.DOUBT] / 2)
    return call, gland.measurements.get(IM_PROBABILITY, rank)


def _til(scan: Scan, example: Example) -> Seen:
    classes, around = [names.LYMPHOCYTE, names.OTHER_NUCLEUS], _around(scan, example.labels.area)
    drawn = (shapely.get_coordinates(example.labels.regions.get(k)) for k in classes)
    lymphocytes, others = (xy[inside(example.labels.area, xy)] for xy in drawn)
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
