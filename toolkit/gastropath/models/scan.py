"""Running a network over a region of any size, tile by tile, on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.models.colours import colours_of
from gastropath.models.model import Model
from gastropath.models.tile_plan import CELL, Tile, plan_tiles
from gastropath.slides import Pixels, Slide, Window

T = TypeVar("T")
Probabilities = NDArray[np.float32]

TILE = 1200
_MOST_THREADS = 6
"""Each takes about 200 MB."""
_thread_limit = _MOST_THREADS


def limit_threads(count: int) -> None:
    """For a process that shares the machine's cores with others."""
    global _thread_limit
    _thread_limit = min(count, _MOST_THREADS)
    cv2.setNumThreads(_thread_limit)


@dataclass(frozen=True)
class Scan:
    """One model's pass over one slide."""

    slide: Slide
    model: Model
    on_progress: Callable[[float], None] = lambda done: None
    tile: int = TILE

    def maps(self, regions: Sequence[BaseGeometry]) -> Iterator[tuple[Window, NDArray[np.uint8]]]:
        """For each region a stitched map from 0 to 255, as classes, rows and columns."""
        stride = self.model.manifest.stride

        def core(probabilities: Probabilities, shown: Window, tile: Window) -> NDArray[np.uint8]:
            rows, columns = tile.within(shown)
            return (probabilities[:, rows, columns] * 255 + 0.5).astype(np.uint8)

        plans = [self._tiles(region) for region in regions]
        parts = self._run([tile for plan in plans for tile in plan], core)
        for region, plan in zip(regions, plans, strict=True):
            window = self._window(region).coarser(stride)
            shape = (len(self.model.manifest.classes), window.height, window.width)
            stitched = np.zeros(shape, np.uint8)
            for tile, part in zip(plan, parts, strict=False):
                rows, columns = tile.core.coarser(stride).within(window)
                stitched[:, rows, columns] = part
            yield window, stitched

    def points(
        self, region: BaseGeometry, find: Callable[[Probabilities], NDArray[np.int32]]
    ) -> tuple[NDArray[np.float64], Probabilities]:
        """The points that `find` picks in the tiles, with their probabilities of each class."""

        def own(
            probabilities: Probabilities, shown: Window, tile: Window
        ) -> tuple[NDArray[np.float64], Probabilities]:
            at = find(probabilities)
            rows, columns = tile.within(shown)
            at = at[((at >= (columns.start, rows.start)) & (at < (columns.stop, rows.stop))).all(1)]
            return shown.to_slide(at), probabilities[:, at[:, 1], at[:, 0]].T

        none = (np.empty((0, 2)), np.empty((0, len(self.model.manifest.classes)), np.float32))
        xy, values = zip(none, *self._run(self._tiles(region), own), strict=True)
        return np.concatenate(xy), np.concatenate(values)

    def _window(self, region: BaseGeometry) -> Window:
        return Window.around(region, self.model.manifest.mpp / self.slide.mpp, CELL)

    def _tiles(self, region: BaseGeometry) -> list[Tile]:
        manifest = self.model.manifest
        return plan_tiles(region, manifest.mpp / self.slide.mpp, manifest.margin, self.tile)

    def _run(
        self, tiles: list[Tile], reduce: Callable[[Probabilities, Window, Window], T]
    ) -> Iterator[T]:
        """`reduce` takes a tile's output, the window that this shows, and the tile within it."""
        stride = self.model.manifest.stride
        predict = self.model.load()
        colours = colours_of(self.slide)

        def work(tile: Tile) -> T:
            pixels = colours.corrected(self._read(tile.shown), self.model.manifest)
            probabilities = predict(pixels)
            return reduce(probabilities, tile.shown.coarser(stride), tile.core.coarser(stride))

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        workers = ThreadPoolExecutor(min(cores or 1, _thread_limit))
        try:
            for done, result in enumerate(workers.map(work, tiles), 1):
                self.on_progress(done / len(tiles))
                yield result
        finally:
            workers.shutdown(cancel_futures=True)

    def _read(self, window: Window) -> Pixels:
        """Past the slide's edge the picture is mirrored, as in training."""
        sides = (int(side / window.downsample) for side in (self.slide.width, self.slide.height))
        present = window.clipped(Window(0, 0, next(sides), next(sides), window.downsample))
        if not (present.width and present.height):
            return self.slide.read(window)
        pixels = self.slide.read(present)
        if present == window:
            return pixels
        rows, columns = present.within(window)
        borders = (
            rows.start,
            window.height - rows.stop,
            columns.start,
            window.width - columns.stop,
        )
        return cast(Pixels, cv2.copyMakeBorder(pixels, *borders, cv2.BORDER_REFLECT))
