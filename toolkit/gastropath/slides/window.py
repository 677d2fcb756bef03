"""Rectangles on a slide, and the one mapping between their pixels and QuPath's."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Window:
    """A rectangle on a grid that starts at QuPath's origin.

    One pixel of the grid spans `downsample` QuPath pixels. `x`, `y`, `width` and `height` count
    pixels of the grid, so windows with one `downsample` always line up.
    """

    x: int
    y: int
    width: int
    height: int
    downsample: float

    @classmethod
    def around(cls, geometry: BaseGeometry, downsample: float, multiple: int = 1) -> Self:
        """The smallest window that holds `geometry` and has its edges on multiples."""
        left, top, right, bottom = (edge / downsample / multiple for edge in geometry.bounds)
        x, y = math.floor(left), math.floor(top)
        width, height = max(math.ceil(right) - x, 1), max(math.ceil(bottom) - y, 1)
        return cls(x * multiple, y * multiple, width * multiple, height * multiple, downsample)

    def padded(self, margin: int) -> "Window":
        width, height = self.width + 2 * margin, self.height + 2 * margin
        return Window(self.x - margin, self.y - margin, width, height, self.downsample)

    def coarser(self, step: int) -> "Window":
        """The same area in pixels `step` times as large. The edges must lie on multiples."""
        edges = (self.x, self.y, self.width, self.height)
        x, y, width, height = (edge // step for edge in edges)
        return Window(x, y, width, height, self.downsample * step)

    def clipped(self, other: "Window") -> "Window":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Window(x, y, max(right - x, 0), max(bottom - y, 0), self.downsample)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """This window's rows and columns in an array that shows `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.height), slice(x, x + self.width)

    def to_slide(self, xy: NDArray[np.number]) -> NDArray[np.float64]:
        """QuPath coordinates of array positions, where (0, 0) is the first pixel's centre."""
        return np.asarray((xy + np.array([self.x, self.y]) + 0.5) * self.downsample, np.float64)

    def from_slide(self, xy: NDArray[np.number]) -> NDArray[np.float64]:
        """The inverse of `to_slide`."""
        return np.asarray(xy / self.downsample - np.array([self.x, self.y]) - 0.5, np.float64)

    def mask(self, geometry: BaseGeometry) -> NDArray[np.uint8]:
        """1 for the pixels inside the polygons of `geometry`, 0 elsewhere."""
        mask = np.zeros((self.height, self.width), np.uint8)
        rings = [
            np.rint(self.from_slide(shapely.get_coordinates(ring)) * 2**_SUBPIXEL_BITS)
            for ring in shapely.get_rings(shapely.get_parts(geometry))
        ]
        cv2.fillPoly(mask, [ring.astype(np.int32) for ring in rings], 1, shift=_SUBPIXEL_BITS)
        return mask

    def cover(self, geometry: BaseGeometry, samples: int) -> NDArray[np.float64]:
        """The part of each pixel that `geometry` covers, from `samples` squared points in it."""
        edges = (self.x, self.y, self.width, self.height)
        x, y, width, height = (edge * samples for edge in edges)
        fine = Window(x, y, width, height, self.downsample / samples).mask(geometry)
        return np.asarray(fine.reshape(self.height, samples, self.width, samples).mean((1, 3)))

    def density(self, xy: NDArray[np.float64], smoothing: float) -> NDArray[np.float32]:
        """Points for each pixel, smoothed by a Gaussian that is `smoothing` pixels wide."""
        at = np.rint(self.from_slide(xy)).astype(np.intp)
        x, y = at[((at >= 0) & (at < (self.width, self.height))).all(1)].T
        counts = np.bincount(y * self.width + x, minlength=self.width * self.height)
        grid = counts.reshape(self.height, self.width).astype(np.float32)
        return np.asarray(cv2.GaussianBlur(grid, (0, 0), smoothing), np.float32)

    def outlines(self, mask: NDArray[np.uint8], tolerance: float = 1.0) -> list[shapely.Polygon]:
        """The filled shapes in a mask of this window, in QuPath's coordinates."""
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rings = (cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0] for contour in contours)
        return [shapely.Polygon(self.to_slide(ring)) for ring in rings if len(ring) >= 3]
