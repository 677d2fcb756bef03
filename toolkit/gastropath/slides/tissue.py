"""Finding H&E tissue on the glass."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.slides import ink
from gastropath.slides.overview import OVERVIEW_MPP, Mask, Overview, closed, opened, without_small
from gastropath.slides.slide import Slide

_LEAST_COLOUR = 0.025
"""Optical density by which even pale H&E absorbs green more than red or blue. Dust does not."""
_SMALLEST_PIECE_UM2 = 8_000
_LARGEST_LUMEN_UM2 = 60_000
_MARGIN_UM = 10


@dataclass(frozen=True)
class Survey:
    """What lies on a slide, as polygons in QuPath's pixels. The two do not overlap."""

    tissue: BaseGeometry
    """All tissue that is in plain view, with lumina and tears filled."""
    inked: BaseGeometry
    """Tissue under ink, which the models cannot search, and opaque ink that may hide some."""


def find_tissue(slide: Slide) -> BaseGeometry:
    """The outline of all tissue, with lumina and tears filled, in QuPath's coordinates."""
    return survey(slide).tissue


def survey(slide: Slide) -> Survey:
    """Find the tissue, and the tissue under ink, from one look at the whole slide."""
    window = slide.whole(OVERVIEW_MPP)
    view = Overview.of(slide.read(window))
    odd = ink.off_colour(view)
    smooth = ink.smooth_stain(view)
    marks = ink.pen_marks(view, odd, smooth)
    stained = _coloured(view) & view.textured & ~odd
    tissue = _pieces(ink.beside_ink(stained, marks | smooth))
    hidden = ink.hidden_tissue(view, marks, tissue)

    def outline(mask: Mask) -> BaseGeometry:
        shapes = window.outlines(mask.view(np.uint8))
        widened = shapely.buffer(shapes, _MARGIN_UM / slide.mpp, join_style="bevel")
        return shapely.union_all(widened).intersection(slide.outline)

    if not hidden.any():
        return Survey(outline(tissue), shapely.Polygon())
    inked = outline(hidden)
    enclosed = window.mask(inked).view(np.bool_) & ~hidden  # as by a ring of pen
    inked = inked.difference(outline(without_small(opened(enclosed, 7), _LARGEST_LUMEN_UM2)))
    return Survey(outline(tissue).difference(inked), inked)


def _coloured(view: Overview) -> Mask:
    return view.green - np.minimum(view.red, view.blue) > _LEAST_COLOUR + 0.08 * view.green


def _pieces(stained: Mask) -> Mask:
    pieces = without_small(closed(opened(stained, 3), 7), _SMALLEST_PIECE_UM2)
    return ~without_small(~pieces, _LARGEST_LUMEN_UM2) if pieces.any() else pieces
