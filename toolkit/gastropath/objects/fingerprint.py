"""A small picture of an outline's tissue, stored on the outline as text."""

import base64
import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

SHADES = 15
LONGEST_SIDE_PX = 512
LONGEST_TEXT = 10_000

_VERSION = "1:"
_HEADER = struct.Struct("<iiHHd")
"""x, y, width, height and downsample."""
_MOST_BYTES = _HEADER.size + LONGEST_SIDE_PX**2
_LARGEST_DOWNSAMPLE = 1e6


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """`pixels` are 0 where there is no tissue, and else from 1 (palest) to `SHADES` (darkest).

    Each shade is equally common, so the strength of the stain does not show. One pixel spans
    `downsample` QuPath pixels, and `x` and `y` count such pixels from QuPath's origin.
    """

    pixels: NDArray[np.uint8]
    x: int
    y: int
    downsample: float

    def to_text(self) -> str:
        """The fingerprint in ASCII."""
        return _VERSION + base64.b64encode(zlib.compress(self.to_bytes())).decode("ascii")

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The inverse of `to_text`. Raises ValueError for damaged or oversized text."""
        content = _unpacked(text)
        x, y, width, height, downsample = _HEADER.unpack_from(content)
        pixels = np.frombuffer(content, np.uint8, offset=_HEADER.size).reshape(height, width)
        if not pixels.size or max(width, height) > LONGEST_SIDE_PX or pixels.max() > SHADES:
            raise ValueError("The fingerprint's picture is damaged.")
        if not 1 <= downsample <= _LARGEST_DOWNSAMPLE:
            raise ValueError("The fingerprint's scale is damaged.")
        return cls(pixels, x, y, downsample)

    def to_bytes(self) -> bytes:
        """All that the fingerprint holds, uncompressed."""
        height, width = self.pixels.shape
        return _HEADER.pack(self.x, self.y, width, height, self.downsample) + self.pixels.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fingerprint) and self.to_bytes() == other.to_bytes()

    def __hash__(self) -> int:
        return hash(self.to_bytes())


def _unpacked(text: str) -> bytes:
    if len(text) > LONGEST_TEXT or not text.startswith(_VERSION):
        raise ValueError("The text is not a fingerprint.")
    packed = base64.b64decode(text.removeprefix(_VERSION), validate=True)
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(packed, _MOST_BYTES)
    except zlib.error as error:
        raise ValueError("The fingerprint is damaged.") from error
    if not stream.eof or stream.unused_data or len(content) < _HEADER.size:
        raise ValueError("The fingerprint is incomplete or too large.")
    return content
