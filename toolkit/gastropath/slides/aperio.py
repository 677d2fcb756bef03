"""Aperio's SVS: which of OpenSlide's levels show the slide, and which can be read directly."""

from collections.abc import Sequence

import tifffile

from gastropath.slides.levels import SharedFile, TiledLevel
from gastropath.slides.refusals import UnsupportedError
from gastropath.slides.tiff_levels import has_jpeg_tiles, jpeg_level
from gastropath.slides.tiff_pages import is_side_picture, same_shape, size_of


def aperio_levels(
    levels: Sequence[TiledLevel], pages: Sequence[tifffile.TiffPage], name: str, data: SharedFile
) -> list[TiledLevel]:
    """OpenSlide's `levels` without a tiled label, and with the fast reader wherever it serves."""
    if pages[0].bitspersample != 8 or pages[0].samplesperpixel < 3:
        raise UnsupportedError(name, "it is not 8-bit RGB")
    found: list[TiledLevel] = []
    spoilt = False
    for level in levels:
        alike = [page for page in pages if page.is_tiled and size_of(page) == level.size]
        beside = any(is_side_picture(page.description) for page in alike)
        if found and (beside or not same_shape(level.size, levels[0].size)):
            continue
        # Coarser tiles may be corrupt above a missing one, and OpenSlide redraws them
        spoilt |= not all(all(page.databytecounts) for page in alike)
        if alike and not spoilt and has_jpeg_tiles(alike[0]):
            level = jpeg_level(alike[0], level.downsample, name, data)
        found.append(level)
    return found
