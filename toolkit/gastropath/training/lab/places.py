"""Where to look within a labelled region."""

from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.slides import Window

T = TypeVar("T")


def grid(region: BaseGeometry, step: float) -> NDArray[np.float64]:
    """Points `step` apart over the box around `region`."""
    if region.is_empty:
        return np.empty((0, 2))
    window = Window.around(region, step)
    return window.to_slide(np.indices((window.width, window.height)).reshape(2, -1).T)


def squares(region: BaseGeometry, side: float, step: float) -> list[BaseGeometry]:
    """Those that touch `region`."""
    xy = grid(region, step)
    boxes = np.asarray(shapely.box(*(xy - side / 2).T, *(xy + side / 2).T))
    shapely.prepare(region)
    return list(boxes[shapely.intersects(region, boxes)])


def some(items: list[T], most: int) -> list[T]:
    return [items[n] for n in np.random.default_rng(0).permutation(len(items))[:most]]
