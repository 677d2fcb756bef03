"""Opening a file as a slide, with the reader that suits it."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import openslide

from gastropath.errors import GastropathError, printable
from gastropath.pixel_size import checked_mpp
from gastropath.slides.dicom import dicom_slides_among, is_dicom
from gastropath.slides.pictures import picture_slide, read_picture
from gastropath.slides.refusals import UnsupportedError, damaged
from gastropath.slides.scanners import open_scan
from gastropath.slides.slide import Slide
from gastropath.slides.tiff import open_tiff
from gastropath.slides.tiff_pages import is_tiff

__all__ = ["UnsupportedError", "open_slide", "picture_slide", "read_picture"]

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff")
_TIFF_SUFFIXES = (".svs", ".ndpi", ".scn", ".bif", ".btf", ".tf2", ".tf8", ".qptiff")
_DARKEST_GLASS = 64
_LONGEST_SIDE_MM = 250


def open_slide(path: Path | str, mpp: float | None = None) -> Slide:
    """Open a scanner's file, a TIFF, a plain picture, or the folder of one DICOM slide.

    `mpp` overrides the file's pixel size, and is needed where the file states none.
    """
    path = Path(path)
    if path.is_dir():
        slide = open_slide(_only_dicom_slide(path), mpp)
        return replace(slide, name=printable(path.resolve().name))
    if not path.is_file():
        raise GastropathError(f"There is no slide file at {path}. Check the path.")
    with ExitStack() as resources:
        try:
            slide = _opened(path, mpp, resources)
        except OSError as error:
            raise GastropathError(
                f"{path.name} cannot be read: {error.strerror}. Check its disk and permissions."
            ) from error
        _check_length(slide)
        return replace(slide, name=printable(path.name), resources=resources.pop_all())


def _only_dicom_slide(folder: Path) -> Path:
    slides = list(dicom_slides_among(folder.iterdir()))
    if len(slides) == 1:
        return slides[0]
    held = f" of {len(slides)} DICOM slides" if slides else ""
    raise GastropathError(
        f"{folder} is a folder{held}. Give one slide's file, or use `gastropath batch` for many."
    )


def _opened(path: Path, mpp: float | None, resources: ExitStack) -> Slide:
    vendor = openslide.OpenSlide.detect_format(path)
    if vendor not in (None, "generic-tiff"):
        try:
            return open_scan(path, str(vendor), mpp, resources)
        except UnsupportedError:
            if vendor != "aperio":
                raise
    if path.suffix.lower() == ".vsi":  # a TIFF of previews, with the scan in other files
        raise UnsupportedError(path.name, "only Bio-Formats reads its format")
    if is_tiff(path):
        return open_tiff(path, mpp, resources)
    if path.suffix.lower() in _PICTURE_SUFFIXES:
        return _open_picture(path, mpp)
    if path.suffix.lower() in _TIFF_SUFFIXES or not path.stat().st_size:
        raise damaged(path.name, "it does not hold what its name says")
    if path.suffix.lower() == ".mrxs":
        raise damaged(path.name, f"the folder {path.stem} beside it, with Slidedat.ini, is missing")
    if is_dicom(path):
        raise UnsupportedError(path.name, "it is DICOM, but not a whole-slide image")
    raise UnsupportedError(
        path.name, "it is not a slide or picture in a format that Gastropath reads"
    )


def _open_picture(path: Path, mpp: float | None) -> Slide:
    pixels = read_picture(path)
    if pixels.max() < _DARKEST_GLASS:
        raise GastropathError(
            f"{path.name} is nearly black, as 12-bit pictures are when stored in 16 bits. "
            "Save it as TIFF, or as 8-bit RGB."
        )
    return picture_slide(pixels, checked_mpp(mpp, path.name), path.name)


def _check_length(slide: Slide) -> None:
    side_mm = max(slide.width, slide.height) * slide.mpp / 1000
    if side_mm > _LONGEST_SIDE_MM:
        raise GastropathError(
            f"{slide.name} would be {side_mm:.0f} mm long at {slide.mpp:g} µm a pixel, which no "
            "slide is. Check the pixel size."
        )
