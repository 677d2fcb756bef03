"""A slide at low power, as optical densities against its own glass, and masks of it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from gastropath.slides.slide import GLASS, Pixels

Mask = NDArray[np.bool_]
Density = NDArray[np.float32]

OVERVIEW_MPP = 8.0
_LEAST_TEXTURE = 0.012
"""Fine detail in tissue, relative to its density. Ink is smoother."""
_NOISY_DENSITY = 0.9
_NOISE_LEVELS = 1.5
"""In what is denser than that, a step or so of brightness is the camera's noise, and no detail."""
_USUAL_GLASS = 245
_DIMMEST_GLASS = 110
_STRONGEST_TINT = 0.3
"""How much darker than its brightest channel the darkest channel of glass may be."""


@dataclass(frozen=True)
class Overview:
    """Smoothed densities of three channels at `OVERVIEW_MPP`, and where there is fine detail."""

    red: Density
    green: Density
    blue: Density
    textured: Mask

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        """The overview of a picture that is at `OVERVIEW_MPP`."""
        brightness = np.arange(1, 257)
        tables = [np.log(white / brightness).clip(0).astype(np.float32) for white in _glass(pixels)]
        channels = cv2.split(pixels)
        red, green, blue = map(cv2.LUT, channels, tables)
        noise = (tables[1] > _NOISY_DENSITY) * _NOISE_LEVELS / brightness
        least = np.maximum(_LEAST_TEXTURE * tables[1], noise.astype(np.float32))
        detail = cv2.medianBlur(cv2.absdiff(green, cv2.medianBlur(green, 3)), 5)
        detailed = detail > cv2.LUT(channels[1], least)
        textured = blurred(detailed, 5) > 0.1
        return cls(blurred(red, 3), blurred(green, 3), blurred(blue, 3), textured)

    def part(self, box: tuple[slice, slice]) -> "Overview":
        """The rows and columns in `box`."""
        return Overview(self.red[box], self.green[box], self.blue[box], self.textured[box])


def _glass(pixels: Pixels) -> NDArray[np.float64]:
    """The colour of bare glass. It may be dim or tinted, if even stretches of it are in view."""
    sample = np.ascontiguousarray(pixels[::4, ::4])
    skipped = cv2.inRange(sample, np.full(3, GLASS), np.full(3, GLASS)) > 0  # by the scanner
    white = np.full(3, float(GLASS))
    if skipped.all():
        return white
    brightest: NDArray[np.float64] = np.percentile(sample[~skipped], 98, axis=0)
    alike = cv2.inRange(sample, 0.94 * brightest, 1.03 * brightest) > 0
    even = opened(alike, 5).sum() > 0.02 * (~skipped).sum()
    lit = even and brightest.min() > _DIMMEST_GLASS
    neutral = np.ptp(brightest) < 25
    if skipped.mean() >= 0.5:
        return brightest if lit and neutral else white
    if neutral and brightest.min() > 200:
        return brightest
    if lit and np.ptp(brightest) < _STRONGEST_TINT * brightest.max():
        return brightest
    return np.full(3, float(_USUAL_GLASS))


def blurred(values: NDArray[np.generic], size: int) -> Density:
    """The mean of `size` by `size` pixels."""
    return np.asarray(cv2.blur(np.asarray(values, np.float32), (size, size)), np.float32)


def opened(mask: Mask, size: int) -> Mask:
    """Without what is narrower than `size` pixels."""
    return _morph(mask, cv2.MORPH_OPEN, size)


def closed(mask: Mask, size: int) -> Mask:
    """With gaps narrower than `size` pixels filled."""
    return _morph(mask, cv2.MORPH_CLOSE, size)


def grown(mask: Mask, radius: int) -> Mask:
    """With all that lies within `radius` pixels."""
    return _morph(mask, cv2.MORPH_DILATE, 2 * radius + 1)


def _morph(mask: Mask, operation: int, size: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), operation, disc)).view(np.bool_)


def without_small(mask: Mask, smallest_um2: float) -> Mask:
    """Without the connected parts whose area is under `smallest_um2`."""
    if not mask.any():
        return mask
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    large = stats[:, cv2.CC_STAT_AREA] * OVERVIEW_MPP**2 >= smallest_um2
    return np.asarray(mask & large[np.asarray(labels, np.int32)])
