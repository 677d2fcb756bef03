"""Metaplasia calls on the held-out gastric slides, on the shipped model's glands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from gastropath.cases.analysis import find_objects
from gastropath.findings.plan import Plan
from gastropath.models.model import Model
from gastropath.objects import PathObject
from gastropath.objects.model import anchors, geometries, inside, points_in
from gastropath.objects.outlines import outlines_of
from gastropath.objects.vocabulary import DOUBT, Role, by_role, is_metaplastic
from gastropath.slides import Slide, Window
from gastropath.slides.files import picture_slide
from gastropath.training import atlas
from gastropath.training.evaluation.stains import Figures, Stain, in_all_stains, restained
from gastropath.training.metrics import Matches

_FRAGMENT = shapely.box(14400, 0, 21000, 6400)
"""Holds all the metaplasia of the reference case."""
_SHARE = "Percent of metaplasia in the metaplastic fragment"
_CLEAN = "Percent of metaplasia in goblet-free stomach"
_WORST_CLEAN = "Percent of metaplasia in its worst fragment"


def analysed(model: Model, slide: Slide) -> list[PathObject]:
    return find_objects(slide, [], Plan.of("metaplasia", [model.folder]))


def share(objects: list[PathObject]) -> float:
    glands = by_role(objects)[Role.GLAND]
    areas = shapely.area(geometries(glands))
    return float(100 * areas[list(map(is_metaplastic, glands))].sum() / max(areas.sum(), 1))


def labelled_calls(objects: list[PathObject], name: str) -> NDArray[np.bool_]:
    """For each labelled gland: whether it is metaplastic, is called so, and is marked doubtful."""
    fields = [field for field in atlas.labelled("gland-calls") if field.slide == name]
    with_goblets, without = (
        np.concatenate([field.points(label) for field in fields])
        for label in ("metaplastic", "gastric")
    )
    xy, glands = np.concatenate([with_goblets, without]), by_role(objects)[Role.GLAND]
    calls = np.zeros((3, len(xy)), bool)
    calls[0, : len(with_goblets)] = True
    for owner, point in zip(*points_in(geometries(glands), xy), strict=True):
        calls[1:, point] = is_metaplastic(glands[owner]), glands[owner].measurements[DOUBT] > 0
    return calls


def _by_fragment(objects: list[PathObject]) -> Iterator[list[PathObject]]:
    """The glands of each fragment, but for those round the metaplasia."""
    glands = by_role(objects)[Role.GLAND]
    xy = anchors(glands)
    for fragment in outlines_of(objects):
        if not fragment.region.intersects(_FRAGMENT.centroid.buffer(2500)):
            yield [glands[index] for index in np.flatnonzero(inside(fragment.region, xy))]


def _in_stain(model: Model, data: Path, shares: list[float], stain: Stain) -> Figures:
    reference, gastritis = (
        analysed(model, restained(atlas.open_atlas(data, name), stain))
        for name in atlas.TEST_SLIDES
    )
    true, called, doubtful = labelled_calls(reference, atlas.TEST_SLIDES[0])
    matches = Matches((true & called).sum(), called.sum(), true.sum())
    clean = [*_by_fragment(reference), *_by_fragment(gastritis)]
    shares.append(share([item for item in reference if _FRAGMENT.covers(item.geometry)]))
    return {
        "F1 by gland": matches.f1,
        "Metaplastic glands found": matches.recall,
        "Wrong calls among doubtful glands": (true != called)[doubtful].mean(),
        "Wrong calls among the others": (true != called)[~doubtful].mean(),
        _CLEAN: share([gland for glands in clean for gland in glands]),
        _WORST_CLEAN: max(map(share, clean)),
    }


def _other_views(model: Model, data: Path) -> Figures:
    """The fragment's share in three turns, and from the 40x level alone."""
    slide, fine = (atlas.open_atlas(data, atlas.TEST_SLIDES[0], at_40x) for at_40x in (False, True))
    pixels = slide.read(Window.around(_FRAGMENT, 1))
    usual, *turned = (
        share(analysed(model, picture_slide(np.ascontiguousarray(np.rot90(pixels, n)), slide.mpp)))
        for n in range(4)
    )
    pixels = fine.read(Window.around(shapely.transform(_FRAGMENT, lambda xy: 2 * xy), 1))
    at_40x = share(analysed(model, picture_slide(pixels, fine.mpp)))
    return {
        "Its largest change when turned": max(abs(other - usual) for other in turned),
        "Its change from 20x to 40x": abs(at_40x - usual),
    }


def figures(model: Model, data: Path) -> Figures:
    shares: list[float] = []
    errors = [_CLEAN, _WORST_CLEAN, "Wrong calls among the others"]
    found = in_all_stains(partial(_in_stain, model, data, shares), errors)
    usual, *shifted = shares
    changes = {"Its largest change in other stains": max(abs(other - usual) for other in shifted)}
    return found | {_SHARE: usual} | changes | _other_views(model, data)
