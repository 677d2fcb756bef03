"""Gastric biopsies in H&E, drawn from random numbers so that their truth is known."""

from gastropath.training.drawing.biopsy import Drawing, draw_biopsy
from gastropath.training.drawing.canvas import MPP

__all__ = ["MPP", "Drawing", "draw_biopsy"]
