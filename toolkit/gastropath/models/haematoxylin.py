"""How dark a slide's nuclei are, and the same picture with more haematoxylin."""

from typing import cast

import cv2
import numpy as np

from gastropath.models.glass import USUAL_GLASS
from gastropath.slides import Pixels

FAINTEST = 0.2
"""The least `nuclear_density` that can be made good. The atlas's slides have 0.7 to 2."""

_DYES = np.array([[0.651, 0.701, 0.29], [0.216, 0.801, 0.558], [0.316, -0.598, 0.737]])
"""QuPath's optical densities of haematoxylin, eosin and the remainder."""
_UNMIXING = np.linalg.inv(_DYES)[:, 0]
_DENSITY = np.log(USUAL_GLASS / np.arange(256).clip(1)).astype(np.float32)
_STAINED = 220
_SMOOTHING_PX = 1.0
"""Magnified JPEG noise would make the solid nucleus of a lymphocyte look granular."""


def nuclear_density(pixels: Pixels) -> float:
    """The haematoxylin in the darkest half percent of the stained pixels, or 0 without any."""
    sample = pixels[::2, ::2]
    stained = sample[sample[..., 1] < _STAINED]
    if not len(stained):
        return 0
    return max(float(np.percentile(_DENSITY[stained] @ _UNMIXING, 99.5)), 0)


def strengthened(pixels: Pixels, factor: float) -> Pixels:
    """With `factor` times the haematoxylin, and the same eosin."""
    density = cv2.LUT(pixels, _DENSITY)
    present = cv2.transform(density, _UNMIXING[None]).clip(0)
    added = cv2.GaussianBlur(present, (0, 0), _SMOOTHING_PX)
    density = density + cv2.transform(added, (factor - 1) * _DYES[0, :, None])
    return cast(Pixels, cv2.convertScaleAbs(cv2.exp(-density), alpha=USUAL_GLASS))
