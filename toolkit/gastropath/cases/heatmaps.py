"""Pictures of a case's fragments, with the lesion model's findings as a layer of their own."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from pydantic import Field

from gastropath.cases.sightings import Sighting, weight
from gastropath.objects import vocabulary as names
from gastropath.objects.model import Colour
from gastropath.part import Part
from gastropath.printing.evidence import middle_of
from gastropath.printing.overlay import data_uri, draw
from gastropath.printing.words import area_words, capital
from gastropath.rules import icd10
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.sections.lesion_areas import Suspicion
from gastropath.sections.section import Section
from gastropath.slides import Pixels, Slide, Window

HEAT_COLOURS = {"M": (255, 40, 0), "D": (0, 110, 255)}
_SIZE = (560, 400)
_MOST = 6
_CLOSE_UP_PX = (960, 640)
_CLOSE_UP_MPP = 0.5
_MOST_CLOSE_UPS = 3
_THUMBNAIL_PX = (240, 150)


class Heatmap(Part):
    caption: str
    tissue: str
    heat: str
    """Both are data URIs of one size."""


class Heatmaps(Part):
    close_ups: list[Heatmap] = Field(default_factory=list)
    shown: list[Heatmap] = Field(default_factory=list)
    fragments: int = 0


def heatmaps_of(
    tissue: CaseTissue, sightings: Sequence[Sighting], scans: Sequence[Slide | None]
) -> Heatmaps:
    """The most suspicious sections come first, and so do the close-ups of the worst sightings."""
    scan_of = dict(zip(tissue.slides, scans, strict=True))
    sections = _worst_first(tissue)
    shown = []
    for section in sections[:_MOST]:
        if scan := scan_of[section.on]:
            shown.append(_heatmap(scan, section, tissue.title_of(section)))
    closest = sightings[:_MOST_CLOSE_UPS]
    close_ups = [_close_up(scan, each) for each in closest if (scan := scan_of[each.on])]
    return Heatmaps(close_ups=close_ups, shown=shown, fragments=len(sections))


def thumbnail_of(tissue: CaseTissue, scans: Sequence[Slide | None]) -> bytes | None:
    """The most suspicious section, or else the largest, as a JPEG file."""
    section = next(iter(_worst_first(tissue)), None)
    scan = section and scans[tissue.slides.index(section.on)]
    if not section or not scan:
        return None
    window = _window(section, _THUMBNAIL_PX)
    pixels = scan.read(window).copy()
    for suspicion in section.suspicions:
        draw(pixels, window, [suspicion.region], _colour(suspicion), 2)
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def _worst_first(tissue: CaseTissue) -> list[Section]:
    return sorted([*tissue.sections, *tissue.other_tissue], key=_worst_weight, reverse=True)


def _worst_weight(section: Section) -> tuple[tuple[float, ...], float]:
    return max(map(weight, section.suspicions), default=()), section.tissue_mm2


def _window(section: Section, size: tuple[int, int]) -> Window:
    outline = section.annotation.geometry
    left, top, right, bottom = outline.bounds
    return Window.around(outline, max((right - left) / size[0], (bottom - top) / size[1]))


def _colour(suspicion: Suspicion) -> Colour:
    return HEAT_COLOURS[icd10.slide_class(suspicion.code)]


def _heatmap(scan: Slide, section: Section, place: str) -> Heatmap:
    window = _window(section, _SIZE)
    heat = np.zeros((window.height, window.width, 4), np.uint8)
    for suspicion in sorted(section.suspicions, key=weight):
        opacity = round(115 * suspicion.item.measurements[names.PROBABILITY] ** 2)
        heat[window.mask(suspicion.region) > 0] = (*_colour(suspicion), opacity)
    return _layered(scan, window, heat, capital(place))


def _close_up(scan: Slide, sighting: Sighting) -> Heatmap:
    """The middle of the area. A tint would hide its cells, so only its edge is drawn."""
    region = sighting.suspicion.region
    middle = middle_of(region)
    scale = max(_CLOSE_UP_MPP / scan.mpp, 1)
    width, height = _CLOSE_UP_PX
    left = round(middle.x / scale - width / 2)
    top = round(middle.y / scale - height / 2)
    window = Window(left, top, width, height, scale)
    edge = np.zeros((height, width, 4), np.uint8)
    band = region.boundary.buffer(1.5 * scale, 1)
    edge[window.mask(band) > 0] = (*_colour(sighting.suspicion), 255)
    what = f"{sighting.number}: {sighting.title}, {area_words(sighting.area_mm2)}"
    where = f"{sighting.place}, at x {middle.x:.0f}, y {middle.y:.0f} px"
    return _layered(scan, window, edge, f"{what}. {capital(where)}")


def _layered(scan: Slide, window: Window, layer: Pixels, subject: str) -> Heatmap:
    Image.fromarray(layer).save(png := io.BytesIO(), "PNG")
    width_mm = window.width * window.downsample * scan.mpp / 1000
    return Heatmap(
        caption=f"{subject} on {scan.name}; {width_mm:.2g} mm wide",
        tissue=data_uri(scan.read(window)),
        heat="data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
    )
