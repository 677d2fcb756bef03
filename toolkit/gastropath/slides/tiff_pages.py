"""The pages of a TIFF file, checked for damage."""

import logging
import math
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import tifffile

from gastropath.slides.refusals import UnsupportedError, blamed_on

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SIDE_PICTURE = re.compile(r"(^|[-#\[>] ?)(label|macro|thumbnail)\b", re.I | re.MULTILINE)
_LARGEST_TILE_PIXELS = 8192**2
_MOST_PAGES = 2000

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def is_tiff(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def open_whole(
    path: Path, resources: ExitStack
) -> tuple[tifffile.TiffFile, list[tifffile.TiffPage]]:
    """The file and its chain of pages. Other readers open a file whose end is cut off."""
    with blamed_on(path.name):
        tiff = resources.enter_context(tifffile.TiffFile(path, _multifile=False))
        pages = _chain(tiff)
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if not pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
            raise ValueError("its end is cut off")
        for page in pages:
            _check(page)
    return tiff, pages


def sub_pages(page: tifffile.TiffPage) -> list[tifffile.TiffPage]:
    """The coarser levels that hang from `page`, as in OME-TIFF."""
    found = []
    for number, offset in enumerate((page.subifds or ())[:_MOST_PAGES]):
        if offset >= page.parent.filehandle.size:
            raise ValueError("its end is cut off")
        page.parent.filehandle.seek(offset)
        found.append(tifffile.TiffPage(page.parent, (page.index, number)))
        _check(found[-1])
    return found


def _chain(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    pages: dict[int, tifffile.TiffPage] = {}
    for page in tiff.pages:
        if page.offset in pages:
            raise ValueError("its pages run in a circle")
        if len(pages) == _MOST_PAGES:
            raise UnsupportedError(tiff.filename, f"it has over {_MOST_PAGES} pages")
        pages[page.offset] = page.aspage()
    return list(pages.values())


def _check(page: tifffile.TiffPage) -> None:
    if np.add(page.dataoffsets, page.databytecounts).max() > page.parent.filehandle.size:
        raise ValueError("its end is cut off")
    sides = (*size_of(page), page.samplesperpixel)
    fits = all(isinstance(side, int) and side > 0 for side in sides)
    if fits and page.is_tiled:
        fits = 0 < page.tilewidth * page.tilelength <= _LARGEST_TILE_PIXELS
        fits = fits and len(page.dataoffsets) >= math.prod(page.chunked)
    if not fits:
        raise ValueError("its tiles do not fit its size")


def size_of(page: tifffile.TiffPage) -> tuple[int, int]:
    """Width and height."""
    return page.imagewidth, page.imagelength


def same_shape(size: tuple[int, int], full: tuple[int, int]) -> bool:
    """To within two pixels of `size`."""
    return abs(size[0] * full[1] - size[1] * full[0]) <= 2 * sum(full)


def is_side_picture(description: str) -> bool:
    """Whether a page's description or an image's name calls it a label, macro or thumbnail."""
    return bool(_SIDE_PICTURE.search(description))
