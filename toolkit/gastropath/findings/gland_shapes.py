"""Separate gland outlines from the U-Net's gland and core maps."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects.geometry import for_qupath, polygons_of
from gastropath.objects.vocabulary import GLAND, MODEL_CALL, NOT_ASSESSED, OUTLINE_CONFIDENCE
from gastropath.slides import Window

_SMALLEST_CORE_UM2 = 60
_WIDEST_RIM_UM = 15
_BAND_ROWS = 512
_TRACING_ZOOM = 3
_LOBE_MPP = 2.5
_WIDEST_NECK_UM = 42
_LONGEST_NECK_UM = 250
_SMALLEST_LOBE_CORE_UM2 = 400


def find_glands(scan: Scan, region: BaseGeometry) -> list[PathObject]:
    """The glands in `region`, not yet assessed for metaplasia."""
    parts = list(shapely.get_parts(region))
    settings = scan.model.manifest.settings
    glands = []
    for part, (window, maps) in zip(parts, scan.maps(parts), strict=True):
        maps *= window.mask(part)
        for outline, confidence in _glands(window, maps, scan.slide.mpp, settings):
            measurements = {MODEL_CALL: NOT_ASSESSED, OUTLINE_CONFIDENCE: round(confidence, 3)}
            if not (geometry := for_qupath(outline)).is_empty:
                glands.append(PathObject(geometry, "detection", GLAND, measurements=measurements))
    return glands


def _glands(
    window: Window, maps: NDArray[np.uint8], slide_mpp: float, settings: Mapping[str, float]
) -> Iterator[tuple[BaseGeometry, float]]:
    """Each core is a gland, which takes the gland pixels that lie nearer to it than to another."""
    gland, core = maps
    mpp = window.downsample * slide_mpp
    covered = gland > settings["gland"] * 255
    seeds = (covered & (core > settings["core"] * 255)).astype(np.uint8)
    _, cores, stats, _ = cv2.connectedComponentsWithStats(seeds, connectivity=4)
    cores = np.asarray(cores, np.int32)
    large = stats[:, cv2.CC_STAT_AREA] * mpp**2 >= _SMALLEST_CORE_UM2
    large[0] = False
    rim = int(_WIDEST_RIM_UM / mpp)
    cores *= large[cores]
    labels = _grown(cores, covered, rim)
    whole = Window(0, 0, window.width, window.height, window.downsample)
    for label in np.flatnonzero(large):
        x, y, width, height = stats[label, :4].tolist()
        box = Window(x, y, width, height, window.downsample).padded(rim + 1).clipped(whole)
        place = box.within(whole)
        mask = labels[place] == label
        if np.count_nonzero(mask) * mpp**2 < settings["smallest_um2"]:
            continue
        confidence = float(gland[place][mask].mean()) / 255
        if confidence >= settings["least_confidence"]:
            yield _trace(mask, box.x + window.x, box.y + window.y, window.downsample), confidence


def lobes(gland: BaseGeometry, mpp: float) -> list[BaseGeometry]:
    """The gland cut at its narrow necks, as where surface epithelium joins one pit to the next."""
    window = Window.around(gland, _LOBE_MPP / mpp).padded(2)
    mask = window.mask(gland)
    thick = cv2.distanceTransform(mask, cv2.DIST_L2, 5) * _LOBE_MPP > _WIDEST_NECK_UM / 2
    _, cores, stats, _ = cv2.connectedComponentsWithStats(thick.astype(np.uint8))
    large = np.flatnonzero(stats[:, cv2.CC_STAT_AREA] * _LOBE_MPP**2 >= _SMALLEST_LOBE_CORE_UM2)[1:]
    if len(large) < 2:
        return [gland]
    seeds = np.where(np.isin(cores, large), cores, 0).astype(np.int32)
    labels = _grown(seeds, mask > 0, int(_LONGEST_NECK_UM / _LOBE_MPP))
    traced = (_trace(labels == label, window.x, window.y, window.downsample) for label in large)
    return [for_qupath(polygons_of(for_qupath(lobe).intersection(gland))) for lobe in traced]


def _grown(cores: NDArray[np.int32], allowed: NDArray[np.bool_], steps: int) -> NDArray[np.float32]:
    """In bands, which keeps a resection's memory low."""
    labels = np.empty(cores.shape, np.float32)
    for top in range(0, len(cores), _BAND_ROWS):
        above = min(top, steps)
        rows = slice(top - above, top + _BAND_ROWS + steps)
        band = _grown_band(cores[rows], allowed[rows], steps)
        labels[top : top + _BAND_ROWS] = band[above : above + _BAND_ROWS]
    return labels


def _grown_band(
    cores: NDArray[np.int32], allowed: NDArray[np.bool_], steps: int
) -> NDArray[np.float32]:
    labels = cores.astype(np.float32)  # OpenCV dilates no 32-bit integers
    free = (allowed & (cores == 0)).astype(np.uint8)
    for step in range(steps):
        shape = cv2.MORPH_RECT if step % 2 else cv2.MORPH_CROSS
        cv2.copyTo(cv2.dilate(labels, cv2.getStructuringElement(shape, (3, 3))), free, labels)
        free &= labels == 0
    return labels


def _trace(mask: NDArray[np.bool_], x: int, y: int, downsample: float) -> BaseGeometry:
    """Traced at a finer scale, so that the outline is smooth and runs along the mask's edge."""
    zoom = _TRACING_ZOOM
    fine = cv2.resize(mask.astype(np.uint8) * np.uint8(255), None, fx=zoom, fy=zoom)
    window = Window(x * zoom, y * zoom, fine.shape[1], fine.shape[0], downsample / zoom)
    outlines = window.outlines((fine > 100).astype(np.uint8), tolerance=1.4)
    return max(outlines, key=lambda outline: outline.area, default=shapely.Polygon())
