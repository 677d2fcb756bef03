"""Correcting a slide's colours before a network sees them. Each slide is measured once."""

import logging
import weakref
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from gastropath.models import haematoxylin
from gastropath.models.glass import Colour, glass_gains
from gastropath.models.manifest import Manifest
from gastropath.slides import Pixels, Slide, Window

logger = logging.getLogger(__name__)

_OVERVIEW_PX = 800
_FINEST_OVERVIEW_MPP = 8.0
_TISSUE_GREEN = 215
_SAMPLES = 24
_SAMPLE_PX = 128
_SAMPLE_MPP = 0.8


@dataclass(frozen=True)
class Colours:
    """How one slide was lit and stained."""

    gains: Colour
    nuclear_density: float

    def corrected(self, pixels: Pixels, manifest: Manifest) -> Pixels:
        """The slide's pixels on the usual glass. A model may have faded nuclei darkened."""
        pixels = _scaled(pixels, self.gains)
        if self.nuclear_density >= manifest.settings.get("faded_below", 0):
            return pixels
        present = max(self.nuclear_density, haematoxylin.FAINTEST)
        return haematoxylin.strengthened(pixels, manifest.settings["nuclear_density"] / present)


_known: dict[int, Colours] = {}
"""By the id of each living slide, since slides cannot be hashed."""


def colours_of(slide: Slide) -> Colours:
    """Of the whole slide, so that a biopsy's result is the same whichever others are chosen."""
    if id(slide) not in _known:
        _known[id(slide)] = _measured(slide)
        weakref.finalize(slide, _known.pop, id(slide), None)
    return _known[id(slide)]


def _measured(slide: Slide) -> Colours:
    longest_um = max(slide.width, slide.height) * slide.mpp
    window = slide.whole(max(longest_um / _OVERVIEW_PX, _FINEST_OVERVIEW_MPP))
    overview = slide.read(window)
    gains = glass_gains(overview)
    samples = _tissue_samples(slide, window, _scaled(overview, gains))
    density = haematoxylin.nuclear_density(_scaled(samples, gains))
    logger.info("Gains of %s for the glass; nuclear density %.2f", gains.round(2), density)
    return Colours(gains, density)


def _tissue_samples(slide: Slide, window: Window, overview: Pixels) -> Pixels:
    """Small pictures of places spread over the tissue, one below the other."""
    red, green, _ = cv2.split(overview)
    places = np.argwhere((green < _TISSUE_GREEN) & (green < red))[:, ::-1]
    if not len(places):
        return overview
    chosen = np.random.default_rng(0).choice(places, _SAMPLES)
    scale = _SAMPLE_MPP / slide.mpp
    corners = (window.to_slide(chosen) / scale - _SAMPLE_PX / 2).astype(int).tolist()
    return np.vstack([slide.read(Window(x, y, _SAMPLE_PX, _SAMPLE_PX, scale)) for x, y in corners])


def _scaled(pixels: Pixels, gains: Colour) -> Pixels:
    if (gains == 1).all():
        return pixels
    return cast(Pixels, cv2.transform(pixels, np.diag(gains)))
