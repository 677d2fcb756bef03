"""Drawing on pixels, and putting them into a page."""

import base64
from collections.abc import Sequence

import cv2
import numpy as np
import shapely
import simplejpeg
from shapely.geometry.base import BaseGeometry

from gastropath.objects.model import Colour
from gastropath.slides import Pixels, Window

_BITS = 3


def draw(
    pixels: Pixels, window: Window, shapes: Sequence[BaseGeometry], colour: Colour, width: int = 1
) -> None:
    """Outline `shapes`, which are in QuPath's pixels. A width of 0 fills them."""
    rings = shapely.get_rings(shapely.get_parts(np.fromiter(shapes, object)))
    if not len(rings):
        return
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    fixed = np.rint(window.from_slide(xy) * 2**_BITS).astype(np.int32)
    lines = np.split(fixed, np.flatnonzero(np.diff(ring)) + 1)
    if width:
        cv2.polylines(pixels, lines, False, colour, width, cv2.LINE_AA, _BITS)
    else:
        cv2.fillPoly(pixels, lines, colour, cv2.LINE_AA, _BITS)


def data_uri(pixels: Pixels, quality: int = 72) -> str:
    """The pixels as a JPEG file within a page."""
    contiguous = np.ascontiguousarray(pixels)
    jpeg = simplejpeg.encode_jpeg(contiguous, quality, colorsubsampling="420")
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
