"""Pixels at a given µm/px, in QuPath's coordinates."""

from gastropath.slides.files import open_slide
from gastropath.slides.slide import Pixels, Slide
from gastropath.slides.window import Window

__all__ = ["Pixels", "Slide", "Window", "open_slide"]
