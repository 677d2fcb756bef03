"""Pyramid levels that are made of tiles: from memory, from OpenSlide, or as raw JPEG."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import BinaryIO, cast

import cv2
import numpy as np
import openslide
import simplejpeg
import tifffile

from gastropath.errors import GastropathError
from gastropath.slides.slide import GLASS, Pixels
from gastropath.slides.window import Window


def damaged(name: str, detail: object) -> GastropathError:
    return GastropathError(
        f"{name} is damaged or incomplete ({detail}). Copy it again from the scanner or archive."
    )


def shrink(pixels: Pixels, reduction: int) -> Pixels:
    """Average blocks of `reduction` pixels a side."""
    if reduction == 1:
        return pixels
    bottom, right = (-side % reduction for side in pixels.shape[:2])
    even = cv2.copyMakeBorder(pixels, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
    factor = 1 / reduction
    return cast(Pixels, cv2.resize(even, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))


@dataclass(frozen=True)
class TiledLevel(ABC):
    """A level that is put together from tiles whose sides are multiples of 8."""

    downsample: float
    size: tuple[int, int]
    tile_size: tuple[int, int]

    @abstractmethod
    def tile(self, column: int, row: int, reduction: int) -> Pixels: ...

    def read(self, x: int, y: int, width: int, height: int, reduction: int) -> Pixels:
        pixels = np.full((height, width, 3), GLASS, np.uint8)
        wanted = Window(x, y, width, height, 1)
        level_width, level_height = (-(-side // reduction) for side in self.size)
        present = wanted.clipped(Window(0, 0, level_width, level_height, 1))
        if not (present.width and present.height):
            return pixels
        across, down = (side // reduction for side in self.tile_size)
        for row in range(present.y // down, -(-(present.y + present.height) // down)):
            for column in range(present.x // across, -(-(present.x + present.width) // across)):
                place = Window(column * across, row * down, across, down, 1)
                part = place.clipped(present)
                pixels[part.within(wanted)] = self.tile(column, row, reduction)[part.within(place)]
        return pixels


@dataclass(frozen=True)
class PictureLevel(TiledLevel):
    pixels: Pixels

    @classmethod
    def of(cls, pixels: Pixels) -> "PictureLevel":
        return cls(1.0, (pixels.shape[1], pixels.shape[0]), (512, 512), pixels)

    def tile(self, column: int, row: int, reduction: int) -> Pixels:
        across, down = self.tile_size
        return shrink(self.pixels[row * down :, column * across :][:down, :across], reduction)


@dataclass(frozen=True)
class OpenSlideLevel(TiledLevel):
    name: str
    slide: openslide.OpenSlide
    index: int

    def tile(self, column: int, row: int, reduction: int) -> Pixels:
        across, down = self.tile_size
        corner = (round(column * across * self.downsample), round(row * down * self.downsample))
        try:
            rgba = np.asarray(self.slide.read_region(corner, self.index, self.tile_size))
        except openslide.OpenSlideError as error:
            raise damaged(self.name, error) from error
        pixels = cast(Pixels, cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB))
        pixels[rgba[..., 3] == 0] = GLASS
        return shrink(pixels, reduction)


@dataclass(frozen=True)
class SharedFile:
    """For several threads. A memory map would count all that was read as the process's memory."""

    file: BinaryIO
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def read(self, start: int, count: int) -> bytes:
        with self._turn:
            self.file.seek(start)
            return self.file.read(count)


@dataclass(frozen=True)
class JpegLevel(TiledLevel):
    """JPEG tiles decoded straight from a TIFF file, at reduced scale where that serves.

    This is several times faster than OpenSlide, which always decodes at full scale.
    """

    name: str
    data: SharedFile
    page: tifffile.TiffPage

    @staticmethod
    def can_read(page: tifffile.TiffPage) -> bool:
        return (
            page.is_tiled
            and page.compression == tifffile.COMPRESSION.JPEG
            and page.photometric in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
            and page.shape[2:] == (3,)
            and page.tilewidth % 8 == page.tilelength % 8 == 0
            and all(page.databytecounts)
        )

    def tile(self, column: int, row: int, reduction: int) -> Pixels:
        across, down = self.tile_size
        index = row * -(-self.size[0] // across) + column
        stored = self.data.read(self.page.dataoffsets[index], self.page.databytecounts[index])
        stream = self._header() + stored[2:]
        try:
            pixels: Pixels = simplejpeg.decode_jpeg(
                stream, min_width=across // reduction, min_height=down // reduction
            )
        except ValueError as error:
            raise damaged(self.name, error) from error
        return pixels

    def _header(self) -> bytes:
        """TIFF keeps the shared tables and the colour space outside the tiles' own streams."""
        transform = b"\0" if self.page.photometric == tifffile.PHOTOMETRIC.RGB else b"\1"
        adobe_marker = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00" + transform
        return b"\xff\xd8" + adobe_marker + (self.page.jpegtables or b"")[2:-2]
