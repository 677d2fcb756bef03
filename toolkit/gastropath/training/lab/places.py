"""Where to look within a labelled region."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.model import inside
from gastropath.slides import Window


def grid(region: BaseGeometry, step: float) -> NDArray[np.float64]:
    """Points `step` apart within `region`."""
    if region.is_empty:
        return np.empty((0, 2))
    window = Window.around(region, step)
    xy = window.to_slide(np.argwhere(window.mask(region))[:, ::-1])
    return xy[inside(region, xy)]


def squares(region: BaseGeometry, side: float, step: float) -> Iterator[BaseGeometry]:
    """Those that touch `region`, in a random order that is the same at every call."""
    if region.is_empty:
        return
    window = Window.around(region, step)
    xy = window.to_slide(np.indices((window.width, window.height)).reshape(2, -1).T)
    shapely.prepare(region)
    for middle in np.random.default_rng(0).permutation(xy):
        if region.intersects(square := shapely.box(*middle - side / 2, *middle + side / 2)):
            yield square


def part_in(region: BaseGeometry, square: BaseGeometry) -> BaseGeometry:
    """Far quicker than an intersection, where the region is thousands of glands."""
    return shapely.clip_by_rect(region, *square.bounds)


def box_of(window: Window) -> BaseGeometry:
    """The window on its slide, half a pixel wider on each side."""
    corners = np.array([(-1, -1), (window.width, window.height)])
    return shapely.box(*window.to_slide(corners).ravel())


def mask_in(window: Window, region: BaseGeometry) -> NDArray[np.uint8]:
    """1 for the window's pixels in a region that may be far larger."""
    return window.mask(part_in(region, box_of(window)))


def points_shown(window: Window, xy: NDArray[np.float64]) -> NDArray[np.float64]:
    """The slide's points that lie in the window, in its pixels."""
    at = window.from_slide(xy)
    within = (at >= 0) & (at < (window.width, window.height))
    return at[within.all(1)]


def touching(shapes: Sequence[BaseGeometry], region: BaseGeometry) -> NDArray[np.object_]:
    """Those of `shapes` that meet `region`."""
    shapely.prepare(region)
    every = np.array(shapes, object)
    return every[shapely.intersects(region, every)]


def quotas(labels: Sequence[Collection[str]], most: int) -> list[dict[str, int]]:
    """`most` pieces of each label, shared evenly among the slides that have it."""
    shares: list[dict[str, int]] = [{} for _ in labels]
    for label in sorted({label for own in labels for label in own}):
        owners = [n for n, own in enumerate(labels) if label in own]
        for n in np.random.default_rng(0).permutation(owners)[:most]:
            shares[n][label] = max(most // len(owners), 1)
    return shares
