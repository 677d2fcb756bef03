"""Telling stained pixels from glass in a part of a slide."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gastropath.slides.slide import Pixels

_GREEN_TO_RED = 0.96
_GREEN_TO_BLUE = 0.98
"""H&E passes less green than red or blue. Glass does not, even if it is grey or has a cast."""


def stained(pixels: Pixels) -> NDArray[np.uint8]:
    """1 for each pixel with the colour of H&E. Unlike `find_tissue`, it closes no gaps."""
    red, green, blue = cv2.split(pixels)
    coloured = (green < _GREEN_TO_RED * red) & (green < _GREEN_TO_BLUE * blue)
    return coloured.astype(np.uint8)
