"""Whether a fragment is like the tissue that the models learnt from.

A detector that finds nothing in a blurred or foreign picture would otherwise give a score of 0.
The limits lie outside the range of all the H&E slides that the models were trained on.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects.model import inside
from gastropath.slides import Slide, Window

_MPP = 0.8
_SIDE = 128
_SAMPLES = 16
_LEAST_PINKNESS = 1.2
"""Green over red absorbance in the pinker quarter of the tissue. H&E gave 1.5 or more."""
_MOST_BROWNNESS = 1.1
"""Blue over green absorbance. H&E gave 0.7 or less."""
_LEAST_HAEMATOXYLIN = 0.15
"""Red absorbance of the darkest tenth. Pale H&E gave 0.3, and the models failed at 0.13."""
_SHARPNESS = (0.7, 6.0)
"""Detail under 0.8 µm over detail of 2 to 3 µm. H&E in focus gave 1.1 to 5.2."""


def why_unfit(slide: Slide, region: BaseGeometry) -> str:
    """The reason to trust no score for this tissue, or "" if there is none."""
    patches = _patches(slide, region)
    stained = np.concatenate([np.empty((0, 3)), *(p[p.max(2) > 0.1] for p in patches)])
    if not len(stained):
        return "no H&E-stained tissue was found in the outline"
    red, green, blue = stained.T + 0.01
    pinkness, brownness = np.percentile(green / red, 75), np.median(blue / green)
    if pinkness < _LEAST_PINKNESS or brownness > _MOST_BROWNNESS:
        return "the stain does not look like H&E"
    if np.percentile(red, 90) - 0.01 < _LEAST_HAEMATOXYLIN:
        return "the haematoxylin is too faint"
    fine, coarse = np.sum([_detail(patch[..., 0]) for patch in patches], axis=0)
    if fine < _SHARPNESS[0] * coarse:
        return "the tissue is out of focus, or the pixel size is too large"
    if fine > _SHARPNESS[1] * coarse:
        return "the tissue's detail is too fine for the pixel size"
    return ""


def _patches(slide: Slide, region: BaseGeometry) -> list[NDArray[np.float32]]:
    """Optical densities at places spread over the region."""
    if region.is_empty:
        return []
    xy = np.random.default_rng(0).uniform(region.bounds[:2], region.bounds[2:], (4000, 2))
    scale = _MPP / slide.mpp
    corners = (xy[inside(region, xy)][:_SAMPLES] / scale - _SIDE / 2).astype(int).tolist()
    pictures = (slide.read(Window(x, y, _SIDE, _SIDE, scale)) for x, y in corners)
    return [np.log(246 / (pixels.astype(np.float32) + 1)).clip(0) for pixels in pictures]


def _detail(picture: NDArray[np.float32]) -> tuple[float, float]:
    slight, more, most = (cv2.GaussianBlur(picture, (0, 0), um / _MPP) for um in (0.8, 2.2, 3.07))
    return cv2.norm(picture, slight, cv2.NORM_L1), cv2.norm(more, most, cv2.NORM_L1)
