"""The scanners' own formats and DICOM, which OpenSlide opens."""

import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import openslide

from gastropath.errors import GastropathError
from gastropath.pixel_size import settled_size
from gastropath.slides.aperio import aperio_levels
from gastropath.slides.colour_space import has_false_colour
from gastropath.slides.dicom import dicom_levels
from gastropath.slides.levels import OpenSlideLevel, SharedFile, TiledLevel
from gastropath.slides.refusals import UnsupportedError, damaged, false_colour
from gastropath.slides.slide import Slide
from gastropath.slides.tiff_image import size_in_tags
from gastropath.slides.tiff_pages import is_tiff, open_whole

_MOVED_BY_BIO_FORMATS = ("ventana", "zeiss")
_SIGN_OF_DAMAGE = re.compile(
    r"no such file|short read|end of file|\beof\b|truncated|couldn't (open|read|seek)", re.I
)
_SAMPLE_PX = (64, 64)
_TRIAL = """
import contextlib, openslide, sys
with contextlib.suppress(openslide.OpenSlideError):
    openslide.OpenSlide(sys.argv[1])
"""


def open_scan(path: Path, vendor: str, mpp: float | None, resources: ExitStack) -> Slide:
    """The slide in a file of OpenSlide's `vendor`. What must be closed goes into `resources`."""
    scan = resources.enter_context(_opened(path, vendor))
    levels: list[TiledLevel] = [
        OpenSlideLevel(downsample, size, (512, 512), path.name, scan, index)
        for index, (downsample, size) in enumerate(
            zip(scan.level_downsamples, scan.level_dimensions, strict=True)
        )
    ]
    sources = _stated_size(scan.properties)
    magnification = None
    if vendor == "aperio":
        _, pages = open_whole(path, resources)
        data = SharedFile(resources.enter_context(path.open("rb")))
        levels = aperio_levels(levels, pages, path.name, data)
        sources |= size_in_tags(pages[0])
        magnification = float(scan.properties.get("openslide.objective-power", 0))
    elif vendor == "dicom":
        levels = dicom_levels(path, levels, resources)
    size = settled_size(sources, mpp, path.name, magnification)
    _check_colours(levels[0])
    x, y, width, height = _bounds(scan)
    return Slide(
        path.name,
        width,
        height,
        size.mpp,
        levels,
        (x, y),
        mpp_override=size.override,
        mpp_doubt=size.doubt,
        nanometre_grid=_nanometre_grid(scan),
        origin_varies=vendor in _MOVED_BY_BIO_FORMATS,
    )


def _opened(path: Path, vendor: str) -> openslide.OpenSlide:
    if vendor == "leica":  # OpenSlide 4.0 crashes where the XML lacks an objective or a level
        ended = subprocess.run([sys.executable, "-P", "-c", _TRIAL, path], capture_output=True)
        if ended.returncode:
            raise _refusal(path, "its description makes OpenSlide crash")
    try:
        return openslide.OpenSlide(path)
    except openslide.OpenSlideError as error:
        raise _refusal(path, f"OpenSlide says: {error}") from error


def _refusal(path: Path, reason: str) -> GastropathError:
    """OpenSlide has one kind of error for damage and for variants that it does not know."""
    if is_tiff(path):
        with ExitStack() as resources:
            open_whole(path, resources)
    elif _SIGN_OF_DAMAGE.search(reason):
        return damaged(path.name, reason)
    return UnsupportedError(path.name, reason)


def _stated_size(properties: Mapping[str, str]) -> dict[str, tuple[float, float]]:
    across, down = (properties.get(f"openslide.mpp-{axis}") for axis in "xy")
    return {"its description": (float(across), float(down))} if across and down else {}


def _check_colours(level: TiledLevel) -> None:
    if not isinstance(level, OpenSlideLevel):
        return
    small = replace(level, tile_size=_SAMPLE_PX)
    if has_false_colour([small.tile(*place, 1) for place in small.sampled_tiles()]):
        raise false_colour(level.name)


def _bounds(scan: openslide.OpenSlide) -> tuple[int, ...]:
    """QuPath crops a slide to its bounds when OpenSlide states all four."""
    keys = [f"openslide.bounds-{edge}" for edge in ("x", "y", "width", "height")]
    if all(key in scan.properties for key in keys):
        return tuple(int(scan.properties[key]) for key in keys)
    return (0, 0, *scan.dimensions)


def _nanometre_grid(scan: openslide.OpenSlide) -> tuple[float, float, float, float] | None:
    """Hamamatsu states where the scan's centre lies."""
    try:
        x, y = (float(scan.properties[f"hamamatsu.{a}OffsetFromSlideCentre"]) for a in "XY")
        across, down = (1000 * float(scan.properties[f"openslide.mpp-{a}"]) for a in "xy")
    except (KeyError, ValueError):
        return None
    width, height = scan.dimensions
    return x - across * width / 2, y - down * height / 2, across, down
