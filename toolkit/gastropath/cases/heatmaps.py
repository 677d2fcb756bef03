"""Pictures of a case's fragments, with the lesion model's findings as a layer of their own."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from pydantic import Field

from gastropath.objects import vocabulary as names
from gastropath.part import Part
from gastropath.printing.overlay import data_uri
from gastropath.rules import icd10
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.sections.lesion_areas import Suspicion
from gastropath.sections.section import Section
from gastropath.slides import Slide, Window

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


def heatmaps_of(tissue: CaseTissue, scans: Sequence[Slide | None]) -> Heatmaps:
    """The most suspicious sections come first."""
    scan_of = dict(zip(tissue.slides, scans, strict=True))
    sections = sorted([*tissue.sections, *tissue.other_tissue], key=_worst_weight, reverse=True)
    shown = [_heatmap(scan, s) for s in sections[:_MOST] if (scan := scan_of[s.on])]
    return Heatmaps(shown=shown, fragments=len(sections))


def _worst_weight(section: Section) -> tuple[float, ...]:
    return max(map(_weight, section.suspicions), default=())


def _weight(suspicion: Suspicion) -> tuple[float, ...]:
    return not suspicion.isolated, icd10.severity(suspicion.code), suspicion.region.area


def _heatmap(scan: Slide, section: Section) -> Heatmap:
    outline = section.annotation.geometry
    left, top, right, bottom = outline.bounds
    window = Window.around(outline, max((right - left) / _SIZE[0], (bottom - top) / _SIZE[1]))
    heat = np.zeros((window.height, window.width, 4), np.uint8)
    for suspicion in sorted(section.suspicions, key=_weight):
        opacity = round(115 * suspicion.item.measurements[names.PROBABILITY] ** 2)
        colour = HEAT_COLOURS[icd10.slide_class(suspicion.code)]
        heat[window.mask(suspicion.region) > 0] = (*colour, opacity)
    Image.fromarray(heat).save(png := io.BytesIO(), "PNG")
    width_mm = (right - left) * scan.mpp / 1000
    return Heatmap(
        caption=f"{scan.name}, {section.label}, {width_mm:.1f} mm wide",
        tissue=data_uri(scan.read(window)),
        heat="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
    )
