"""Opening a file as a slide: its format, pixel size and bounds."""

import subprocess
import sys
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import openslide
import tifffile
from PIL import Image, UnidentifiedImageError

from gastropath.errors import GastropathError
from gastropath.pixel_size import checked_mpp, square_mpp
from gastropath.slides.levels import OpenSlideLevel, PictureLevel, damaged
from gastropath.slides.plain_tiff import checked_pages, no_colour, tiff_levels
from gastropath.slides.slide import GLASS, Pixels, Scene, Slide
from gastropath.slides.tissue import find_tissue

_PLAIN_TIFF_VENDORS = ("aperio", "generic-tiff")
"""Formats whose levels are whole TIFF pages with no overlap between tiles."""
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
"""Pillow goes by content, and would hand PostScript to Ghostscript."""
_DARKEST_GLASS = 64
_LONGEST_SIDE_MM = 250


class UnsupportedError(GastropathError):
    """The file may be whole, and another reader may open it."""


def open_slide(path: Path | str, mpp: float | None = None) -> Slide:
    """Open all that OpenSlide reads, or a PNG, JPEG or TIFF picture.

    `mpp` overrides the file's pixel size, and is needed where the file states none.
    """
    path = Path(path)
    if path.is_dir():
        raise GastropathError(
            f"{path} is a folder. Give one slide's file, or use `gastropath batch` for many."
        )
    if not path.is_file():
        raise GastropathError(f"There is no slide file at {path}. Check the path.")
    if vendor := openslide.OpenSlide.detect_format(path):
        return _open_scan(path, vendor, mpp)
    if path.suffix.lower() not in _PICTURE_SUFFIXES:
        raise _unreadable(path)
    if path.suffix.lower().startswith(".tif"):
        checked_pages(path)
    _refuse_black(pixels := read_picture(path), path)
    return picture_slide(pixels, checked_mpp(mpp, path.name), path.name)


def _refuse_black(pixels: Pixels, path: Path) -> None:
    if pixels.max() < _DARKEST_GLASS:
        raise GastropathError(
            f"{path.name} is nearly black, as 12-bit pictures are when stored in 16 bits. "
            "Save it as 8-bit RGB."
        )


def picture_slide(pixels: Pixels, mpp: float, name: str = "picture") -> Slide:
    return Slide(name, pixels.shape[1], pixels.shape[0], mpp, [PictureLevel.of(pixels)])


def read_picture(path: Path) -> Pixels:
    """A picture's pixels as stored, with glass where it is transparent."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=_PICTURE_FORMATS) as picture,
        ):
            if Image.getmodebase(picture.mode) != "RGB" and picture.mode != "P":
                raise no_colour(path.name)
            if not picture.has_transparency_data:
                return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
            glass = Image.new("RGBA", picture.size, (GLASS,) * 4)
            return np.asarray(Image.alpha_composite(glass, picture.convert("RGBA")).convert("RGB"))
    except UnidentifiedImageError as error:
        raise _unreadable(path) from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise GastropathError(
            f"{path.name} is too large for a plain picture. Save it as a tiled, pyramidal TIFF."
        ) from error
    except (OSError, SyntaxError, ValueError, TypeError, OverflowError) as error:
        raise damaged(path.name, error) from error


def _unreadable(path: Path) -> GastropathError:
    return GastropathError(
        f"{path.name} cannot be opened: it is damaged or incomplete, or neither a slide that "
        "OpenSlide reads nor a PNG, JPEG or TIFF picture."
    )


def _open_scan(path: Path, vendor: str, mpp: float | None) -> Slide:
    pages = checked_pages(path) if vendor in _PLAIN_TIFF_VENDORS else []
    with ExitStack() as resources:
        scan = resources.enter_context(_opened(path, vendor))
        mpp = checked_mpp(_stated_mpp(scan.properties, path) if mpp is None else mpp, path.name)
        x, y, width, height = _bounds(scan, vendor)
        if (side_mm := max(width, height) * mpp / 1000) > _LONGEST_SIDE_MM:
            raise GastropathError(
                f"{path.name} would be {side_mm:.0f} mm long at {mpp:g} µm a pixel, which no "
                "slide is. Check the pixel size."
            )
        levels = [
            OpenSlideLevel(downsample, size, (512, 512), path.name, scan, index)
            for index, (downsample, size) in enumerate(
                zip(scan.level_downsamples, scan.level_dimensions, strict=True)
            )
        ]
        if pages and pages[0].bitspersample > 8:
            _refuse_black(_middle(levels[-1]), path)
        used = tiff_levels(path, vendor, levels, pages, resources) if pages else levels
        scenes = _other_scenes(path, mpp) if vendor == "generic-tiff" else []
        return Slide(path.name, width, height, mpp, used, (x, y), resources.pop_all(), scenes)


def _other_scenes(path: Path, mpp: float) -> list[Scene]:
    scenes = []
    with tifffile.TiffFile(path) as tiff:
        for number, series in enumerate(tiff.series[1:] if tiff.is_ome else [], 2):
            if series.axes != "YXS" or series.name.lower().startswith(("label", "macro", "thumb")):
                continue
            pixels = series.levels[-1].asarray()
            scene = picture_slide(pixels, mpp * series.shape[1] / pixels.shape[1])
            if area_mm2 := find_tissue(scene).area * scene.mpp**2 / 1e6:
                scenes.append(Scene(f"scene {number}", area_mm2))
    return scenes


def _middle(level: OpenSlideLevel) -> Pixels:
    left, top = (max(side // 2 - 512, 0) for side in level.size)
    return level.read(left, top, level.size[0] - 2 * left, level.size[1] - 2 * top, 1)


def _opened(path: Path, vendor: str) -> openslide.OpenSlide:
    if vendor == "leica":  # OpenSlide 4.0 crashes where the XML lacks an objective or a level
        trial = "import openslide, sys; openslide.OpenSlide(sys.argv[1])"
        ended = subprocess.run([sys.executable, "-P", "-c", trial, path], capture_output=True)
        if ended.returncode not in (0, 1):
            raise damaged(path.name, "its description makes OpenSlide crash")
    try:
        return openslide.OpenSlide(path)
    except openslide.OpenSlideError as error:
        if "unsupported" in str(error).lower():
            raise UnsupportedError(
                f"OpenSlide cannot read {path.name} ({error}). Export it as a pyramidal TIFF with "
                "JPEG tiles."
            ) from error
        raise damaged(path.name, error) from error


def _stated_mpp(properties: Mapping[str, str], path: Path) -> float | None:
    if not {"openslide.mpp-x", "openslide.mpp-y"} <= properties.keys():
        return None
    across, down = (float(properties[f"openslide.mpp-{axis}"]) for axis in "xy")
    return square_mpp(across, down, path.name)


def _bounds(scan: openslide.OpenSlide, vendor: str) -> tuple[int, ...]:
    """QuPath crops a slide to its bounds when OpenSlide states all four.

    OpenSlide 4.0.1 does so for a generic TIFF with missing tiles too, but QuPath has 4.0.0.
    """
    keys = [f"openslide.bounds-{edge}" for edge in ("x", "y", "width", "height")]
    if vendor != "generic-tiff" and all(key in scan.properties for key in keys):
        return tuple(int(scan.properties[key]) for key in keys)
    return (0, 0, *scan.dimensions)
