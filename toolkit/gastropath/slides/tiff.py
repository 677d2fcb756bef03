"""OME-TIFF, ImageJ's TIFF and every plain one: which image is the slide, and which are scenes."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from gastropath.pixel_size import settled_size
from gastropath.slides.colour_space import has_false_colour
from gastropath.slides.imagej import imagej_images
from gastropath.slides.levels import PictureLevel, SharedFile, TiledLevel, downsample_of
from gastropath.slides.ome import ome_images
from gastropath.slides.pictures import read_picture
from gastropath.slides.refusals import UnsupportedError, blamed_on, false_colour, no_colour
from gastropath.slides.scenes import scenes_with_tissue
from gastropath.slides.slide import Slide
from gastropath.slides.tiff_image import TiffImage, aperio_size, plain_images
from gastropath.slides.tiff_levels import TiffLevel, has_jpeg_tiles, jpeg_level, segment_size
from gastropath.slides.tiff_pages import open_whole, size_of

_DECODED_HERE = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.MINISBLACK)
_LARGEST_STRIP_PIXELS = 178_000_000
_MOST_SCENES = 100
_SMALLEST_UNSIZED_SCENE = 0.1
"""As a part of the largest scan's pixels."""
_DARKEST_BRIGHTFIELD = 64


def open_tiff(path: Path, mpp: float | None, resources: ExitStack) -> Slide:
    """The first scan in the file. What must be closed goes into `resources`."""
    tiff, pages = open_whole(path, resources)
    data = SharedFile(resources.enter_context(path.open("rb")))
    with blamed_on(path.name):
        first, *others = _scans(_images(tiff, pages), tiff)
        levels = _levels(first, path, data)
        size = settled_size(first.sizes, mpp, path.name)
        slide = Slide(path.name, *size_of(first.page), size.mpp, levels)
        coloured = [image for image in others if _has_colour(image.levels[0])]
        scenes = scenes_with_tissue((_scene(image, slide, path, data) for image in coloured), slide)
    return replace(slide, other_scenes=scenes, mpp_override=size.override, mpp_doubt=size.doubt)


def _images(tiff: tifffile.TiffFile, pages: list[tifffile.TiffPage]) -> list[TiffImage]:
    if tiff.is_ome:
        return ome_images(tiff, pages)
    if tiff.is_imagej:
        return imagej_images(tiff, pages)
    return plain_images(pages, aperio_size(pages[0].description))


def _scans(images: list[TiffImage], tiff: tifffile.TiffFile) -> list[TiffImage]:
    """Without labels and overviews, which lack the pixel size or the tiles that a scan has."""
    named = [image for image in images if not image.beside] or images
    largest = max(named, key=lambda image: image.area_px)

    def is_scan(image: TiffImage) -> bool:
        if image.mpp or len(image.levels) > 1 or size_of(image.page) == size_of(largest.page):
            return True
        sizeable = image.area_px > _SMALLEST_UNSIZED_SCENE * largest.area_px
        return (sizeable or not largest.mpp) and image.page.is_tiled == largest.page.is_tiled

    scans = list(filter(is_scan, named))
    first = scans[0] if tiff.is_ome else images[0]
    if first is not largest and not first.mpp:
        cause = "it starts with a smaller picture than its largest, such as a label"
        raise UnsupportedError(tiff.filename, cause)
    if len(scans) > _MOST_SCENES:
        raise UnsupportedError(tiff.filename, f"it has over {_MOST_SCENES} scenes")
    return scans


def _levels(image: TiffImage, path: Path, data: SharedFile) -> list[TiledLevel]:
    page = image.page
    if page.tags.valueof("Orientation", 1) in range(2, 9) and not has_jpeg_tiles(page):
        cause = "it is marked as turned or mirrored, which only some viewers follow"
        raise UnsupportedError(path.name, cause)
    if _is_for_pillow(page) and page.index == 0:
        return [PictureLevel.of(read_picture(path))]
    levels: list[TiledLevel] = []
    for planes in image.levels:
        downsample = downsample_of(size_of(planes[0]), size_of(page))
        if has_jpeg_tiles(planes[0]):
            levels.append(jpeg_level(planes[0], downsample, path.name, data))
        else:
            _check_decodable(planes, path.name)
            levels.append(TiffLevel.of(planes, downsample, path.name, data))
    if isinstance(levels[-1], TiffLevel):
        _check_colours(levels[-1])
    return levels


def _is_for_pillow(page: tifffile.TiffPage) -> bool:
    """Palettes, CMYK and two early ways to store YCbCr."""
    subsampled = page.is_subsampled and page.compression != COMPRESSION.JPEG
    old = page.compression == COMPRESSION.OJPEG
    return page.photometric not in _DECODED_HERE or subsampled or old


def _has_colour(planes: list[tifffile.TiffPage]) -> bool:
    channels = sum(page.samplesperpixel for page in planes)
    return channels == 3 or (channels > 3 and planes[0].photometric != PHOTOMETRIC.MINISBLACK)


def _check_decodable(planes: list[tifffile.TiffPage], name: str) -> None:
    page = planes[0]
    if not _has_colour(planes):
        raise no_colour(name)
    if _is_for_pillow(page) or page.dtype not in (np.uint8, np.uint16) or page.bitspersample < 8:
        raise UnsupportedError(name, "its pixels are not RGB of 8 to 16 bits")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise UnsupportedError(name, f"its compression is of kind {int(page.compression)}")
    if max(math.prod(segment_size(page)), page.imagewidth * 256) > _LARGEST_STRIP_PIXELS:
        raise UnsupportedError(name, "it is too large to read without tiles")
    if any(len(plane.dataoffsets) < math.prod(page.chunked) for plane in planes):
        raise ValueError("its strips do not fit its size")


def _check_colours(level: TiffLevel) -> None:
    """Fluorescence has a dark ground. JPEG strips that are decoded wrongly cannot be mended."""
    page = level.planes[0]
    if page.photometric == PHOTOMETRIC.MINISBLACK:
        if all(np.median(sample) < _DARKEST_BRIGHTFIELD for sample in level.colour_samples()):
            raise no_colour(level.name)
    elif page.compression == COMPRESSION.JPEG:
        samples = [level.tile(*place, 8) for place in level.sampled_tiles()]
        if has_false_colour(samples):
            raise false_colour(level.name)


def _scene(image: TiffImage, slide: Slide, path: Path, data: SharedFile) -> Slide:
    levels = _levels(image, path, data)
    return Slide(path.name, *size_of(image.page), image.mpp or slide.mpp, levels)
