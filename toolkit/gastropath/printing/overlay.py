"""Drawing on a picture of the slide. Patterns carry the meaning, so colour is never needed."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import shapely
import simplejpeg
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.model import Colour
from gastropath.slides import Pixels, Window

Pattern = Literal["none", "solid", "stripes", "grid", "dots", "bars", "columns", "cross"]

_PITCH = 9
_BITS = 3
_BLACK: Colour = (0, 0, 0)


@dataclass(frozen=True)
class Style:
    label: str
    colour: Colour
    pattern: Pattern = "none"
    width: int = 1
    dashed: bool = False


def _pattern(pattern: Pattern, height: int, width: int) -> NDArray[np.uint8]:
    y, x = np.mgrid[:_PITCH, :_PITCH]
    rising, falling = (x + y) % _PITCH < 2, (x - y) % _PITCH < 2
    cell = {
        "stripes": rising,
        "cross": rising | falling,
        "dots": (x < 3) & (y < 3),
        "bars": y < 2,
        "columns": x < 2,
        "grid": (x < 1) | (y < 1),
    }.get(pattern, x >= 0)
    repeats = (height // _PITCH + 1, width // _PITCH + 1)
    return np.tile(cell.astype(np.uint8), repeats)[:height, :width]


def draw(pixels: Pixels, window: Window, shapes: Sequence[BaseGeometry], style: Style) -> None:
    rings = shapely.get_rings(shapely.get_parts(np.fromiter(shapes, object)))
    if not len(rings):
        return
    if style.dashed:
        rings = shapely.segmentize(rings, 3 * window.downsample)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    fixed = np.rint(window.from_slide(xy) * 2**_BITS).astype(np.int32)
    lines = np.split(fixed, np.flatnonzero(np.diff(ring)) + 1)
    if style.pattern != "none":
        mask = np.zeros(pixels.shape[:2], np.uint8)
        cv2.fillPoly(mask, lines, 1, shift=_BITS)
        pixels[(mask & _pattern(style.pattern, window.height, window.width)) > 0] = style.colour
    if style.dashed:
        lines = [line[start : start + 5] for line in lines for start in range(0, len(line), 7)]
    edge = _BLACK if style.pattern == "solid" else style.colour
    cv2.polylines(pixels, lines, False, edge, style.width, cv2.LINE_AA, _BITS)


def ring_points(pixels: Pixels, window: Window, xy: NDArray[np.float64], radius: int) -> None:
    at = np.rint(window.from_slide(xy)).astype(int)
    for x, y in at[((at >= 0) & (at < (window.width, window.height))).all(1)].tolist():
        cv2.circle(pixels, (x, y), radius + 1, (255, 255, 255), 1, cv2.LINE_AA)
        cv2.circle(pixels, (x, y), radius, _BLACK, -1, cv2.LINE_AA)


def swatch(style: Style) -> str:
    pixels = np.full((30, 48, 3), 255, np.uint8)
    draw(pixels, Window(0, 0, 48, 30, 1), [shapely.box(3, 3, 45, 27)], style)
    return data_uri(pixels)


def data_uri(pixels: Pixels) -> str:
    jpeg = simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
