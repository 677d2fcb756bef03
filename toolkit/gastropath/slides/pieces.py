"""Parting the tissue on a slide into pieces and crumbs."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.slides.slide import Slide
from gastropath.slides.stain import stained
from gastropath.slides.window import Window

Labels = NDArray[np.int32]

_MPP = 16.0
_SMALLEST_PIECE_UM2 = 100_000
_SMALLEST_CORE_UM2 = 200_000
_WIDEST_TOUCH_UM = 130
"""More tissue than this between two lobes is a waist."""
_LONGEST_SEAM = 0.6
"""Relative to the thinner lobe's thickness. A longer seam is a tear."""


def find_pieces(
    slide: Slide, tissue: BaseGeometry
) -> tuple[list[BaseGeometry], list[BaseGeometry]]:
    """The pieces, from left to right, and the crumbs. Together they are all of `tissue`."""
    parts: list[BaseGeometry] = []
    for part in shapely.get_parts(tissue):
        if part.area > 0:
            parts += _parted(slide, part)
    parts.sort(key=lambda part: part.bounds)
    largest = max((part.area for part in parts), default=0)
    least = min(_SMALLEST_PIECE_UM2 / slide.mpp**2, largest)
    pieces = [part for part in parts if part.area >= least]
    crumbs = [part for part in parts if part.area < least]
    return pieces, crumbs


def _parted(slide: Slide, part: BaseGeometry) -> list[BaseGeometry]:
    if part.area * slide.mpp**2 < 2 * _SMALLEST_CORE_UM2:
        return [part]
    window = Window.around(part, _MPP / slide.mpp).padded(4)
    outline = window.mask(part)
    cores = _cores(stained(slide.read(window)) & outline)
    if cores.max() < 2:
        return [part]
    lobes = _flooded(cores, _grown(outline, 2))
    _mend_tears(lobes, outline)
    pieces = []
    for label in np.unique(lobes[lobes > 0])[1:]:
        shapes = window.outlines(_grown(lobes == label, 1), tolerance=0.5)
        reach = shapely.MultiPolygon(shapes)
        valid = shapely.make_valid(reach, method="structure", keep_collapsed=False)
        pieces.append(part.intersection(valid))
        part = part.difference(valid)
    return [piece for piece in shapely.get_parts([part, *pieces]) if piece.area > 0]


def _cores(mask: NDArray[np.uint8]) -> Labels:
    """The large areas that are left when the tissue is worn away from outside, from 1 upwards."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    solid = cv2.drawContours(np.zeros_like(mask), contours, -1, 1, cv2.FILLED)
    deep = cv2.distanceTransform(solid, cv2.DIST_L2, 5) * _MPP > _WIDEST_TOUCH_UM / 2
    _, labels, stats, _ = cv2.connectedComponentsWithStats(deep.astype(np.uint8))
    large = stats[:, cv2.CC_STAT_AREA] * _MPP**2 >= _SMALLEST_CORE_UM2
    large[0] = False
    numbers = np.cumsum(large) * large
    return numbers[np.asarray(labels, np.int32)].astype(np.int32)


def _flooded(cores: Labels, mask: NDArray[np.uint8]) -> Labels:
    """Each pixel of the mask goes to the core that is nearest by way of the mask."""
    lobes = cv2.watershed(cv2.merge([mask] * 3), cores)
    return np.asarray(lobes.clip(0) * mask, np.int32)


def _mend_tears(lobes: Labels, outline: NDArray[np.uint8]) -> None:
    """Gives one label to lobes that meet along a seam."""
    depth = cv2.distanceTransform(outline, cv2.DIST_L2, 5)
    for label in range(1, lobes.max() + 1):
        lobe = lobes == label
        for neighbour in np.unique(lobes[_grown(lobe, 2) > 0]):
            if neighbour in (0, label):
                continue
            other = lobes == neighbour
            seam = _grown(lobe, 1) & _grown(other, 1) & outline
            thickness = 2 * min(depth[lobe].max(), depth[other].max())
            if np.count_nonzero(seam) > _LONGEST_SEAM * thickness:
                lobe |= other | (seam > 0)
                lobes[lobe] = label


def _grown(mask: NDArray[np.uint8 | np.bool_], steps: int) -> NDArray[np.uint8]:
    square = np.ones((3, 3), np.uint8)
    return np.asarray(cv2.dilate(mask.astype(np.uint8), square, iterations=steps), np.uint8)
