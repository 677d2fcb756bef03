"""Opening a file as a slide: its format, pixel size and bounds."""

import logging
import math
import mmap
import struct
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import openslide
import tifffile
from PIL import Image, UnidentifiedImageError

from gastropath.errors import GastropathError
from gastropath.pixel_size import checked_mpp
from gastropath.slides.levels import JpegLevel, OpenSlideLevel, PictureLevel, damaged
from gastropath.slides.slide import GLASS, Level, Pixels, Slide

_PLAIN_TIFF_VENDORS = ("aperio", "generic-tiff")
"""Formats whose levels are whole TIFF pages with no overlap between tiles."""
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def open_slide(path: Path | str, mpp: float | None = None) -> Slide:
    """Open all that OpenSlide reads, or a PNG, JPEG or TIFF picture.

    `mpp` overrides the file's pixel size, and is needed where the file states none.
    """
    path = Path(path)
    if not path.is_file():
        raise GastropathError(f"There is no slide file at {path}.")
    if openslide.OpenSlide.detect_format(path):
        return _open_scan(path, mpp)
    if path.suffix.lower() not in _PICTURE_SUFFIXES:
        raise _unreadable(path)
    if path.suffix.lower().startswith(".tif"):
        _whole_pages(path)
    pixels = read_picture(path)
    return picture_slide(pixels, checked_mpp(mpp, path.name), path.name)


def picture_slide(pixels: Pixels, mpp: float, name: str = "picture") -> Slide:
    return Slide(name, pixels.shape[1], pixels.shape[0], mpp, [PictureLevel.of(pixels)])


def read_picture(path: Path) -> Pixels:
    """A picture's pixels as stored, with glass where it is transparent."""
    try:
        with Image.open(path) as picture:
            if Image.getmodebase(picture.mode) != "RGB" and picture.mode != "P":
                raise GastropathError(f"{path.name} has no colour. Use a colour picture of H&E.")
            glass = Image.new("RGBA", picture.size, (GLASS,) * 4)
            return np.asarray(Image.alpha_composite(glass, picture.convert("RGBA")).convert("RGB"))
    except UnidentifiedImageError as error:
        raise _unreadable(path) from error
    except Image.DecompressionBombError as error:
        raise GastropathError(
            f"{path.name} is too large for a plain picture. Save it as a tiled, pyramidal TIFF."
        ) from error
    except OSError as error:
        raise damaged(path.name, error) from error


def _unreadable(path: Path) -> GastropathError:
    return GastropathError(
        f"{path.name} cannot be opened: it is damaged or incomplete, or neither a slide that "
        "OpenSlide reads nor a PNG, JPEG or TIFF picture."
    )


def _open_scan(path: Path, mpp: float | None) -> Slide:
    with ExitStack() as resources:
        try:
            scan = resources.enter_context(openslide.OpenSlide(path))
        except openslide.OpenSlideError as error:
            raise damaged(path.name, error) from error
        levels = _levels(path, scan, resources)
        mpp = checked_mpp(_stated_mpp(scan.properties, path) if mpp is None else mpp, path.name)
        x, y, width, height = _bounds(scan)
        return Slide(path.name, width, height, mpp, levels, (x, y), resources.pop_all())


def _stated_mpp(properties: Mapping[str, str], path: Path) -> float | None:
    if not {"openslide.mpp-x", "openslide.mpp-y"} <= properties.keys():
        return None
    across, down = (float(properties[f"openslide.mpp-{axis}"]) for axis in "xy")
    if not math.isclose(across, down, rel_tol=0.05):
        raise GastropathError(
            f"{path.name} states pixels of {across:g} by {down:g} µm, which are not square. "
            "Give the true pixel size with --mpp."
        )
    return (across + down) / 2


def _bounds(scan: openslide.OpenSlide) -> tuple[int, ...]:
    """QuPath crops a slide to its bounds when the file states all four."""
    keys = [f"openslide.bounds-{edge}" for edge in ("x", "y", "width", "height")]
    if all(key in scan.properties for key in keys):
        return tuple(int(scan.properties[key]) for key in keys)
    return (0, 0, *scan.dimensions)


def _levels(path: Path, scan: openslide.OpenSlide, resources: ExitStack) -> list[Level]:
    layers = list(zip(scan.level_downsamples, scan.level_dimensions, strict=True))
    levels: list[Level] = [
        OpenSlideLevel(downsample, size, (512, 512), path.name, scan, index)
        for index, (downsample, size) in enumerate(layers)
    ]
    if scan.properties["openslide.vendor"] not in _PLAIN_TIFF_VENDORS:
        return levels
    file = resources.enter_context(path.open("rb"))
    data = resources.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    pages = {(page.imagewidth, page.imagelength): page for page in _whole_pages(path)[::-1]}
    for index, (downsample, size) in enumerate(layers):
        if JpegLevel.can_read(page := pages[size]):
            tile_size = (page.tilewidth, page.tilelength)
            levels[index] = JpegLevel(downsample, size, tile_size, path.name, data, page)
    return levels


def _whole_pages(path: Path) -> list[tifffile.TiffPage]:
    """The file's pages. OpenSlide itself opens a file whose end is cut off."""
    try:
        with tifffile.TiffFile(path) as tiff:
            pages = [page.aspage() for page in tiff.pages]
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            page_missing = any(tiff.filehandle.read(tiff.tiff.offsetsize))
        end = max(np.add(page.dataoffsets, page.databytecounts).max() for page in pages)
    except (ValueError, struct.error) as error:
        raise damaged(path.name, error) from error
    if page_missing or end > path.stat().st_size:
        raise damaged(path.name, "its end is cut off")
    return pages
