"""Pictures of a case's fragments, with the lesion model's findings as a layer of their own."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from pydantic import Field

from gastropath.objects import vocabulary as names
from gastropath.objects.outlines import Fragment
from gastropath.printing.overlay import data_uri
from gastropath.rules import icd10
from gastropath.sections.lesion_areas import Suspicion
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide, Window
from gastropath.storage.pages import Part

HEAT_COLOURS = {"M": (255, 40, 0), "D": (0, 110, 255)}
_SIZE = (560, 400)
_MOST = 6


class Heatmap(Part):
    caption: str
    tissue: str
    heat: str
    """Both are data URIs of one size."""


class Heatmaps(Part):
    shown: list[Heatmap] = Field(default_factory=list)
    fragments: int = 0


def suspicions_on(slide: CaseSlide) -> list[Suspicion]:
    found = names.by_role(slide.objects)[names.Role.SUSPECTED]
    return [Suspicion(item, item.geometry) for item in found]


def heatmaps_of(slides: Sequence[CaseSlide], opened: Sequence[Slide]) -> Heatmaps:
    """The most suspicious fragments come first."""
    places = []
    for slide, scan in zip(slides, opened, strict=True):
        found = sorted(suspicions_on(slide), key=_weight)
        for fragment in slide.fragments:
            here = [s for s in found if s.region.intersects(fragment.region)]
            places.append((scan, fragment, here))
    places.sort(key=lambda place: max(map(_weight, place[2]), default=()), reverse=True)
    return Heatmaps(shown=[_heatmap(*place) for place in places[:_MOST]], fragments=len(places))


def _weight(suspicion: Suspicion) -> tuple[float, ...]:
    return not suspicion.isolated, icd10.severity(suspicion.code), suspicion.region.area


def _heatmap(scan: Slide, fragment: Fragment, suspicions: list[Suspicion]) -> Heatmap:
    left, top, right, bottom = (outline := fragment.annotation.geometry).bounds
    window = Window.around(outline, max((right - left) / _SIZE[0], (bottom - top) / _SIZE[1]))
    heat = np.zeros((window.height, window.width, 4), np.uint8)
    for suspicion in suspicions:
        opacity = round(115 * suspicion.item.measurements[names.PROBABILITY] ** 2)
        colour = HEAT_COLOURS[icd10.slide_class(suspicion.code)]
        heat[window.mask(suspicion.region) > 0] = (*colour, opacity)
    Image.fromarray(heat).save(png := io.BytesIO(), "PNG")
    width_mm = (right - left) * scan.mpp / 1000
    return Heatmap(
        caption=f"{scan.name}, {fragment.annotation.label}, {width_mm:.1f} mm wide",
        tissue=data_uri(scan.read(window)),
        heat="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
    )
