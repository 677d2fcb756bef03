"""A map from a network that judges one field at a time."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from gastropath.slides import Pixels


def slide_over(
    predict: Callable[[Pixels], NDArray[np.float32]], field: int, stride: int, pixels: Pixels
) -> NDArray[np.float32]:
    """The fewest fields that cover the picture, spread evenly. Overlaps are averaged."""
    rows, columns = (side // stride for side in pixels.shape[:2])
    short = [(0, max(field - side, 0)) for side in pixels.shape[:2]]
    pixels, span = np.pad(pixels, [*short, (0, 0)], "symmetric"), field // stride
    starts = (
        np.linspace(0, max(side - span, 0), -(-side // span)).round().astype(int)
        for side in (rows, columns)
    )
    places = list(product(*starts))
    calls = [predict(pixels[y * stride :, x * stride :][:field, :field]) for y, x in places]
    total = np.zeros((len(calls[0]), rows, columns), np.float32)
    for (y, x), call in zip(places, calls, strict=True):
        total[:, y : y + span, x : x + span] += call
    return np.asarray(total / total.sum(0), np.float32)
