import cv2
import pytest

from gastropath.resources import bundled
from gastropath.slides import Window, open_slide


@pytest.fixture(scope="session")
def piece():
    """Part of a sample biopsy at 1 µm/px, 900 by 700 pixels, with glass round it."""
    with open_slide(bundled("sample_projects") / "metaplasia" / "slide.tif") as slide:
        pixels = slide.read(Window(600, 400, 700, 500, 1 / slide.mpp))
    return cv2.copyMakeBorder(pixels, *[100] * 4, cv2.BORDER_CONSTANT, value=(243, 243, 243))
