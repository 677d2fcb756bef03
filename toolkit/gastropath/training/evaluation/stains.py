"""The shifts of stain and light under which each figure is measured again."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import cv2
import numpy as np

from gastropath.slides import Pixels, Slide
from gastropath.slides.slide import Level
from gastropath.training.augment import compressed, dosed, lit

Stain = Callable[[Pixels], Pixels] | None
"""None leaves a slide as it was scanned."""
Figures = dict[str, float]


def _hue_turned(pixels: Pixels, degrees: int) -> Pixels:
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    hsv[..., 0] += np.uint8(degrees * 256 // 360 % 256)
    return cast(Pixels, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL))


SHIFTS: dict[str, Stain] = {
    "pale": partial(dosed, haematoxylin=0.45, eosin=0.45),
    "dark": partial(dosed, haematoxylin=1.9, eosin=1.9),
    "little haematoxylin": partial(dosed, haematoxylin=0.55, eosin=1.5),
    "little eosin": partial(dosed, haematoxylin=1.3, eosin=0.45),
    "redder": partial(_hue_turned, degrees=25),
}
LIGHTS: dict[str, Stain] = {
    "bluish": partial(lit, gains=(0.85, 0.93, 1), gamma=1),
    "bright": partial(lit, gains=(1.1, 1.1, 1.1), gamma=1),
    "dim and hard": partial(lit, gains=(0.85, 0.8, 0.75), gamma=1.25),
    "compressed": partial(compressed, quality=50),
}


@dataclass(frozen=True)
class _Restained:
    level: Level
    stain: Callable[[Pixels], Pixels]

    @property
    def downsample(self) -> float:
        return self.level.downsample

    def read(self, x: int, y: int, width: int, height: int, reduction: int) -> Pixels:
        return self.stain(self.level.read(x, y, width, height, reduction))


def restained(slide: Slide, stain: Stain) -> Slide:
    """The slide as it would look in another stain."""
    if stain is None:
        return slide
    return replace(slide, levels=[_Restained(level, stain) for level in slide.levels])


def all_stains() -> list[Stain]:
    """As scanned, then each shift."""
    return [None, *SHIFTS.values()]


def with_worst(
    by_stain: list[Figures], errors: Collection[str] = (), by_light: Sequence[Figures] = ()
) -> Figures:
    """Each figure as scanned, and at its worst: the highest for `errors`, or else the lowest."""
    usual, *shifted = by_stain
    figures = {}
    for name, value in usual.items():
        worst = max if name in errors else min
        figures[name] = value
        figures[f"{name}, worst stain"] = worst(other[name] for other in shifted)
        if by_light:
            figures[f"{name}, worst light"] = worst(other[name] for other in by_light)
    return figures
