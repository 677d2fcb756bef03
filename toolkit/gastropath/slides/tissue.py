"""Finding H&E tissue on the glass."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.slides.slide import Pixels, Slide

_MPP = 8.0
_LEAST_COLOUR = 0.025
"""Optical density by which even pale H&E absorbs green more than red or blue. Dust does not."""
_LEAST_TEXTURE = 0.012
"""Fine detail in tissue, relative to its density. Ink is smoother."""
_SMALLEST_PIECE_UM2 = 8_000
_LARGEST_LUMEN_UM2 = 60_000
_MARGIN_UM = 10


def find_tissue(slide: Slide) -> BaseGeometry:
    """The outline of all tissue, with lumina and tears filled, in QuPath's coordinates."""
    window = slide.whole(_MPP)
    mask = _morph(_stained(slide.read(window)), cv2.MORPH_OPEN, 3)
    mask = _without_small(_morph(mask, cv2.MORPH_CLOSE, 7), _SMALLEST_PIECE_UM2)
    if mask.any():
        mask = 1 - _without_small(1 - mask, _LARGEST_LUMEN_UM2)
    margin = _MARGIN_UM / slide.mpp
    pieces = [piece.buffer(margin, join_style="bevel") for piece in window.outlines(mask)]
    return shapely.union_all(pieces).intersection(slide.outline)


def _stained(pixels: Pixels) -> NDArray[np.uint8]:
    sample = pixels[::4, ::4].reshape(-1, 3)
    scanned = sample[sample.min(1) < 255]  # areas that the scanner skipped are pure white
    glass = (
        np.percentile(scanned, 98, axis=0) if len(scanned) > len(sample) / 2 else np.full(3, 255)
    )
    glass = glass if glass.min() > 200 and np.ptp(glass) < 25 else np.full(3, 245)
    red, green, blue = (
        cv2.LUT(channel, np.log(white / np.arange(1, 257)).clip(0).astype(np.float32))
        for channel, white in zip(cv2.split(pixels), glass, strict=True)
    )
    detail = cv2.medianBlur(cv2.absdiff(green, cv2.medianBlur(green, 3)), 5)
    textured = cv2.blur((detail > _LEAST_TEXTURE * green).astype(np.float32), (5, 5)) > 0.1
    red, green, blue = (cv2.blur(channel, (3, 3)) for channel in (red, green, blue))
    coloured = green - np.minimum(red, blue) > _LEAST_COLOUR + 0.08 * green
    blue_or_green_ink = green < 0.88 * red
    red_ink = (green > 0.5) & (red < 0.2 * green) & (blue > 0.8 * green)
    smooth = _morph((~textured & (green > 0.18)).astype(np.uint8), cv2.MORPH_OPEN, 5)
    other_ink = _morph(smooth, cv2.MORPH_DILATE, 21) > 0
    return np.asarray(coloured & textured & ~(blue_or_green_ink | red_ink | other_ink), np.uint8)


def _morph(mask: NDArray[np.uint8], operation: int, size: int) -> NDArray[np.uint8]:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))
    return np.asarray(cv2.morphologyEx(mask, operation, disc), np.uint8)


def _without_small(mask: NDArray[np.uint8], smallest_um2: float) -> NDArray[np.uint8]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    large = stats[:, cv2.CC_STAT_AREA] * _MPP**2 >= smallest_um2
    return np.asarray(mask & large[np.asarray(labels, np.int32)], np.uint8)
