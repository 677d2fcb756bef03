"""Lymphocytes, the other nuclei, and lymphoid follicles."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.findings.cells import cell_objects
from gastropath.findings.peaks import peaks
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import for_qupath
from gastropath.objects.model import inside
from gastropath.objects.outlines import Fragment
from gastropath.slides import Window

_DENSITY_MPP = 12.0
_DENSITY_SMOOTHING_UM = 30.0
_FOLLICLE_LYMPHOCYTES_PER_MM2 = 11_000
_SMALLEST_FOLLICLE_UM2 = 20_000


def nuclei_in(scan: Scan, region: BaseGeometry) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The centre of each nucleus, and whether it is a lymphocyte's."""
    settings = scan.model.manifest.settings
    xy, values = scan.points(region, lambda heat: peaks(heat[0], settings["nucleus"]))
    held = inside(region, xy)
    return xy[held], values[held, 1] > settings["lymphocyte"]


def find_nuclei(
    scan: Scan, region: BaseGeometry, fragments: Sequence[Fragment]
) -> list[PathObject]:
    xy, lymphocyte = nuclei_in(scan, region)
    lymphocytes = xy[lymphocyte]
    return [
        *cell_objects(lymphocytes, names.LYMPHOCYTE, fragments),
        *cell_objects(xy[~lymphocyte], names.OTHER_NUCLEUS, fragments),
        *_follicles(lymphocytes, region, scan.slide.mpp),
    ]


def _follicles(xy: NDArray[np.float64], region: BaseGeometry, mpp: float) -> Iterator[PathObject]:
    """Dense aggregates, with any germinal centre that they enclose."""
    if not len(xy):
        return
    window = Window.around(region, _DENSITY_MPP / mpp)
    per_mm2 = window.density(xy, _DENSITY_SMOOTHING_UM / _DENSITY_MPP) * 1e6 / _DENSITY_MPP**2
    dense = (per_mm2 > _FOLLICLE_LYMPHOCYTES_PER_MM2).astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    for outline in window.outlines(
        np.asarray(cv2.morphologyEx(dense, cv2.MORPH_OPEN, disc), np.uint8)
    ):
        if (shape := for_qupath(outline)).area * mpp**2 >= _SMALLEST_FOLLICLE_UM2:
            yield PathObject(shape, "detection", names.FOLLICLE, "", {names.MODEL_CALL: 1.0})
