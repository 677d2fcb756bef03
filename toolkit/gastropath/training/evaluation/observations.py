"""Running a model where there are labels, through the code that `analyze` runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.cases.job import Source
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import points_in
from gastropath.training.evaluation.counts import Floats
from gastropath.training.evaluation.matches import MatchCounts, Numbers
from gastropath.training.evaluation.stains import Stain, restained

Labelled = TypeVar("Labelled", bound=Source)
"""A laboratory's example, a public picture or a field of the atlas."""

_CONTEXT_UM = 100


@dataclass(frozen=True)
class Observation:
    """A row for each place that has a label: a point of a grid, a gland, a cell or a picture."""

    xy: Floats
    labels: NDArray[np.str_]
    classes: list[str]
    scores: Floats
    calls: Floats
    """The class with the highest of these is the model's call."""
    objects: MatchCounts = field(default_factory=MatchCounts)


def scans(
    model: Model, labelled: Iterable[Labelled], stain: Stain = None
) -> Iterator[tuple[Scan, Labelled]]:
    """The model on each one's slide, which is open until the next is asked for."""
    for source in labelled:
        with source.open() as slide:
            yield Scan(restained(slide, stain), model), source


def of_two_classes(
    xy: Floats, classes: list[str], truth: NDArray[np.bool_], score: Floats, call: NDArray[np.bool_]
) -> Observation:
    """`truth`, `score` and `call` are of the first class."""
    scores = np.column_stack([score, 1 - score])
    calls = np.column_stack([call, ~call]).astype(float)
    return Observation(xy, np.where(truth, *classes), classes, scores, calls)


def of_whole_picture(label: str, classes: list[str], scores: Floats) -> Observation:
    """One row, for a tile or a slide."""
    return Observation(np.zeros((1, 2)), np.array([label]), classes, scores[None], scores[None])


def with_context(scan: Scan, area: BaseGeometry) -> BaseGeometry:
    """What a model must see to judge `area`."""
    hulls = shapely.convex_hull(shapely.get_parts(area))
    wider = shapely.union_all(shapely.buffer(hulls, _CONTEXT_UM / scan.slide.mpp, quad_segs=1))
    return polygons_of(wider.intersection(scan.slide.outline))


def numbered(shapes: Sequence[BaseGeometry], xy: Floats) -> Numbers:
    """For each point the shape that holds it, counted from 1."""
    owners, points = points_in(np.array(shapes, object), xy)
    numbers = np.zeros(len(xy), np.int32)
    numbers[points] = owners + 1
    return numbers
