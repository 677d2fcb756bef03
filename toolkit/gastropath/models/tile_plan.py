"""Cutting a region into few tiles that hold little glass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.slides import Window

CELL = 32
"""Tiles start on multiples of the networks' largest stride, so each sees the same pixel grid."""
_SAMPLES = 4
_READ_TWICE_PX = 90
"""A cut costs at least so many of the slide's pixels: the file's tiles on it are decoded twice."""

Cells = NDArray[np.bool_]


@dataclass(frozen=True)
class Tile:
    core: Window
    """The part that this tile answers for. No two overlap."""
    shown: Window
    """The core, with a margin on the sides where the region goes on."""


def plan_tiles(region: BaseGeometry, downsample: float, margin: int, side: int) -> list[Tile]:
    """Tiles of up to `side` squared pixels that cover `region`, the largest first."""
    if region.is_empty:
        return []
    grid = Window.around(region, downsample, CELL).coarser(CELL)
    cells = grid.cover(region, _SAMPLES) > 0

    def in_pixels(box: Window) -> Window:
        return Window(box.x * CELL, box.y * CELL, box.width * CELL, box.height * CELL, downsample)

    def tile(box: Window) -> Tile:
        near = box.padded(-(-margin // CELL)).clipped(grid)
        needed = _trimmed(cells[near.within(grid)], near)
        return Tile(in_pixels(box), in_pixels(box).padded(margin).clipped(in_pixels(needed)))

    overhead = max(1.5 * margin, _READ_TWICE_PX / downsample)
    boxes = _boxes(cells, grid, overhead / CELL, (side / CELL) ** 2)
    return [tile(box) for box in sorted(boxes, key=lambda box: -box.width * box.height)]


def _trimmed(cells: Cells, box: Window) -> Window:
    x, y, width, height = cv2.boundingRect(cells.astype(np.uint8))
    return Window(box.x + x, box.y + y, width, height, box.downsample)


def _boxes(cells: Cells, outer: Window, margins: float, most: float) -> Iterator[Window]:
    """Cut in two wherever that saves more glass than the new margins cost."""
    if not cells.any():
        return
    box = _trimmed(cells, outer)
    cells = cells[box.within(outer)]
    (across, row), (down, column) = _best_cut(cells, margins), _best_cut(cells.T, margins)
    if min(across, down) >= (box.height + margins) * (box.width + margins):
        if cells.size <= most:
            yield box
            return
        across, down, row, column = box.width, box.height, box.height // 2, box.width // 2
    if across <= down:
        halves = replace(box, height=row), replace(box, y=box.y + row, height=box.height - row)
    else:
        halves = (
            replace(box, width=column),
            replace(box, x=box.x + column, width=box.width - column),
        )
    for half in halves:
        yield from _boxes(cells[half.within(box)], half, margins, most)


def _best_cut(cells: Cells, margins: float) -> tuple[float, int]:
    """The least cost of two boxes one above the other, and the first row of the lower one."""
    if len(cells) == 1:
        return np.inf, 0

    def costs_from_top(cells: Cells) -> NDArray[np.float64]:
        seen = np.logical_or.accumulate(cells)
        widths = seen.shape[1] - seen[:, ::-1].argmax(1) - seen.argmax(1)
        heights = np.maximum.accumulate(cells.any(1) * np.arange(1, len(cells) + 1))
        return np.asarray((widths + margins) * (heights + margins), np.float64)

    costs = costs_from_top(cells)[:-1] + costs_from_top(cells[::-1])[-2::-1]
    return float(costs.min()), int(costs.argmin()) + 1
