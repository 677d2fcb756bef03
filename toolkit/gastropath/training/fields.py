"""Labelled fields, and random batches drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from gastropath.models.networks import as_input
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
class FieldPool:
    """Fields of one kind, and their share of the training crops."""

    share: float
    fields: Sequence[Field]


def spots(shape: tuple[int, ...], points: NDArray[np.float64], sigma: float) -> NDArray[np.uint8]:
    """A bell of height 255 at each point."""
    layer = np.zeros(shape[:2], np.float32)
    reach = int(3 * sigma) + 1
    for x, y in points:
        rows = np.arange(max(int(y) - reach, 0), min(int(y) + reach + 2, shape[0]))
        columns = np.arange(max(int(x) - reach, 0), min(int(x) + reach + 2, shape[1]))
        bell = np.exp(-((rows[:, None] - y) ** 2 + (columns - x) ** 2) / (2 * sigma**2))
        area = np.ix_(rows, columns)
        layer[area] = np.maximum(layer[area], bell)
    return np.rint(layer * 255).astype(np.uint8)


@dataclass(frozen=True)
class Sampler:
    """Draws crops of `side` pixels from the pools, in a random pose, stain and scanner."""

    pools: Sequence[FieldPool]
    side: int
    zoom: float
    rng: Generator
    stain: float = 1.0
    bend: float = 0.0

    def _crop(self) -> Field:
        shares = np.array([pool.share for pool in self.pools])
        pool = self.pools[self.rng.choice(len(shares), p=shares / shares.sum())]
        field = pool.fields[int(self.rng.integers(len(pool.fields)))]
        size = np.array(field.pixels.shape[1::-1])
        inset = np.minimum(size / 2, self.side * 0.4)
        centre = self.rng.uniform(inset, size - inset)
        pose = augment.random_pose(centre, self.side, self.zoom, self.rng)
        places = augment.sources(pose, self.side, self.bend, self.rng)
        pixels = augment.warp(field.pixels, places)
        strength = min(self.rng.uniform(0.2, 1.6), 1.2)
        if self.rng.random() < _EXTREME_STAINS:
            pixels = augment.dosed(pixels, *np.exp(self.rng.uniform(-1.2, 0.8, 2) * self.stain))
            strength /= 2
        pixels = augment.restain(pixels, self.rng, self.stain * strength)
        pixels = augment.rescan(pixels, self.rng)
        targets = augment.warp(field.targets, places)
        return Field(pixels, targets, augment.warp(field.weight, places))

    def batch(self, size: int, stride: int) -> tuple[Tensor, Tensor, Tensor]:
        """Input, and targets and weights at the network's output resolution."""
        crops = [self._crop() for _ in range(size)]
        side = self.side // stride

        def pooled(layers: NDArray[np.uint8]) -> NDArray[np.uint8]:
            small = cv2.resize(layers, (side, side), interpolation=cv2.INTER_AREA)
            return small.reshape(side, side, -1).astype(np.uint8)

        return (
            as_input([crop.pixels for crop in crops]),
            as_input([pooled(crop.targets) for crop in crops]),
            as_input([pooled(crop.weight) for crop in crops]),
        )
