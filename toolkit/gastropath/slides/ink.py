"""Pen marks of any colour on an overview, and the tissue that they hide."""

from collections.abc import Iterator

import cv2
import numpy as np

from gastropath.slides.overview import (
    Mask,
    Overview,
    blurred,
    closed,
    grown,
    opened,
    without_small,
)

# Optical densities
_FAINTEST_INK = 0.18
_FAINTEST_COVER = 0.45
"""Fainter ink leaves tissue plain to see."""
_DENSE_INK = 2.0
"""Of all three channels together."""
_OPAQUE = 1.8
_PALEST_TISSUE = 0.12
_LEAST_DETAIL = 0.003
_NOISE = 0.002
"""On bare glass. It grows as the light falls."""

_SMALLEST_MARK_UM2 = 30_000
_SMALLEST_HIDDEN_UM2 = 40_000
_WIDEST_RIM_PX = 10
_LONGEST_CROSSING_PX = 400
_HIDDEN_DEPTH_PX = 20
"""How far tissue is taken to reach under opaque ink, where it does not come out again."""


def off_colour(view: Overview) -> Mask:
    """Blue, green and pure red, which H&E does not give."""
    blue_or_green = view.green < 0.88 * view.red
    red = (view.green > 0.5) & (view.red < 0.2 * view.green) & (view.blue > 0.8 * view.green)
    return blue_or_green | red


def smooth_stain(view: Overview) -> Mask:
    """Colour with no fine detail: ink on bare glass, and now and then mucus or plasma."""
    return opened(~view.textured & (view.green > _FAINTEST_INK), 5)


def pen_marks(view: Overview, odd: Mask, smooth: Mask) -> Mask:
    """Ink on glass and on tissue, given `off_colour` and `smooth_stain`."""
    strongest = np.maximum(np.maximum(view.red, view.green), view.blue)
    covering = strongest > _FAINTEST_COVER
    yellow = view.blue > 1.5 * view.green
    black = (view.red > _OPAQUE) & (view.blue > _OPAQUE)
    marks = opened(covering & (odd | yellow | black | smooth), 7)
    marks = without_small(marks, _SMALLEST_MARK_UM2)
    for box, mark in _each(marks, _LONGEST_CROSSING_PX):
        marks[box] |= _continued(view.part(box), mark & smooth[box])
    return closed(marks, 7) if marks.any() else marks


def _continued(view: Overview, bare: Mask) -> Mask:
    """Ink in the colours of H&E runs on over tissue as far as all is darker than the ink alone."""
    channels = (view.red, view.green, view.blue)
    if not bare.any() or sum(np.median(channel[bare]) for channel in channels) < _DENSE_INK:
        return bare
    darker = np.ones_like(bare)
    for channel in channels:
        darker &= channel > 0.9 * np.median(channel[bare])
    return _joined(bare, opened(darker, 11))


def beside_ink(stained: Mask, ink: Mask) -> Mask:
    """`stained` without the ink's ragged rim. Tissue that comes from farther off is kept."""
    rim = grown(ink, _WIDEST_RIM_PX)
    kept = opened(stained & ~rim, 3)
    allowed = stained & ~grown(ink, 1)
    for _ in range(_WIDEST_RIM_PX):
        kept = grown(kept, 1) & allowed
    return kept | (stained & ~rim)


def hidden_tissue(view: Overview, marks: Mask, tissue: Mask) -> Mask:
    """Tissue that shows through the marks, and that which may lie under their opaque parts."""
    hidden = np.zeros_like(marks)
    if not marks.any():
        return hidden
    passed_over = opened((view.green > _FAINTEST_INK) & ~tissue, 3)
    marks = _joined(marks, passed_over)
    for box, mark in _each(marks, _HIDDEN_DEPTH_PX):
        part = view.part(box)
        inside = ~grown(~mark, 4)
        showing = _showing(part, inside)
        meeting = grown(mark, 3) & tissue[box]
        dark = grown(part.green > _OPAQUE, 2) | _denser(part, inside)
        hidden[box] |= mark & (showing | (dark & _spanned(meeting | showing)))
    return without_small(hidden, _SMALLEST_HIDDEN_UM2)


def _showing(view: Overview, inside: Mask) -> Mask:
    """Fine detail of another colour than the ink's own mottling, or as strong as tissue's."""
    densities = np.dstack([view.red, view.green, view.blue])
    ground = blurred(densities, 5)
    detail = densities - ground
    along = (detail * ground).sum(2) / (np.square(ground).sum(2) + 1e-6)
    across = np.linalg.norm(detail - along[..., None] * ground, axis=2)
    noise = _NOISE * np.exp(densities.max(2))
    coloured = blurred((across - noise) * inside, 9) > _LEAST_DETAIL
    greener = np.abs(detail[..., 1]) - np.abs(detail[..., 0])
    strong = view.textured & (blurred((greener - noise) * inside, 9) > _LEAST_DETAIL)
    return _solid(inside & (coloured | strong))


def _denser(view: Overview, inside: Mask) -> Mask:
    """Darker than the thinnest parts of the mark, which are likely to lie on bare glass."""
    if not inside.any():
        return inside
    green = blurred(view.green, 9)
    denser = green > np.percentile(green[inside], 25) + _PALEST_TISSUE
    return _solid(denser & inside)


def _solid(mask: Mask) -> Mask:
    """Without specks, and grown back to the edge of the mark."""
    return grown(without_small(opened(closed(mask, 11), 7), _SMALLEST_HIDDEN_UM2), 5)


def _joined(seeds: Mask, mask: Mask) -> Mask:
    """`seeds`, and the parts of `mask` that touch them."""
    _, labels = cv2.connectedComponents((mask | seeds).view(np.uint8))
    return np.isin(labels, np.unique(labels[seeds]))


def _spanned(mask: Mask) -> Mask:
    hull = np.zeros(mask.shape, np.uint8)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1)
    return grown(hull.view(np.bool_), _HIDDEN_DEPTH_PX)


def _each(marks: Mask, margin: int) -> Iterator[tuple[tuple[slice, slice], Mask]]:
    """The rows and columns around each connected mark, and its mask within them."""
    if not marks.any():
        return
    count, labels, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    for label in range(1, count):
        x, y, width, height = stats[label, :4]
        rows = slice(max(y - margin, 0), y + height + margin)
        columns = slice(max(x - margin, 0), x + width + margin)
        yield (rows, columns), labels[rows, columns] == label
