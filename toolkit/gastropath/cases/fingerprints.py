"""Whether stored objects belong to a slide."""

import math

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.fingerprint import LONGEST_SIDE_PX, LONGEST_TEXT, SHADES, Fingerprint
from gastropath.objects.geometry import polygons_of
from gastropath.slides import Pixels, Slide, Window
from gastropath.slides.stain import stained

_FINEST_MPP = 16.0
_TISSUE_PX = 10_000
"""As many as usually fit in the text."""
_SAMPLES = 4
"""Along each side of a pixel."""
_LEAST_TISSUE_PX = 150
_LEAST_DETAIL_SHADES = 0.4
_DETAIL_PX = 0.7
_LEAST_CORRELATION = 0.85
"""The same slide gave 0.97 or more. The next section, laid on it as well as can be, gave 0.80."""


def take_fingerprint(slide: Slide, region: BaseGeometry) -> Fingerprint:
    """The fingerprint of the tissue in `region`, which is in QuPath's coordinates.

    Where a first look finds mostly glass, a second looks closer at the tissue.
    """
    region = polygons_of(polygons_of(region).intersection(slide.outline))
    if region.is_empty:
        return Fingerprint(np.zeros((1, 1), np.uint8), 0, 0, 1.0)
    downsample = _downsample_for(slide, region, region.area)
    fingerprint = _taken(slide, region, downsample)
    if fingerprint.pixels.any():
        region = polygons_of(region.intersection(_surroundings(fingerprint)))
        area = np.count_nonzero(fingerprint.pixels) * downsample**2
        finer = _downsample_for(slide, region, area)
        if finer < 0.8 * downsample:
            fingerprint = _taken(slide, region, finer)
    while len(fingerprint.to_text()) > LONGEST_TEXT:
        fingerprint = _taken(slide, region, fingerprint.downsample * 1.2)
    return fingerprint


def shows(slide: Slide, fingerprint: Fingerprint) -> bool | None:
    """Whether the slide has this very section in this place. None if there is too little to tell.

    Only fine detail is compared, since the next section of a piece has the same outline.
    """
    tissue = fingerprint.pixels > 0
    if np.count_nonzero(tissue) < _LEAST_TISSUE_PX:
        return None
    expected = _detail(fingerprint.pixels)
    if expected.std() < _LEAST_DETAIL_SHADES:
        return None
    height, width = tissue.shape
    window = Window(fingerprint.x, fingerprint.y, width, height, fingerprint.downsample)
    found = _detail(_shades(_read(slide, window), tissue))
    if found.std() < _LEAST_DETAIL_SHADES / 2:
        return False
    return bool(np.corrcoef(expected, found)[0, 1] >= _LEAST_CORRELATION)


def _downsample_for(slide: Slide, region: BaseGeometry, tissue_area: float) -> float:
    left, top, right, bottom = region.bounds
    for_side = max(right - left, bottom - top) / (LONGEST_SIDE_PX - 2)
    for_area = math.sqrt(tissue_area / _TISSUE_PX)
    return float(math.ceil(max(for_side, for_area, _FINEST_MPP / slide.mpp)))


def _taken(slide: Slide, region: BaseGeometry, downsample: float) -> Fingerprint:
    window = Window.around(region, downsample)
    pixels = _read(slide, window)
    tissue = stained(pixels) & window.mask(region)
    if not tissue.any():
        return Fingerprint(np.zeros((1, 1), np.uint8), window.x, window.y, downsample)
    x, y, width, height = cv2.boundingRect(tissue)
    shades = _shades(pixels, tissue > 0)[y : y + height, x : x + width]
    return Fingerprint(shades, window.x + x, window.y + y, downsample)


def _surroundings(fingerprint: Fingerprint) -> BaseGeometry:
    height, width = fingerprint.pixels.shape
    x, y = fingerprint.x, fingerprint.y
    box = shapely.box(x - 1, y - 1, x + width + 1, y + height + 1)
    return shapely.transform(box, lambda xy: xy * fingerprint.downsample)


def _read(slide: Slide, window: Window) -> Pixels:
    """Averaged from finer pixels, so that it matters little which levels the file has."""
    edges = np.array([window.x, window.y, window.width, window.height]) * _SAMPLES
    x, y, width, height = edges.tolist()
    fine = slide.read(Window(x, y, width, height, window.downsample / _SAMPLES))
    size = (window.width, window.height)
    return np.asarray(cv2.resize(fine, size, interpolation=cv2.INTER_AREA), np.uint8)


def _shades(pixels: Pixels, tissue: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Both dyes absorb green."""
    darkness = 255 - pixels[..., 1][tissue]
    counts = np.bincount(darkness)
    ranks = (np.cumsum(counts) - counts / 2) / len(darkness)
    shades = np.zeros(tissue.shape, np.uint8)
    shades[tissue] = 1 + ranks[darkness] * SHADES
    return shades


def _detail(shades: NDArray[np.uint8]) -> NDArray[np.float32]:
    """How much darker each pixel of tissue is than the tissue round it."""
    tissue = shades > 0
    total = cv2.GaussianBlur(shades.astype(np.float32), (0, 0), _DETAIL_PX)
    weight = cv2.GaussianBlur(tissue.astype(np.float32), (0, 0), _DETAIL_PX)
    return np.asarray(shades[tissue] - total[tissue] / weight[tissue], np.float32)
