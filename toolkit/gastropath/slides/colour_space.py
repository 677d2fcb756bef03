"""Telling RGB from YCbCr by the pixels themselves, since files often name the wrong one."""

from collections.abc import Iterable
from typing import cast

import cv2
import numpy as np

from gastropath.slides.slide import Pixels

_BRIGHT = 170
_NO_CHROMA = 128


def is_ycbcr(samples: Iterable[Pixels], stated: bool) -> bool:
    """`stated` holds, unless a sample of the stored values speaks against it and none for it."""
    overruled = False
    for sample in samples:
        seen = _looks_ycbcr(sample.reshape(-1, 3))
        if seen == stated:
            return stated
        overruled |= seen is not None
    return stated != overruled


def _looks_ycbcr(values: Pixels) -> bool | None:
    """Glass is bright in all three of RGB. In YCbCr, only the first value varies much."""
    if not len(values):
        return None
    if (values.min(1) > _BRIGHT).mean() > 0.01:
        return False
    first, second, _ = values.std(0)
    chroma = np.abs(values[:, 1:].mean(0) - _NO_CHROMA).max()
    glass = values[:, 0].mean() > _BRIGHT and chroma < 16 and second < 3
    tissue = first > 8 and chroma < 45 and second < first / 2
    return True if glass or tissue else None


def has_false_colour(samples: list[Pixels]) -> bool:
    """Whether decoded pixels are YCbCr shown as RGB, or the reverse, which makes glass magenta."""
    scanned = [sample[sample.min(2) < 255] for sample in samples]
    values = np.concatenate(scanned)
    magenta = (values[:, ::2].min(1) > 250) & (np.abs(values[:, 1] - float(_NO_CHROMA)) < 16)
    return magenta.sum() > len(values) / 10 or is_ycbcr(scanned, stated=False)


def ycbcr_to_rgb(pixels: Pixels) -> Pixels:
    """Full-range YCbCr, as JPEG defines it."""
    return cast(Pixels, cv2.cvtColor(pixels[..., (0, 2, 1)], cv2.COLOR_YCrCb2RGB))
