"""Reading a QuPath image's pixels ourselves, where we can be sure to see what QuPath sees."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import openslide

from gastropath.errors import GastropathError
from gastropath.pixel_size import square_mpp
from gastropath.slides import Pixels, Slide, open_slide
from gastropath.slides.refusals import UnsupportedError
from gastropath.slides.slide import Level

Json = Mapping[str, Any]

_TURNS = {"ROTATE_NONE": 0, "ROTATE_90": 1, "ROTATE_180": 2, "ROTATE_270": 3}
_SAME_IN_EVERY_READER = (None, "aperio", "dicom", "generic-tiff")
"""OpenSlide's names of formats. Bio-Formats crops, stitches or splits the others its own way."""


class UnmatchedImageError(GastropathError):
    """Only QuPath can give this image's pixels."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name} cannot be read outside QuPath: {reason}. Analyse it in QuPath.")


def path_of(uri: str) -> Path:
    parts = urlsplit(uri)
    return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))


@dataclass(frozen=True)
class QuPathImage:
    """`builder` and `metadata` are QuPath's own JSON, as in `project.qpproj`."""

    name: str
    builder: Json
    metadata: Json
    moved: tuple[Path, Path] | None = None
    """The folder where the project was last saved, and the one where it is now."""

    @property
    def mpp(self) -> float | None:
        """The pixel size set in QuPath, which outranks the file's."""
        sides = [
            self.metadata.get("pixelCalibration", {}).get(f"pixel{side}", {})
            for side in ("Width", "Height")
        ]
        if any(side.get("unit") != "µm" for side in sides):
            return None
        across, down = (float(side["value"]) for side in sides)
        return square_mpp(across, down, self.name)

    @property
    def size(self) -> tuple[int, int]:
        return self.metadata["width"], self.metadata["height"]

    @property
    def uri(self) -> str:
        builder = self.builder
        while "builder" in builder:
            builder = builder["builder"]
        return str(builder.get("uri", ""))

    @property
    def file(self) -> Path:
        path = path_of(self.uri)
        if path.exists() or not self.moved or self.moved[0].anchor != path.anchor:
            return path
        beside = Path(os.path.normpath(self.moved[1] / os.path.relpath(path, self.moved[0])))
        return beside if beside.exists() else path

    def open(self) -> Slide:
        if self.metadata.get("sizeZ", 1) > 1 or self.metadata.get("sizeT", 1) > 1:
            raise GastropathError(f"{self.name} is a stack. Use a scan of a single plane.")
        slide = self._built(self.builder)
        if self.metadata and self.size != (slide.width, slide.height):
            slide.close()
            raise UnmatchedImageError(
                self.name,
                f"it is {self.size[0]} by {self.size[1]} pixels there, "
                f"but {slide.width} by {slide.height} in its file",
            )
        return replace(slide, name=self.name)

    def _built(self, builder: Json) -> Slide:
        match builder.get("builderType"):
            case "uri":
                return self._from_file(builder)
            case "pyramidize":
                return self._built(builder["builder"])
            case "cropped":
                return _cropped(self._built(builder["builder"]), builder["region"])
            case "rotated":
                slide = self._built(builder["builder"])
                for _ in range(_TURNS[builder["rotation"]]):
                    slide = _turned(slide)
                return slide
            case other:
                raise UnmatchedImageError(self.name, f"it is transformed ({other})")

    def _from_file(self, builder: Json) -> Slide:
        reader, args = builder["providerClassName"].rpartition(".")[2], builder.get("args", [])
        if urlsplit(self.uri).scheme != "file":
            raise UnmatchedImageError(self.name, "it is not in a file")
        if reader == "OpenslideServerBuilder":
            slide = self._opened()
            return _uncropped(slide, self.file) if "--no-crop" in args else slide
        plain = openslide.OpenSlide.detect_format(self.file) in _SAME_IN_EVERY_READER
        if not (plain and self.metadata and args in ([], ["--series", "0"])):
            raise UnmatchedImageError(self.name, f"it is read by {' '.join([reader, *args])}")
        return self._opened()

    def _opened(self) -> Slide:
        if not self.file.is_file():
            raise GastropathError(
                f"The file of {self.name} is missing: {self.file}. Open the project in QuPath, "
                "which asks where it is."
            )
        try:
            return open_slide(self.file, self.mpp)
        except UnsupportedError as error:
            raise UnmatchedImageError(self.name, error.cause) from error


def _uncropped(slide: Slide, file: Path) -> Slide:
    with openslide.OpenSlide(file) as scan:
        width, height = scan.dimensions
    return replace(slide, width=width, height=height, origin=(0, 0))


def _cropped(slide: Slide, region: Json) -> Slide:
    origin = (slide.origin[0] + region["x"], slide.origin[1] + region["y"])
    return replace(slide, width=region["width"], height=region["height"], origin=origin)


@dataclass(frozen=True)
class _TurnedLevel:
    """A level turned a quarter clockwise about its own origin, so that x is negative on it."""

    level: Level

    @property
    def downsample(self) -> float:
        return self.level.downsample

    def read(self, x: int, y: int, width: int, height: int, reduction: int) -> Pixels:
        upright = self.level.read(y, -x - width, height, width, reduction)
        return np.ascontiguousarray(np.rot90(upright, -1))


def _turned(slide: Slide) -> Slide:
    x, y = slide.origin
    return replace(
        slide,
        width=slide.height,
        height=slide.width,
        levels=[_TurnedLevel(level) for level in slide.levels],
        origin=(-y - slide.height, x),
    )
