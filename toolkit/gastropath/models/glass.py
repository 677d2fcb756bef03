"""A slide's white balance and exposure, judged by the colour of its own bare glass."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gastropath.slides import Pixels

Colour = NDArray[np.float64]

USUAL_GLASS = 243
_FAMILIAR_GLASS = (237, 251)
"""The brightness of glass on the training slides. Grey glass in this range is left as it is."""
_FAMILIAR_TINT = 5
"""Between its channels. Training varies the lamp by more."""
_WHITE = 254
_MOST_RIPPLE = 3
_LEAST_SHARE = 0.02
_DIMMEST = 110
_STRONGEST_TINT = 0.3


def glass_gains(overview: Pixels) -> Colour:
    """The factor for each channel that gives the usual glass, or 1 if no glass is in view."""
    glass = _glass_colour(overview)
    if glass is None:
        return np.ones(3)
    darkest, brightest = _FAMILIAR_GLASS
    familiar = darkest <= glass.mean() <= brightest and np.ptp(glass) <= _FAMILIAR_TINT
    return np.ones(3) if familiar else USUAL_GLASS / glass


def _glass_colour(overview: Pixels) -> Colour | None:
    """The colour of the even stretches among the brightest parts.

    Pure white counts only where there is no other glass, since scanners fill in with it.
    """
    ripple = cv2.morphologyEx(overview[..., 1], cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    even = ripple[::2, ::2] <= _MOST_RIPPLE
    sample = overview[::2, ::2]
    scanned = sample.min(2) < _WHITE
    if not scanned.any():
        return None
    green = sample[..., 1]
    bright = green > 0.94 * np.percentile(green[scanned], 95)
    for bare in (even & bright & scanned, even & ~scanned):
        if bare.sum() > _LEAST_SHARE * scanned.sum():
            colour: Colour = np.median(sample[bare], axis=0)
            if colour.min() > max(_DIMMEST, (1 - _STRONGEST_TINT) * colour.max()):
                return colour
    return None
