"""Pyramid levels that are made of tiles: from memory, from OpenSlide, or as raw JPEG."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO, cast

import cv2
import numpy as np
import openslide
import simplejpeg

from gastropath.slides.colour_space import is_ycbcr
from gastropath.slides.refusals import UnsupportedError, damaged
from gastropath.slides.slide import GLASS, Pixels
from gastropath.slides.window import Window

_SAMPLED_PLACES = [(x / 8, y / 8) for y in (4, 1, 7) for x in (4, 0, 6, 2)]
"""As parts of a level's width and height."""
_KEPT_BYTES = 96 * 10**6
_ADOBE_MARKER = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"
_START_OF_SCAN = b"\xff\xda"


def downsample_of(size: tuple[int, int], full: tuple[int, int]) -> float:
    """How many pixels of the `full` size one pixel of `size` spans, as OpenSlide reckons it."""
    return (full[0] / size[0] + full[1] / size[1]) / 2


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

    def sampled_tiles(self) -> list[tuple[int, int]]:
        """The columns and rows of a few tiles from all over the level."""
        columns, rows = np.divide(self.size, self.tile_size)
        return list(dict.fromkeys((int(x * columns), int(y * rows)) for x, y in _SAMPLED_PLACES))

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
            refusal = UnsupportedError if "support" in str(error) else damaged
            raise refusal(self.name, error) from error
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
    """JPEG tiles decoded straight from a TIFF or DICOM file, at reduced scale where that serves.

    This is several times faster than OpenSlide, which always decodes at full scale.
    """

    name: str
    data: SharedFile
    offsets: Sequence[int]
    lengths: Sequence[int]
    """In bytes, row by row. A tile of length 0 was not scanned."""
    tables: bytes
    """A JPEG stream with the tables that all tiles share, or nothing."""
    tagged_ycbcr: bool
    _kept: dict[tuple[int, int, int], Pixels] = field(default_factory=dict, repr=False)

    def tile(self, column: int, row: int, reduction: int) -> Pixels:
        """The first tiles at half scale are kept, since two networks read them in turn.

        The next one reads at full scale, and needs the memory.
        """
        if reduction == 1:
            self._kept.clear()
        pixels = self._kept.get((column, row, reduction))
        if pixels is None:
            pixels = self._fresh(column, row, reduction)
            if reduction == 2 and len(self._kept) * pixels.nbytes < _KEPT_BYTES:
                self._kept[column, row, reduction] = pixels
        return pixels

    def _fresh(self, column: int, row: int, reduction: int) -> Pixels:
        if stream := self._stream(column, row):
            return self._decoded(stream, reduction, self._ycbcr)
        across, down = self.tile_size
        return np.full((down // reduction, across // reduction, 3), GLASS, np.uint8)

    @cached_property
    def _ycbcr(self) -> bool:
        first = next(self._sampled_streams(), b"")
        stated = self.tagged_ycbcr or b"JFIF\0" in first.partition(_START_OF_SCAN)[0]
        samples = (self._decoded(stream, 8, ycbcr=False) for stream in self._sampled_streams())
        return is_ycbcr(samples, stated)

    def _sampled_streams(self) -> Iterator[bytes]:
        """The longest is one of them, as it holds tissue even where most tiles are missing."""
        row, column = divmod(int(np.argmax(self.lengths)), self._columns)
        places = [*self.sampled_tiles(), (column, row)]
        return filter(None, (self._stream(*place) for place in places))

    @property
    def _columns(self) -> int:
        return -(-self.size[0] // self.tile_size[0])

    def _stream(self, column: int, row: int) -> bytes:
        index = row * self._columns + column
        return self.data.read(self.offsets[index], self.lengths[index])

    def _decoded(self, stream: bytes, reduction: int, ycbcr: bool) -> Pixels:
        """Our own marker names the colour space, and those in the file are made void."""
        header, marker, scan = stream[2:].partition(_START_OF_SCAN)
        header = (self.tables[2:-2] + header).replace(b"JFIF\0", b"void\0")
        header = header.replace(b"\x0eAdobe", b"\x0evoid\0")
        whole = b"".join([b"\xff\xd8", _ADOBE_MARKER, bytes([ycbcr]), header, marker, scan])
        across, down = self.tile_size
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(whole)
            if width > across or height > down:
                raise ValueError("a tile is larger than the file says")
            small = {"min_width": -(-width // reduction), "min_height": -(-height // reduction)}
            pixels: Pixels = simplejpeg.decode_jpeg(whole, **small)
        except (ValueError, KeyError) as error:
            raise damaged(self.name, error) from error
        if (width, height) == self.tile_size:
            return pixels
        tile = np.full((down // reduction, across // reduction, 3), GLASS, np.uint8)
        tile[: pixels.shape[0], : pixels.shape[1]] = pixels
        return tile
