"""Whether an outline is like the tissue that the models learnt from.

A detector that finds nothing in a blurred or foreign picture would otherwise give a score of 0.
A small network judges scale and mucin stains: its classes are the reasons, and its settings their
thresholds. The limits of colour and detail lie outside the range of all the H&E slides that the
models were trained on.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.models import haematoxylin
from gastropath.models.colours import colours_of
from gastropath.models.manifest import Manifest
from gastropath.models.model import Model
from gastropath.objects.model import inside
from gastropath.slides import Pixels, Slide, Window

Densities = NDArray[np.float32]

_MPP = 0.8
_SIDE = 128
_SAMPLES = 16
_STAINED = 0.1
_LEAST_PINKNESS = 1.2
"""Green over red absorbance in the pinker quarter of the tissue. H&E gave 1.5 or more."""
_MOST_BROWNNESS = 1.1
"""Blue over green absorbance. H&E gave 0.7 or less."""
_LEAST_HAEMATOXYLIN = 0.15
"""Red absorbance of the darkest tenth. Pale H&E gave 0.3, and the models failed at 0.13."""
_PALEST_GREEN = 235
_BURNT = 250
_MOST_BURNT = 0.08
"""Of the stained pixels."""
_SHARPNESS = (0.7, 6.0)
"""Detail under 0.8 µm over detail of 2 to 3 µm. H&E in focus gave 1.1 to 5.2."""


def fitness_check(model: Model) -> Callable[[Slide, BaseGeometry], str]:
    """Gives the reason to trust no score for a region's tissue, or "" if there is none."""
    predict = model.load()

    def why_unfit(slide: Slide, region: BaseGeometry) -> str:
        scanned = _pictures(slide, region)
        pictures = [colours_of(slide).corrected(pixels, model.manifest) for pixels in scanned]
        patches = [np.log(246 / (pixels.astype(np.float32) + 1)).clip(0) for pixels in pictures]
        if reason := _by_colour(pictures, patches) or _by_exposure(scanned) or _by_detail(patches):
            return reason
        chances = np.hstack([predict(pixels) for pixels in pictures])
        return _by_network(model.manifest, chances, np.vstack(patches))

    return why_unfit


def _by_network(manifest: Manifest, chances: NDArray[np.float32], densities: Densities) -> str:
    """Each square counts by how much of it is stained."""
    stained = (densities.max(2) > _STAINED).astype(np.float32)
    weights = cv2.resize(stained, chances.shape[:0:-1], interpolation=cv2.INTER_AREA) ** 2
    means = (chances * weights).sum((1, 2)) / weights.sum()
    found = zip(manifest.classes, means, strict=True)
    return next((reason for reason, mean in found if mean > manifest.settings.get(reason, 1)), "")


def _by_colour(pictures: list[Pixels], patches: list[Densities]) -> str:
    stained = np.concatenate([np.empty((0, 3)), *(p[p.max(2) > _STAINED] for p in patches)])
    if not len(stained):
        return "no H&E-stained tissue was found in the outline"
    red, green, blue = stained.T + 0.01
    pinkness, brownness = np.percentile(green / red, 75), np.median(blue / green)
    if pinkness < _LEAST_PINKNESS or brownness > _MOST_BROWNNESS:
        return "the stain does not look like H&E"
    pale = np.percentile(red, 90) - 0.01 < _LEAST_HAEMATOXYLIN
    if pale or haematoxylin.nuclear_density(np.vstack(pictures)) < haematoxylin.FAINTEST:
        return "the haematoxylin is too faint"
    return ""


def _by_exposure(scanned: list[Pixels]) -> str:
    """Where red and blue are both burnt out, pink mucin looks like that of goblet cells."""
    red, green, blue = cv2.split(np.vstack(scanned))
    stained = green < _PALEST_GREEN
    burnt = stained & (np.minimum(red, blue) >= _BURNT)
    return "the scan is overexposed" if burnt.sum() > _MOST_BURNT * stained.sum() else ""


def _by_detail(patches: list[Densities]) -> str:
    fine, coarse = np.sum([_detail(patch[..., 0]) for patch in patches], axis=0)
    if fine < _SHARPNESS[0] * coarse:
        return "the tissue is out of focus, or the pixel size is too large"
    if fine > _SHARPNESS[1] * coarse:
        return "the tissue's detail is too fine for the pixel size"
    return ""


def _pictures(slide: Slide, region: BaseGeometry) -> list[Pixels]:
    """Of places spread over the region."""
    if region.is_empty:
        return []
    xy = np.random.default_rng(0).uniform(region.bounds[:2], region.bounds[2:], (4000, 2))
    scale = _MPP / slide.mpp
    corners = (xy[inside(region, xy)][:_SAMPLES] / scale - _SIDE / 2).astype(int).tolist()
    return [slide.read(Window(x, y, _SIDE, _SIDE, scale)) for x, y in corners]


def _detail(picture: Densities) -> tuple[float, float]:
    slight, more, most = (cv2.GaussianBlur(picture, (0, 0), um / _MPP) for um in (0.8, 2.2, 3.07))
    return cv2.norm(picture, slight, cv2.NORM_L1), cv2.norm(more, most, cv2.NORM_L1)
