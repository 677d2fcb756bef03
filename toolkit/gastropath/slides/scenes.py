"""The further scans in a slide's file, which are named so that nobody takes them for searched."""

from collections.abc import Iterable
from dataclasses import replace

import cv2

from gastropath.slides.levels import downsample_of
from gastropath.slides.slide import Scene, Slide
from gastropath.slides.tiff_pages import same_shape
from gastropath.slides.tissue import survey
from gastropath.slides.window import Window

_COMPARED_PX = 32
_LEAST_LIKENESS = 0.9


def scenes_with_tissue(others: Iterable[Slide], slide: Slide) -> list[Scene]:
    """Those of the file's `others` that hold tissue. They are numbered from 2, as `slide` is 1."""
    distinct = (scene for scene in others if not _is_smaller_copy(scene, slide))
    scenes = []
    for number, scene in enumerate(distinct, 2):
        found = survey(scene)
        if area_px := found.tissue.area + found.inked.area:
            scenes.append(Scene(f"scene {number}", area_px * scene.mpp**2 / 1e6))
    return scenes


def _is_smaller_copy(scene: Slide, slide: Slide) -> bool:
    """Some writers store levels and thumbnails as images of their own, with no mark."""
    size, full = (scene.width, scene.height), (slide.width, slide.height)
    factor = downsample_of(size, full)
    if factor < 1.5 or not same_shape(size, full):
        return False
    step = max(min(size) / 256, 1)
    whole = Window(0, 0, int(scene.width / step), int(scene.height / step), step)
    green = scene.read(whole)[..., 1]
    x, y = cv2.minMaxLoc(cv2.blur(green, (_COMPARED_PX, _COMPARED_PX)))[2]
    darkest = Window(x, y, 0, 0, step).padded(_COMPARED_PX // 2).clipped(whole)
    ours = slide.read(replace(darkest, downsample=step * factor))[..., 1]
    softened = [cv2.blur(patch, (3, 3)) for patch in (ours, green[darkest.within(whole)])]
    likeness = cv2.matchTemplate(softened[0], softened[1], cv2.TM_CCOEFF_NORMED)
    return bool(likeness.max() > _LEAST_LIKENESS)
