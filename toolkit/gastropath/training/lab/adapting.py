"""Adapting a shipped network to a laboratory's labels, without losing what it knows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely
import torch
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry
from torch import Tensor

from gastropath.analysis.peaks import peaks
from gastropath.errors import GastropathError
from gastropath.models.manifest import Manifest
from gastropath.models.runtime import Model
from gastropath.models.tiling import Scan
from gastropath.objects import vocabulary as names
from gastropath.objects.model import multipoint, points_in
from gastropath.progress import Progress
from gastropath.slides import Pixels, Slide, Window
from gastropath.training.export import export
from gastropath.training.fields import Field, Pool, spots
from gastropath.training.lab.labels import IM, NOT_IM, Labels, joined
from gastropath.training.lab.lesion_classes import allowed
from gastropath.training.lab.loading import Steady, network_of, recipe_of
from gastropath.training.lab.places import some, squares
from gastropath.training.lab.splitting import Examples
from gastropath.training.loop import Recipe, fit
from gastropath.training.recipes import glands, lesions, metaplasia, til

STEPS = 240
_RATE = 0.25
"""Of the recipe's learning rate."""
_KEPT = 0.25
"""The starting weights' share in the result."""
_MOST_PIECES = 300
_GOBLET_RADIUS_UM = 6
_FAINT_GOBLET = 0.05


def adapt(
    start: Model,
    manifest: Manifest,
    examples: Examples,
    steps: int | None,
    device: torch.device,
    folder: Path,
    progress: Progress,
) -> None:
    if start.manifest.classifier:
        raise GastropathError(f"{start.folder} is a tile classifier. Train anew with --backbone.")
    network, shipped = network_of(start.folder, start.manifest), recipe_of(manifest.task)
    recipe = replace(
        shipped,
        manifest=manifest,
        loss=partial(_labelled_only, shipped),
        steps=steps or STEPS,
        learning_rate=shipped.learning_rate * _RATE,
    )
    pools = _pools(start, examples, recipe.side)
    before = [weights.detach().clone() for weights in network.parameters()]
    watch = partial(_report, progress, recipe.steps)
    fit(recipe, Steady(network.to(device)), pools, None, watch)
    for weights, old in zip(network.cpu().parameters(), before, strict=True):
        weights.data.lerp_(old, _KEPT)
    export(recipe, network, recipe.sampler(pools, seed=0), folder)


def _report(progress: Progress, steps: int, step: int) -> None:
    progress("Training", step / steps)


def _labelled_only(recipe: Recipe, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Not every recipe's loss heeds the weights."""
    return recipe.loss(torch.where(weights > 0.5, logits, logits.detach()), targets, weights)


def _pools(start: Model, examples: Examples, side: int) -> list[Pool]:
    """One for each label and one for corrections, so that neither drowns among the rest."""
    pools: dict[str, list[Field]] = {}
    most = max(_MOST_PIECES // len(examples), 1)
    for example in examples:
        with example.material.source.open() as slide:
            labels, scale = example.labels, start.manifest.mpp / slide.mpp
            if start.manifest.task == "metaplasia":
                labels = _with_goblets(Scan(slide, start), labels)
            paint = partial(_PAINTERS[start.manifest.task], labels)
            for label, region in (*labels.regions.items(), ("", labels.corrected)):
                for window in some(list(_windows(slide, region, scale, side)), most):
                    if (field := paint(slide.read(window), window)).weight.any():
                        pools.setdefault(label, []).append(field)
    if start.manifest.task == "metaplasia" and IM not in pools:
        raise GastropathError(
            "The model sees no goblet cell in the metaplastic glands, so it would learn only to "
            "find none. Mark some as points of class Goblet cell, or add --backbone."
        )
    return [Pool(1, fields) for fields in pools.values()]


def _windows(slide: Slide, region: BaseGeometry, scale: float, side: int) -> Iterator[Window]:
    whole = Window(0, 0, int(slide.width / scale), int(slide.height / scale), scale)
    for square in squares(region, side * scale, side * scale):
        if not (part := square.intersection(region)).is_empty:
            yield Window.around(part.centroid, scale).padded(side * 3 // 4).clipped(whole)


def _with_goblets(scan: Scan, labels: Labels) -> Labels:
    """A metaplastic gland has goblet cells: those drawn in it, or else the model's best guesses.

    The rest of such a gland stays unlabelled.
    """
    shapes, found = np.array(labels.shapes[IM], object), [labels.goblets]
    shapes = np.delete(shapes, points_in(shapes, labels.goblets)[0])
    xy, heat = scan.points(joined(shapes), lambda maps: peaks(maps[0], _FAINT_GOBLET, reach=2))
    owners, points = points_in(shapes, xy)
    for own in (points[owners == gland] for gland in np.unique(owners)):
        sure = np.count_nonzero(heat[own, 0] > scan.model.manifest.settings["goblet"])
        found.append(xy[own[np.argsort(-heat[own, 0])[: max(sure, 2)]]])
    goblets = np.concatenate(found)
    cells = multipoint(goblets).buffer(_GOBLET_RADIUS_UM / scan.slide.mpp)
    area = joined([cells, *labels.shapes[NOT_IM]])
    return replace(labels, area=area, goblets=goblets, shapes={**labels.shapes, IM: [cells]})


def _weight(labels: Labels, window: Window) -> NDArray[np.uint8]:
    return window.mask(labels.area) * np.uint8(255)


def _glands(labels: Labels, pixels: Pixels, window: Window) -> Field:
    corners = window.to_slide(np.array([(0, 0), (window.width, window.height)]))
    shapes = np.array(labels.shapes[names.GLAND], object)
    near = shapes[shapely.intersects(shapes, shapely.box(*corners.ravel()))]
    return glands.gland_field(pixels, map(window.mask, near), _weight(labels, window))


def _inside(window: Window, xy: NDArray[np.float64]) -> NDArray[np.float64]:
    at = window.from_slide(xy)
    return at[((at >= 0) & (at < (window.width, window.height))).all(1)]


def _goblets(labels: Labels, pixels: Pixels, window: Window) -> Field:
    return metaplasia.goblet_field(pixels, _inside(window, labels.goblets), _weight(labels, window))


def _nuclei(labels: Labels, pixels: Pixels, window: Window) -> Field:
    kinds = (list(labels.regions.values()), labels.regions.get(names.LYMPHOCYTE))
    points = (_inside(window, shapely.get_coordinates(kind)) for kind in kinds)
    layers = [spots(pixels.shape, at, til.SPOT_SIGMA) for at in points]
    return Field(pixels, np.dstack(layers), _weight(labels, window))


def _lesions(labels: Labels, pixels: Pixels, window: Window) -> Field:
    regions = labels.regions.items()
    return lesions.lesion_field(
        pixels, [(window.mask(region), allowed(k, lesions.CLASSES)) for k, region in regions]
    )


_PAINTERS: dict[str, Callable[[Labels, Pixels, Window], Field]] = {
    "glands": _glands,
    "metaplasia": _goblets,
    "til": _nuclei,
    "lesions": _lesions,
}
