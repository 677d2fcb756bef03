"""The separate bits of mucosa within one outline, known from where the glands lie."""

import numpy as np
import shapely
from numpy.typing import NDArray

from gastropath.objects.model import anchors, geometries, points_in
from gastropath.sections.contents import Gland
from gastropath.sections.section import Section

_WIDEST_GAP_UM = 200


def islands(piece: Section) -> list[list[Gland]]:
    """The counted glands, grouped: neighbours lie close, and in the same part of the outline."""
    items = [gland.item for gland in piece.glands]
    shapes = geometries(items)
    reach = np.array([-1, -1, 1, 1]) * _WIDEST_GAP_UM / piece.on.slide.mpp
    pairs = shapely.STRtree(shapes).query(shapely.box(*(shapely.bounds(shapes) + reach).T))
    part = np.zeros(len(items), np.intp)
    parts, held = points_in(shapely.get_parts(piece.fragment.annotation.geometry), anchors(items))
    part[held] = parts
    roots = _roots(len(items), pairs[:, part[pairs[0]] == part[pairs[1]]])
    groups: dict[int, list[Gland]] = {}
    for gland, root in zip(piece.glands, roots.tolist(), strict=True):
        if not gland.left_out:
            groups.setdefault(root, []).append(gland)
    return list(groups.values())


def _roots(count: int, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each index, the least one that a chain of `pairs` joins it to."""
    roots = np.arange(count)
    while (pairs := pairs[:, roots[pairs[0]] != roots[pairs[1]]]).size:
        np.minimum.at(roots, roots[pairs].max(0), roots[pairs].min(0))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots
