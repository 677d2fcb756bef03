"""Small maps of a section: where its metaplasia lies, and how dense its lymphocytes are."""

import numpy as np

from gastropath.objects.vocabulary import Role
from gastropath.printing.layers import BIOPSY
from gastropath.printing.overlay import data_uri, draw
from gastropath.printing.pictures import Patch, Picture, Size, scale_to_fit, window_round
from gastropath.sections.section import Section
from gastropath.slides import Pixels, Window

DENSITY_KEY = {
    0: "#eef6ea",
    1000: "#c7e4bd",
    2500: "#8fca8c",
    5000: "#4da767",
    8000: "#1b7a46",
    12000: "#06421f",
}
"""The colour for each least number of lymphocytes per mm²."""

_DOTS_PER_MM = 8
_SMOOTHING_UM = 35


def gland_map(section: Section, size_mm: Size) -> Picture:
    """Metaplastic glands are black, and the others grey."""
    window = _window(section, size_mm)
    pixels = np.full((window.height, window.width, 3), 255, np.uint8)
    for metaplastic, grey in ((False, 195), (True, 0)):
        glands = [g for g in section.counted_glands if bool(g.metaplastic) == metaplastic]
        draw(pixels, window, [gland.item.geometry for gland in glands], (grey, grey, grey), 0)
    return _outlined(section, pixels, window, size_mm)


def density_map(section: Section, size_mm: Size) -> Picture:
    """In the colours of `DENSITY_KEY`."""
    window = _window(section, size_mm)
    mpp = window.downsample * section.on.slide.mpp
    per_pixel = window.density(section.cells[Role.LYMPHOCYTE], max(_SMOOTHING_UM / mpp, 1))
    steps = np.digitize(per_pixel * 1e6 / mpp**2, list(DENSITY_KEY)[1:])
    palette = [list(bytes.fromhex(colour[1:])) for colour in DENSITY_KEY.values()]
    pixels = np.array(palette, np.uint8)[steps]
    pixels[window.mask(section.usable) == 0] = 255
    return _outlined(section, pixels, window, size_mm)


def _window(section: Section, size_mm: Size) -> Window:
    outline = section.annotation.geometry
    return window_round(outline, size_mm, scale_to_fit(outline, size_mm), _DOTS_PER_MM)


def _outlined(section: Section, pixels: Pixels, window: Window, size_mm: Size) -> Picture:
    draw(pixels, window, [section.annotation.geometry], BIOPSY.colour)
    return Picture(Patch.of(window, data_uri(pixels, 88)), section.on.slide.mpp, size_mm[0])
