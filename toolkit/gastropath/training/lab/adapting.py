"""Adapting a shipped network to a laboratory's labels, without losing what it knows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import shapely
import torch
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry
from torch import Tensor

from gastropath.errors import GastropathError
from gastropath.findings.peaks import peaks
from gastropath.models.manifest import Manifest
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.objects import vocabulary as names
from gastropath.objects.model import multipoint, points_in
from gastropath.progress import Progress
from gastropath.slides import Pixels, Slide, Window
from gastropath.training.export import export
from gastropath.training.fields import Field, Pool, spots
from gastropath.training.lab.examples import Example
from gastropath.training.lab.labels import IM, NOT_IM, Labels, joined
from gastropath.training.lab.lesion_classes import allowed
from gastropath.training.lab.loading import Steady, network_of, recipe_of
from gastropath.training.lab.places import part_in, quotas, squares
from gastropath.training.lab.splitting import Examples
from gastropath.training.loop import Recipe, fit
from gastropath.training.recipes import glands, lesions, metaplasia, til

STEPS = 240
_RATE = 0.25
"""Of the recipe's learning rate."""
_KEPT = 0.25
"""The starting weights' share in the result."""
_USUAL_RANGE = ((80, 45, 115), (245, 235, 245))
"""The darkest and lightest hundredth of red, green and blue, in ordinary H&E."""
_MOST_PIECES = 300
_CORRECTED = ""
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
    kinds = [
        [*+Counter(e.labels.counts), *[_CORRECTED] * (not e.labels.corrected.is_empty)]
        for e in examples
    ]
    for example, quota in zip(examples, quotas(kinds, _MOST_PIECES), strict=True):
        found = _fields(start, example, quota, side) if quota else []
        found = [(k, f) for k, f in found if f.weight.any() and (k != IM or f.targets.any())]
        usual = _in_usual_stain([field.pixels for _, field in found])
        for (label, field), pixels in zip(found, usual, strict=True):
            pools.setdefault(label, []).extend([field, field, replace(field, pixels=pixels)])
    if start.manifest.task == "metaplasia" and IM not in pools:
        raise GastropathError(
            "The model sees no goblet cell in the metaplastic glands, so it would learn only to "
            "find none. Mark some as points of class Goblet cell, or add --backbone."
        )
    return [Pool(1, fields) for fields in pools.values()]


def _in_usual_stain(pictures: list[Pixels]) -> list[Pixels]:
    """One slide's pictures, with each colour's density stretched to that of an ordinary slide.

    A network that saw only pale slides would take every well stained nucleus for a lymphocyte.
    """
    if not pictures:
        return []
    colours = np.concatenate([pixels[::4, ::4].reshape(-1, 3) for pixels in pictures])
    dark, light = np.log1p(np.percentile(colours, (1, 99), axis=0))
    usual_dark, usual_light = np.log1p(_USUAL_RANGE)
    gain = (usual_light - usual_dark) / np.maximum(light - dark, 0.1)
    table = np.expm1(usual_light + (np.log1p(np.arange(256))[:, None] - light) * gain)
    return [table.clip(0, 255).astype(np.uint8)[pixels, np.arange(3)] for pixels in pictures]


def _fields(
    start: Model, example: Example, quota: Mapping[str, int], side: int
) -> list[tuple[str, Field]]:
    labels, task = example.labels, start.manifest.task
    regions = labels.regions | {_CORRECTED: labels.corrected}
    with example.material.source.open() as slide:
        scale = start.manifest.mpp / slide.mpp
        windows = [
            (label, window)
            for label, most in quota.items()
            for window in islice(_windows(slide, regions[label], scale, side), most)
        ]
        if task == "metaplasia":
            labels = _with_goblets(Scan(slide, start), labels, joined(_box(w) for _, w in windows))
        return [(label, _PAINTERS[task](labels, slide.read(w), w)) for label, w in windows]


def _windows(slide: Slide, region: BaseGeometry, scale: float, side: int) -> Iterator[Window]:
    whole = Window(0, 0, int(slide.width / scale), int(slide.height / scale), scale)
    for square in squares(region, side * scale, side * scale):
        if not (part := part_in(region, square)).is_empty:
            yield Window.around(part.centroid, scale).padded(side * 3 // 4).clipped(whole)


def _box(window: Window) -> BaseGeometry:
    corners = np.array([(-1, -1), (window.width, window.height)])
    return shapely.box(*window.to_slide(corners).ravel())


def _mask(region: BaseGeometry, window: Window) -> NDArray[np.uint8]:
    return window.mask(part_in(region, _box(window)))


def _touching(shapes: Sequence[BaseGeometry], region: BaseGeometry) -> NDArray[np.object_]:
    shapely.prepare(region)
    return np.array(shapes, object)[shapely.intersects(region, np.array(shapes, object))]


def _with_goblets(scan: Scan, labels: Labels, shown: BaseGeometry) -> Labels:
    """A metaplastic gland has goblet cells: those drawn in it, or else the model's best guesses.

    The rest of such a gland stays unlabelled.
    """
    shapes, found = _touching(labels.shapes[IM], shown), [labels.goblets]
    shapes = np.delete(shapes, points_in(shapes, labels.goblets)[0])
    xy, heat = scan.points(joined(shapes), lambda maps: peaks(maps[0], _FAINT_GOBLET, reach=2))
    owners, points = points_in(shapes, xy)
    for own in (points[owners == gland] for gland in np.unique(owners)):
        sure = np.count_nonzero(heat[own, 0] > scan.model.manifest.settings["goblet"])
        found.append(xy[own[np.argsort(-heat[own, 0])[: max(sure, 2)]]])
    goblets = np.concatenate(found)
    cells = multipoint(goblets).buffer(_GOBLET_RADIUS_UM / scan.slide.mpp)
    area = joined([cells, *_touching(labels.shapes[NOT_IM], shown)])
    return replace(labels, area=area, goblets=goblets)


def _weight(labels: Labels, window: Window) -> NDArray[np.uint8]:
    return _mask(labels.area, window) * np.uint8(255)


def _glands(labels: Labels, pixels: Pixels, window: Window) -> Field:
    near = _touching(labels.shapes[names.GLAND], _box(window))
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
        pixels, [(_mask(region, window), allowed(k, lesions.CLASSES)) for k, region in regions]
    )


_PAINTERS: dict[str, Callable[[Labels, Pixels, Window], Field]] = {
    "glands": _glands,
    "metaplasia": _goblets,
    "til": _nuclei,
    "lesions": _lesions,
}
