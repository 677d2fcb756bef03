"""Plain pictures, which are read whole."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from gastropath.slides.levels import PictureLevel
from gastropath.slides.refusals import UnsupportedError, damaged, no_colour
from gastropath.slides.slide import GLASS, Pixels, Slide

_PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
"""Pillow goes by content, and would hand PostScript to Ghostscript."""


def picture_slide(pixels: Pixels, mpp: float, name: str = "picture") -> Slide:
    """A slide that shows `pixels`, each `mpp` µm wide."""
    return Slide(name, pixels.shape[1], pixels.shape[0], mpp, [PictureLevel.of(pixels)])


def read_picture(path: Path) -> Pixels:
    """A picture's pixels as stored, with glass where it is transparent."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=_PICTURE_FORMATS) as picture,
        ):
            if Image.getmodebase(picture.mode) != "RGB" and picture.mode != "P":
                raise no_colour(path.name)
            if not picture.has_transparency_data:
                return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
            glass = Image.new("RGBA", picture.size, (GLASS,) * 4)
            return np.asarray(Image.alpha_composite(glass, picture.convert("RGBA")).convert("RGB"))
    except UnidentifiedImageError as error:
        raise damaged(path.name, "it does not hold what its name says") from error
    except (Image.DecompressionBombError, MemoryError) as error:
        raise UnsupportedError(path.name, "it is too large to read without tiles") from error
    except (OSError, SyntaxError, ValueError, TypeError, OverflowError) as error:
        raise damaged(path.name, error) from error
