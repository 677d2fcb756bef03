"""Labelled fields, and random batches drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from gastropath.slides import Pixels
from gastropath.training import augment

_EXTREME_STAINS = 0.2
"""The share of crops in which a stain may be a third, or twice, as strong."""


@dataclass(frozen=True)
class Field:
    """Pixels at the model's scale, with a layer of `targets` for each class.

    `weight` says how much each pixel counts: 0 where it is unlabelled. All run from 0 to 255.
    """

    pixels: Pixels
    targets: NDArray[np.uint8]
    weight: NDArray[np.uint8]


def everywhere(pixels: Pixels) -> NDArray[np.uint8]:
    """The weight of a field whose labels are complete."""
    return np.full(pixels.shape[:2], 255, np.uint8)


@dataclass(frozen=True)
class Pool:
    """Fields of one kind, and their share of the training crops."""

    share: float
    fields: Sequence[Field]


def spots(shape: tuple[int, ...], points: NDArray[np.float64], sigma: float) -> NDArray[np.uint8]:
    """A bell of height 255 at each point."""
    layer = np.zeros(shape[:2], np.float32)
    reach = int(3 * sigma) + 1
    for x, y in points:
        rows, columns = (
            np.arange(max(int(at) - reach, 0), min(int(at) + reach + 2, side))
            for at, side in zip((y, x), shape, strict=False)
        )
        bell = np.exp(-((rows[:, None] - y) ** 2 + (columns - x) ** 2) / (2 * sigma**2))
        area = np.ix_(rows, columns)
        layer[area] = np.maximum(layer[area], bell)
    return np.rint(layer * 255).astype(np.uint8)


def as_input(pictures: Sequence[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 255


@dataclass(frozen=True)
class Sampler:
    pools: Sequence[Pool]
    side: int
    zoom: float
    rng: Generator
    stain: float = 1.0
    bend: float = 0.0

    def crop(self) -> Field:
        shares = np.array([pool.share for pool in self.pools])
        pool = self.pools[self.rng.choice(len(shares), p=shares / shares.sum())]
        field = pool.fields[int(self.rng.integers(len(pool.fields)))]
        size = np.array(field.pixels.shape[1::-1])
        inset = np.minimum(size / 2, self.side * 0.4)
        pose = augment.random_pose(
            self.rng.uniform(inset, size - inset), self.side, self.zoom, self.rng
        )
        places = augment.sources(pose, self.side, self.bend, self.rng)
        layers = (field.pixels, field.targets, field.weight)
        crop = Field(*(augment.warp(layer, places) for layer in layers))
        pixels, strength = crop.pixels, min(self.rng.uniform(0.2, 1.6), 1.2)
        if self.rng.random() < _EXTREME_STAINS:
            pixels = augment.dosed(pixels, *np.exp(self.rng.uniform(-1.2, 0.8, 2) * self.stain))
            strength /= 2
        pixels = augment.restain(pixels, self.rng, self.stain * strength)
        return Field(augment.rescan(pixels, self.rng), crop.targets, crop.weight)

    def batch(self, size: int, stride: int) -> tuple[Tensor, Tensor, Tensor]:
        """Input, and targets and weights at the network's output resolution."""
        crops = [self.crop() for _ in range(size)]
        side = self.side // stride

        def pooled(layers: NDArray[np.uint8]) -> NDArray[np.uint8]:
            small = cv2.resize(layers, (side, side), interpolation=cv2.INTER_AREA)
            return small.reshape(side, side, -1).astype(np.uint8)

        return (
            as_input([crop.pixels for crop in crops]),
            as_input([pooled(crop.targets) for crop in crops]),
            as_input([pooled(crop.weight) for crop in crops]),
        )
