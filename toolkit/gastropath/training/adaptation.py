"""Adapting a shipped network to a laboratory's labels, without losing what it knows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch
from shapely.geometry.base import BaseGeometry
from torch import Tensor

from gastropath.errors import GastropathError
from gastropath.models.gpu import find_device
from gastropath.models.model import Model
from gastropath.models.networks import load_network
from gastropath.models.scan import Scan
from gastropath.slides import Pixels, Slide, Window
from gastropath.training.export import export
from gastropath.training.fields import Field, FieldPool
from gastropath.training.lab.examples import Example, Examples, Lesson
from gastropath.training.lab.labels import joined
from gastropath.training.lab.places import box_of, part_in, quotas, squares
from gastropath.training.loop import Recipe, Steady, fit
from gastropath.training.subjects import Subject

STEPS = 240
_RATE = 0.25
"""Of the recipe's learning rate."""
_KEPT = 0.25
"""The starting weights' share in the result."""
_USUAL_RANGE = ((80, 45, 115), (245, 235, 245))
"""The darkest and lightest hundredth of red, green and blue, in ordinary H&E."""
_MOST_PIECES = 300
_CORRECTED = ""


def adapt(subject: Subject, lesson: Lesson) -> None:
    """Train the current model on, gently, and write it to the lesson's folder."""
    start = lesson.current
    if start.manifest.classifier:
        raise GastropathError(f"{start.folder} is a tile classifier. Train anew with --backbone.")
    recipe = replace(
        subject.recipe,
        manifest=lesson.manifest,
        loss=partial(_labelled_only, subject.recipe),
        steps=lesson.steps or STEPS,
        learning_rate=subject.recipe.learning_rate * _RATE,
    )
    network = load_network(start.folder, start.manifest)
    pools = _pools(subject, start, lesson.examples)
    before = [weights.detach().clone() for weights in network.parameters()]
    steady = Steady(network.to(find_device(start.device)))
    fit(recipe, steady, pools, None, lambda step: lesson.progress("Training", step / recipe.steps))
    for weights, old in zip(network.cpu().parameters(), before, strict=True):
        weights.data.lerp_(old, _KEPT)
    export(lesson.manifest, network, recipe.sampler(pools, seed=0), lesson.folder)


def _labelled_only(recipe: Recipe, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Not every recipe's loss heeds the weights."""
    return recipe.loss(torch.where(weights > 0.5, logits, logits.detach()), targets, weights)


def _pools(subject: Subject, start: Model, examples: Examples) -> list[FieldPool]:
    """One for each label and one for corrections, so that neither drowns among the rest."""
    kinds = []
    for example in examples:
        present = [label for label, count in example.labels.counts.items() if count]
        kinds.append(present if example.labels.corrected.is_empty else [*present, _CORRECTED])
    pools: dict[str, list[Field]] = {}
    for example, quota in zip(examples, quotas(kinds, _MOST_PIECES), strict=True):
        found = list(_fields(subject, start, example, quota)) if quota else []
        usual = _in_usual_stain([field.pixels for _, field in found])
        for (label, field), pixels in zip(found, usual, strict=True):
            pools.setdefault(label, []).extend([field, field, replace(field, pixels=pixels)])
    subject.check_taught(pools)
    return [FieldPool(1, fields) for fields in pools.values()]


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
    table = table.clip(0, 255).astype(np.uint8)
    return [table[pixels, np.arange(3)] for pixels in pictures]


def _fields(
    subject: Subject, start: Model, example: Example, quota: Mapping[str, int]
) -> Iterator[tuple[str, Field]]:
    regions = example.labels.regions | {_CORRECTED: example.labels.corrected}
    with example.open() as slide:
        scale = start.manifest.mpp / slide.mpp
        windows = []
        for label, most in quota.items():
            found = _windows(slide, regions[label], scale, subject.recipe.side)
            windows += [(label, window) for window in islice(found, most)]
        shown = joined(box_of(window) for _, window in windows)
        labels = subject.completed(Scan(slide, start), example.labels, shown)
        for label, window in windows:
            field = subject.field(labels, slide.read(window), window)
            if subject.teaches(label, field):
                yield label, field


def _windows(slide: Slide, region: BaseGeometry, scale: float, side: int) -> Iterator[Window]:
    whole = Window(0, 0, int(slide.width / scale), int(slide.height / scale), scale)
    for square in squares(region, side * scale, side * scale):
        part = part_in(region, square)
        if not part.is_empty:
            yield Window.around(part.centroid, scale).padded(side * 3 // 4).clipped(whole)
