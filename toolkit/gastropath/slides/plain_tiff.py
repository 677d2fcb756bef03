"""Which pages of a plain TIFF file show the slide, and how each of them is read."""

import logging
import math
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile

from gastropath.errors import GastropathError
from gastropath.slides.levels import JpegLevel, OpenSlideLevel, SharedFile, damaged
from gastropath.slides.slide import Level

_SIDE_PICTURE = re.compile(r"^(label|macro)\b", re.IGNORECASE | re.MULTILINE)
_COLOUR_TOLERANCE = 4
_LARGEST_TILE_PIXELS = 8192**2

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def no_colour(name: str) -> GastropathError:
    return GastropathError(f"{name} has no colour. Use an 8-bit RGB picture of H&E.")


def checked_pages(path: Path) -> list[tifffile.TiffPage]:
    """Readers take the first page for the slide, even if it is the label or one of its channels."""
    pages = _whole_pages(path)
    first = pages[0]
    areas = [page.imagewidth * page.imagelength for page in pages]
    if max(areas) > areas[0] and not first.description.startswith("Aperio"):
        raise GastropathError(
            f"{path.name} starts with a smaller picture than its largest, such as a label or an "
            "overview. Export the scan alone as a pyramidal TIFF."
        )
    if first.samplesperpixel < 3 and first.photometric != tifffile.PHOTOMETRIC.PALETTE:
        raise no_colour(path.name)
    if first.tags.valueof("Orientation", 1) in range(2, 9) and not JpegLevel.can_read(first):
        raise GastropathError(
            f"{path.name} is marked as turned or mirrored, which some viewers follow and others "
            "do not. Save it as PNG, and annotate that."
        )
    return pages


def _whole_pages(path: Path) -> list[tifffile.TiffPage]:
    """OpenSlide itself opens a file whose end is cut off."""
    try:
        with tifffile.TiffFile(path) as tiff:
            pages = _chain(tiff)
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            page_missing = any(tiff.filehandle.read(tiff.tiff.offsetsize))
        end = max(np.add(page.dataoffsets, page.databytecounts).max() for page in pages)
        sane = all(map(_is_sane, pages))
    except Exception as error:  # tifffile passes on whatever a tag of the wrong type causes
        raise damaged(path.name, error) from error
    if page_missing or end > path.stat().st_size:
        raise damaged(path.name, "its end is cut off")
    if not sane:
        raise damaged(path.name, "its tiles do not fit its size")
    return pages


def _chain(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    pages: dict[int, tifffile.TiffPage] = {}
    for page in tiff.pages:
        if page.offset in pages:
            raise ValueError("its pages run in a circle")
        pages[page.offset] = page.aspage()
    return list(pages.values())


def _is_sane(page: tifffile.TiffPage) -> bool:
    sides = (page.imagewidth, page.imagelength, page.samplesperpixel)
    if not all(isinstance(side, int) and side > 0 for side in sides):
        return False
    return not page.is_tiled or (
        0 < page.tilewidth * page.tilelength <= _LARGEST_TILE_PIXELS
        and len(page.dataoffsets) >= math.prod(page.chunked)
    )


def tiff_levels(
    path: Path,
    vendor: str,
    levels: list[OpenSlideLevel],
    pages: list[tifffile.TiffPage],
    resources: ExitStack,
) -> list[Level]:
    """The levels that show the slide, each read directly where that gives OpenSlide's pixels."""
    data = SharedFile(resources.enter_context(path.open("rb")))
    tiled = [page for page in pages if page.is_tiled]
    found: list[Level] = []
    spoilt = False
    for level in levels:
        alike = [page for page in tiled if (page.imagewidth, page.imagelength) == level.size]
        if found and not (_same_shape(level.size, levels[0].size) and _shows_slide(alike)):
            continue
        found.append(level if spoilt or not alike else _direct(level, alike[0], data))
        # Aperio's coarser tiles may be corrupt above a missing one, and OpenSlide redraws them
        spoilt |= vendor == "aperio" and not all(all(page.databytecounts) for page in alike)
    return found


def _same_shape(size: tuple[int, int], full: tuple[int, int]) -> bool:
    """To within two pixels of `size`. OpenSlide takes a tiled label for a level."""
    return abs(size[0] * full[1] - size[1] * full[0]) <= 2 * sum(full)


def _shows_slide(alike: list[tifffile.TiffPage]) -> bool:
    return not any(_SIDE_PICTURE.search(page.description) for page in alike)


def _direct(level: OpenSlideLevel, page: tifffile.TiffPage, data: SharedFile) -> Level:
    """A tile's own markers can name another colour space than the file, which OpenSlide follows."""
    if not JpegLevel.can_read(page):
        return level
    tile_size = (page.tilewidth, page.tilelength)
    direct = JpegLevel(level.downsample, level.size, tile_size, level.name, data, page)
    ours, theirs = (
        reader.read(0, 0, 16, 16, 1) for reader in (direct, replace(level, tile_size=(16, 16)))
    )
    return direct if np.abs(ours.astype(int) - theirs).mean() < _COLOUR_TOLERANCE else level
