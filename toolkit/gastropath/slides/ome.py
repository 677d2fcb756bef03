"""The images in an OME-TIFF. tifffile finds their pages, and the XML gives sizes and channels."""

import re
from xml.etree.ElementTree import Element

import numpy as np
import tifffile

from gastropath.pixel_size import Sizes
from gastropath.slides.refusals import UnsupportedError
from gastropath.slides.tiff_image import UM_IN_UNIT, TiffImage, image_of, in_rgb_order, plain_images

_PRIMARIES = {"red": 0, "r": 0, "green": 1, "g": 1, "blue": 2, "b": 2}
_OME_PRIMARIES = {0xFF0000: 0, 0x00FF00: 1, 0x0000FF: 2}
_NUMBERED_CHANNEL = re.compile(r"(c|ch|channel)?[\s:_\d]*")
_MOST_OME_PLANES = 100_000


def ome_images(tiff: tifffile.TiffFile, pages: list[tifffile.TiffPage]) -> list[TiffImage]:
    """All images in the file's order. Of a stack, only the first plane."""
    from defusedxml.ElementTree import fromstring  # no other slide needs it

    root = fromstring(pages[0].description, forbid_dtd=True)
    described = [
        (image.get("Name", ""), pixels)
        for image in root.iterfind("{*}Image")
        for pixels in image.iterfind("{*}Pixels")
        if pixels.find("{*}TiffData") is not None
    ]
    if sum(_plane_count(pixels) for _, pixels in described) > _MOST_OME_PLANES:
        raise UnsupportedError(tiff.filename, f"it describes over {_MOST_OME_PLANES} planes")
    if len(tiff.series) != len(described) or tiff.series[0].kind != "ome":
        if len(described) > 1:
            raise UnsupportedError(tiff.filename, "its images lie partly in other files")
        width = str(pages[0].imagewidth)  # a description that was copied may be of another size
        fitting = [pixels for _, pixels in described if pixels.get("SizeX") == width]
        return plain_images(pages, _ome_size(fitting[0]) if fitting else {})
    images = []
    for series, (name, pixels) in zip(tiff.series, described, strict=True):
        planes = [pages[index] for index in _first_plane(series)]
        if len(planes) == 3:
            channels = pixels.findall("{*}Channel")
            planes = in_rgb_order(planes, [_primary(*numbered) for numbered in enumerate(channels)])
        images.append(image_of(planes, _ome_size(pixels), name))
    if len(images) == 1 and len(images[0].levels) == len(tiff.series[0]) == 1:
        return plain_images(pages, images[0].sizes)  # its levels may follow as pages
    return images


def _plane_count(pixels: Element) -> int:
    """At most. tifffile makes a list of this length."""
    count = 1
    for axis in "CZT":
        count *= abs(int(pixels.get(f"Size{axis}", 1)))
    listed = (data.get(key, 0) for data in pixels for key in ("PlaneCount", "NumPlanes"))
    return count + sum(abs(int(number)) for number in listed)


def _first_plane(series: tifffile.TiffPageSeries) -> list[int]:
    """The numbers of the pages that hold its channels."""
    outer = len(series.shape) - len(series.keyframe.shape)
    places = np.arange(len(series)).reshape(series.shape[:outer])
    first = tuple(slice(None) if axis == "C" else 0 for axis in series.axes[:outer])
    frames = [series[int(place)] for place in np.ravel(places[first])]
    numbers = [frame.index for frame in frames if frame is not None]
    if len(numbers) < len(frames):
        raise ValueError("a plane is missing")
    return numbers


def _ome_size(pixels: Element) -> Sizes:
    sides = [
        float(pixels.get(f"PhysicalSize{axis}", "0").replace(",", "."))
        * UM_IN_UNIT.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"), 0)
        for axis in "XY"
    ]
    return {"its OME description": (sides[0], sides[1])} if all(sides) else {}


def _primary(number: int, channel: Element) -> int | None:
    """0, 1 or 2 for red, green or blue, and None for a channel that is named after a dye."""
    name = channel.get("Name", "").strip().lower()
    if not _NUMBERED_CHANNEL.fullmatch(name):
        return _PRIMARIES.get(name)
    colour = int(channel.get("Color", -1)) >> 8 & 0xFFFFFF
    return _OME_PRIMARIES.get(colour, number)
