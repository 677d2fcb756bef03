"""DICOM slides, which have a file for each level: finding them, and their JPEG frames."""

import math
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.slides.levels import JpegLevel, SharedFile, TiledLevel
from gastropath.slides.refusals import blamed_on

_WHOLE_SLIDE_CLASS = "1.2.840.10008.5.1.4.1.1.77.1.6"
_BASELINE_JPEG = "1.2.840.10008.1.2.4.50"
_PER_FRAME_TAG = 0x52009230
_PIXEL_DATA_TAG = 0x7FE00010
_PIXEL_DATA_START = b"\xe0\x7f\x10\x00OB\x00\x00\xff\xff\xff\xff"
_ITEM = struct.Struct("<4sI")
_ITEM_TAG = b"\xfe\xff\x00\xe0"


@dataclass(frozen=True)
class _DicomFile:
    path: Path
    series: str
    is_level: bool
    """Not a label, overview or thumbnail."""
    size: tuple[int, int]
    tile_size: tuple[int, int]
    jpeg_frames: int
    """0 unless they are JPEG and lie row by row."""
    tagged_ycbcr: bool
    header_bytes: int


def is_dicom(path: Path) -> bool:
    """By its first bytes, since such files often have no suffix."""
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def dicom_slides_among(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each DICOM slide, the file of its finest level and all its files."""
    series: dict[tuple[Path, str], list[_DicomFile]] = {}
    for file in _readable(paths):
        series.setdefault((file.path.parent, file.series), []).append(file)
    slides = {}
    for files in series.values():
        if levels := [file for file in files if file.is_level]:
            finest = max(levels, key=lambda level: level.size[0])
            slides[finest.path] = [file.path for file in files]
    return slides


def dicom_levels(path: Path, levels: list[TiledLevel], resources: ExitStack) -> list[TiledLevel]:
    """OpenSlide's `levels` of the slide that `path` is part of, read directly where they can be."""
    series = _described(path).series
    by_size = {level.size: level for level in levels}
    for file in _readable(path.parent.iterdir()):
        if file.series == series and file.is_level and file.size in by_size:
            by_size[file.size] = _direct(by_size[file.size], file, resources)
    return list(by_size.values())


def _readable(paths: Iterable[Path]) -> Iterator[_DicomFile]:
    """Like OpenSlide, this passes over what it cannot read, which may be of another slide."""
    for path in sorted(paths):
        if path.is_file() and is_dicom(path):
            with suppress(GastropathError):
                yield _described(path)


def _described(path: Path) -> _DicomFile:
    from pydicom.filereader import read_partial  # slow to load, and no other slide needs it

    with blamed_on(path.name), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        header = read_partial(file, lambda tag, *_: tag in (_PER_FRAME_TAG, _PIXEL_DATA_TAG))
        whole_slide = header.file_meta.MediaStorageSOPClassUID == _WHOLE_SLIDE_CLASS
        jpeg = header.file_meta.TransferSyntaxUID == _BASELINE_JPEG
        in_rows = header.get("DimensionOrganizationType") == "TILED_FULL"
        return _DicomFile(
            path,
            str(header.SeriesInstanceUID),
            whole_slide and "VOLUME" in header.ImageType,
            (int(header.TotalPixelMatrixColumns), int(header.TotalPixelMatrixRows)),
            (int(header.Columns), int(header.Rows)),
            int(header.get("NumberOfFrames", 0)) if jpeg and in_rows else 0,
            header.PhotometricInterpretation != "RGB",
            file.tell(),
        )


def _direct(level: TiledLevel, file: _DicomFile, resources: ExitStack) -> TiledLevel:
    """The level as it is, unless each of its tiles is one whole JPEG stream."""
    across, down = file.tile_size
    if not (across and down) or across % 8 or down % 8:
        return level
    tiles = math.ceil(file.size[0] / across) * math.ceil(file.size[1] / down)
    if file.jpeg_frames != tiles:
        return level
    data = SharedFile(resources.enter_context(file.path.open("rb")))
    if data.read(file.header_bytes, len(_PIXEL_DATA_START)) != _PIXEL_DATA_START:
        return level
    with blamed_on(file.path.name):
        items = list(_items(data, file.header_bytes + len(_PIXEL_DATA_START)))
    if len(items) != 1 + tiles:
        return level
    offsets, lengths = zip(*items[1:], strict=True)
    return JpegLevel(
        level.downsample,
        level.size,
        file.tile_size,
        file.path.name,
        data,
        offsets,
        lengths,
        b"",
        file.tagged_ycbcr,
    )


def _items(data: SharedFile, position: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each item of pixel data: a table, and then the frames' parts."""
    while len(item := data.read(position, _ITEM.size)) == _ITEM.size:
        tag, length = _ITEM.unpack(item)
        if tag != _ITEM_TAG:
            return
        yield position + _ITEM.size, length
        position += _ITEM.size + length
    raise ValueError("its end is cut off")
