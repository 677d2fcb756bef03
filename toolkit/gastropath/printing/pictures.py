"""The pictures on a biopsy's page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects import vocabulary as names
from gastropath.objects.lesions import LESIONS, Group
from gastropath.objects.vocabulary import COLOURS, Role
from gastropath.printing.overlay import Pattern, Style, data_uri, draw, ring_points, swatch
from gastropath.sections.contents import Gland
from gastropath.sections.lesion_areas import Suspicion
from gastropath.sections.section import Section
from gastropath.slides import Pixels, Slide, Window

DENSITY_STEPS = (1000, 2500, 5000, 8000, 12000)
"""Lymphocytes per mm²."""
DENSITY_COLOURS = ("#eef6ea", "#c7e4bd", "#8fca8c", "#4da767", "#1b7a46", "#06421f")

_OVERVIEW = (1000, 610)
_DENSITY_MAP = (330, 230)
_CLOSE_UP = (300, 300)
_CLOSE_UP_UM = (200, 450)
_IN_A_ROW = 5

_BIOPSY = Style("Biopsy outline", (70, 70, 70))
_GLAND = Style("Gland", COLOURS[names.GLAND])
_METAPLASTIC = Style("Metaplastic gland", (70, 150, 0), "solid", 2)
_FOLLICLE = Style("Lymphoid follicle", (0, 120, 100), "columns", 2)
_ARTEFACT = Style("Artefact or ignored", (90, 90, 90), "grid", 1)
_SUSPECTED = {
    True: Style("Suspected carcinoma", COLOURS[names.SUSPECTED_CARCINOMA], "stripes", 3, True),
    False: Style("Suspected dysplasia", COLOURS[names.SUSPECTED_DYSPLASIA], "dots", 3, True),
}
_PATTERNS: dict[Group, Pattern] = {
    "benign": "none",
    "ulcer": "bars",
    "indefinite": "none",
    "dysplasia": "dots",
    "carcinoma": "cross",
}


@dataclass(frozen=True)
class Picture:
    uri: str
    width: int
    height: int
    mpp: float
    caption: str = ""

    @property
    def bar_um(self) -> int:
        """A round length of up to a third of the width."""
        lengths = (step * 10**power for power in range(6) for step in (1, 2, 5))
        return int(max((n for n in lengths if n <= self.width * self.mpp / 3), default=1))

    @property
    def bar_percent(self) -> float:
        return 100 * self.bar_um / (self.width * self.mpp)


@dataclass(frozen=True)
class BiopsyPictures:
    overviews: list[Picture]
    legend: Mapping[str, str]
    density_maps: list[Picture]
    glands: list[Picture]
    suspicions: list[Picture]
    suspicions_in_all: int


def _frame(shape: BaseGeometry, size: tuple[int, int], downsample: float | None = None) -> Window:
    """A window of `size` pixels round the middle of `shape`. By default it shows all of it."""
    left, top, right, bottom = shape.bounds
    scale = downsample or 1.05 * max((right - left) / size[0], (bottom - top) / size[1])
    x, y = (left + right) / 2 / scale - size[0] / 2, (top + bottom) / 2 / scale - size[1] / 2
    return Window(round(x), round(y), *size, scale)


def _picture(section: Section, pixels: Pixels, window: Window, caption: str = "") -> Picture:
    mpp = window.downsample * section.on.slide.mpp
    return Picture(data_uri(pixels), window.width, window.height, mpp, caption)


def _blank(window: Window) -> Pixels:
    return np.full((window.height, window.width, 3), 255, np.uint8)


def _layers(section: Section) -> Iterator[tuple[Style, list[BaseGeometry]]]:
    glands = section.counted_glands
    yield _BIOPSY, [section.annotation.geometry]
    yield _GLAND, [gland.item.geometry for gland in glands if not gland.metaplastic]
    yield _FOLLICLE, [section.clip(section.on.follicles)]
    yield _ARTEFACT, [(section.on.artefact | section.on.ignored) & section.annotation.geometry]
    for carcinoma, style in _SUSPECTED.items():
        yield style, [s.region for s in section.suspicions if s.is_carcinoma == carcinoma]
    yield _METAPLASTIC, [gland.item.geometry for gland in glands if gland.metaplastic]
    for code, region in section.lesions.items():
        lesion = LESIONS[code]
        yield Style(f"{code}, annotated", lesion.colour, _PATTERNS[lesion.group], 4), [region]


def _overview(section: Section, slide: Slide | None, size: tuple[int, int]) -> Picture:
    window = _frame(section.annotation.geometry, size)
    pixels = _blank(window)
    if slide:
        pixels = np.asarray(cv2.addWeighted(slide.read(window), 0.62, pixels, 0.38, 6), np.uint8)
    for style, shapes in _layers(section):
        draw(pixels, window, shapes, style)
    for code, region in section.lesions.items():
        anchor = window.from_slide(shapely.get_coordinates(region.point_on_surface()))[0]
        at = np.rint(anchor + np.array([-7 * len(code), 6])).astype(int).tolist()
        for colour, width in (((255, 255, 255), 7), ((0, 0, 0), 2)):
            cv2.putText(pixels, code, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, width, cv2.LINE_AA)
    return _picture(section, pixels, window)


def _density_map(section: Section, size: tuple[int, int]) -> Picture:
    window = _frame(section.annotation.geometry, size)
    mpp = window.downsample * section.on.slide.mpp
    per_mm2 = window.density(section.cells[Role.LYMPHOCYTE], max(35 / mpp, 1)) * 1e6 / mpp**2
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in DENSITY_COLOURS], np.uint8)
    pixels = palette[np.digitize(per_mm2, DENSITY_STEPS)]
    pixels[window.mask(section.usable) == 0] = 255
    draw(pixels, window, [section.annotation.geometry], _BIOPSY)
    draw(pixels, window, [section.on.region("carcinoma")], Style("", (170, 0, 0), width=2))
    return _picture(section, pixels, window)


def _close_up(section: Section, shape: BaseGeometry, focus: BaseGeometry) -> Window:
    """All of a small shape, or the part of a large one round `focus`."""
    least, most = (um / section.on.slide.mpp / _CLOSE_UP[0] for um in _CLOSE_UP_UM)
    whole = _frame(shape, _CLOSE_UP).downsample * 1.1
    return _frame(shape if whole <= most else focus, _CLOSE_UP, min(max(whole, least), most))


def _gland_picture(section: Section, slide: Slide, gland: Gland) -> Picture:
    shape = gland.item.geometry
    goblets = section.cells[Role.GOBLET_CELL]
    goblets = goblets[shapely.contains_xy(shape, *goblets.T)]
    focus = shapely.Point(goblets[len(goblets) // 2]) if len(goblets) else shape.point_on_surface()
    window = _close_up(section, shape, focus)
    pixels = slide.read(window)
    draw(pixels, window, [shape], Style("", (255, 255, 255), width=3))
    draw(pixels, window, [shape], Style("", (0, 0, 0), dashed=not gland.metaplastic))
    ring_points(pixels, window, goblets, 2)
    call = "Metaplastic" if gland.metaplastic else "Not metaplastic"
    note = " (pathologist)" if gland.by_pathologist else ", doubtful" if gland.doubt else ""
    count = f"{len(goblets)} goblet cell{'' if len(goblets) == 1 else 's'}"
    return _picture(section, pixels, window, f"{call}{note}; {count}")


def _suspicion_picture(section: Section, slide: Slide, suspicion: Suspicion) -> Picture:
    window = _close_up(section, suspicion.region, suspicion.region.point_on_surface())
    pixels = slide.read(window)
    style = _SUSPECTED[suspicion.is_carcinoma]
    draw(pixels, window, [suspicion.region], Style("", style.colour, width=2, dashed=True))
    extent = "isolated" if suspicion.isolated else f"{section.on.mm2(suspicion.region):.2f} mm²"
    return _picture(section, pixels, window, f"{style.label}; {extent}")


def _glands_to_show(
    sections: list[tuple[Section, Slide]], room: int
) -> list[tuple[Section, Slide, Gland]]:
    """The largest metaplastic glands and the most doubtful ones share the room."""
    glands = [
        (section, slide, gland) for section, slide in sections for gland in section.counted_glands
    ]
    glands.sort(key=lambda entry: (-entry[2].doubt, -entry[2].area_mm2))
    doubtful = [entry for entry in glands if entry[2].doubt]
    sure = [entry for entry in glands if entry[2].metaplastic and not entry[2].doubt]
    sure = sure[: max(room // 2, room - len(doubtful))]
    return sure + doubtful[: room - len(sure)]


def biopsy_pictures(sections: list[tuple[Section, Slide | None]]) -> BiopsyPictures:
    """Without its slide, a outline gets a map of its objects and no close-ups."""
    columns = int(np.ceil(np.sqrt(len(sections))))
    overview, density = ((w // columns, h // columns) for w, h in (_OVERVIEW, _DENSITY_MAP))
    readable = [(section, slide) for section, slide in sections if slide]
    suspicions = [(section, slide, s) for section, slide in readable for s in section.suspicions]
    suspicions.sort(key=lambda entry: -entry[2].region.area)
    large = [entry for entry in suspicions if not entry[2].isolated]
    isolated = [entry for entry in suspicions if entry[2].isolated]
    large = large[: max(2, _IN_A_ROW - len(isolated))]
    shown = (large + isolated)[:_IN_A_ROW]
    glands = _glands_to_show(readable, _IN_A_ROW * (1 if shown else 2))
    styles = {
        style.label: style
        for section, _ in sections
        for style, shapes in _layers(section)
        if any(shape.area for shape in shapes)
    }
    return BiopsyPictures(
        overviews=[_overview(section, slide, overview) for section, slide in sections],
        legend={label: swatch(style) for label, style in styles.items()},
        density_maps=[
            _density_map(section, density) for section, _ in sections if section.has_nuclei
        ],
        glands=[_gland_picture(*entry) for entry in glands],
        suspicions=[_suspicion_picture(*entry) for entry in shown],
        suspicions_in_all=len(suspicions),
    )
