"""Drawn biopsies laid out on glass and saved as a scanner would."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from gastropath.training.drawing.canvas import GLASS, HEIGHT, MPP, WIDTH

_PER_ROW = 3
_PITCH_X, _PITCH_Y = WIDTH + 256, HEIGHT + 256


def origin(index: int) -> tuple[int, int]:
    """The top left corner of a biopsy's picture on the slide."""
    return index % _PER_ROW * _PITCH_X + 128, index // _PER_ROW * _PITCH_Y + 128


def write_slide(path: Path, pictures: list[NDArray[np.uint8]]) -> None:
    rows = -(-len(pictures) // _PER_ROW)
    slide = np.full((rows * _PITCH_Y, _PER_ROW * _PITCH_X, 3), GLASS, np.uint8)
    for index, picture in enumerate(pictures):
        x, y = origin(index)
        slide[y : y + HEIGHT, x : x + WIDTH] = picture
    with tifffile.TiffWriter(path) as tiff:
        for level in (1, 4, 16):
            tiff.write(
                cv2.resize(slide, None, fx=1 / level, fy=1 / level, interpolation=cv2.INTER_AREA),
                tile=(256, 256),
                photometric="rgb",
                compression="jpeg",
                compressionargs={"level": 41, "optimize": True},
                resolution=(1e4 / MPP / level,) * 2,
                resolutionunit="CENTIMETER",
                subfiletype=int(level > 1),
                metadata=None,
            )
