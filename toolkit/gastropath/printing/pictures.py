"""A picture of a slide: its pixels, with outlines and labels that lie above them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.printing.layers import Layer
from gastropath.printing.overlay import data_uri
from gastropath.slides import Slide, Window

_LABEL_HEIGHT_MM = 3.4
_LETTER_WIDTH_MM = 1.55
_DIRECTIONS = 8
_MOST_TRIES = 64

Size = tuple[float, float]


@dataclass(frozen=True)
class Patch:
    """A JPEG picture, and the rectangle that it covers in QuPath's pixels."""

    uri: str
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def of(cls, window: Window, uri: str) -> "Patch":
        edges = (window.x, window.y, window.width, window.height)
        x, y, width, height = (round(edge * window.downsample, 1) for edge in edges)
        return cls(uri, x, y, width, height)

    @property
    def frame(self) -> shapely.Polygon:
        return shapely.box(self.x, self.y, self.x + self.width, self.y + self.height)


@dataclass(frozen=True)
class Label:
    """A text in `box`, with a line to `target`."""

    text: str
    box: shapely.Polygon
    target: shapely.Point


@dataclass(frozen=True)
class Picture:
    """Without its slide, `patch` has no pixels and the picture is a map."""

    patch: Patch
    mpp: float
    width_mm: float
    """On paper."""
    layers: Sequence[Layer] = ()
    labels: Sequence[Label] = ()
    small_labels: Mapping[str, shapely.Point] = field(default_factory=dict)
    """For the screen alone, where they can be enlarged. As boxes they would hide the tissue."""

    @property
    def height_mm(self) -> float:
        return self.width_mm * self.patch.height / self.patch.width

    @property
    def mm(self) -> float:
        """QuPath's pixels in one millimetre of paper."""
        return self.patch.width / self.width_mm

    @property
    def bar_um(self) -> int:
        """A round length of up to a third of the width."""
        lengths = (step * 10**power for power in range(6) for step in (1, 2, 5))
        return max((n for n in lengths if n <= self.patch.width * self.mpp / 3), default=1)

    @property
    def bar_percent(self) -> float:
        return 100 * self.bar_um / (self.patch.width * self.mpp)


def scale_to_fit(shape: BaseGeometry, size_mm: Size) -> float:
    """The QuPath pixels in a millimetre of paper at which all of `shape` shows."""
    left, top, right, bottom = shape.bounds
    return 1.06 * max((right - left) / size_mm[0], (bottom - top) / size_mm[1], 0.1)


def window_round(shape: BaseGeometry, size_mm: Size, scale: float, dots_per_mm: float) -> Window:
    """What fills `size_mm` of paper round the middle of `shape`. It never enlarges the slide."""
    downsample = max(scale / dots_per_mm, 1)
    width, height = (max(round(side * scale / downsample), 1) for side in size_mm)
    left, top, right, bottom = shape.bounds
    x = (left + right) / 2 / downsample - width / 2
    y = (top + bottom) / 2 / downsample - height / 2
    return Window(round(x), round(y), width, height, downsample)


def read_patch(slide: Slide | None, window: Window) -> Patch:
    return Patch.of(window, data_uri(slide.read(window)) if slide else "")


def place_labels(targets: Mapping[str, shapely.Point], patch: Patch, mm: float) -> list[Label]:
    """Each beside its target, in the frame and clear of the others where there is room."""
    frame = patch.frame
    taken: list[BaseGeometry] = [point.buffer(1.5 * mm, 1) for point in targets.values()]
    labels = []
    for text, target in targets.items():
        tries = (_label_box(text, target, attempt, mm) for attempt in range(_MOST_TRIES))
        framed = (box for box in tries if frame.contains(box))
        free = (box for box in framed if not shapely.intersects(box, taken).any())
        box = next(free, None) or _label_box(text, target, 0, mm)
        taken.append(box)
        labels.append(Label(text, box, target))
    return labels


def _label_box(text: str, target: shapely.Point, attempt: int, mm: float) -> shapely.Polygon:
    """Each attempt lies further along a spiral round `target`."""
    half_width = (len(text) * _LETTER_WIDTH_MM + 1.4) * mm / 2
    half_height = _LABEL_HEIGHT_MM * mm / 2
    turn, step = divmod(attempt, _DIRECTIONS)
    angle = 2 * math.pi * step / _DIRECTIONS - math.pi / 4
    distance = (4 + 3.5 * turn) * mm
    x = target.x + math.cos(angle) * (distance + half_width)
    y = target.y + math.sin(angle) * (distance + half_height)
    return shapely.box(x - half_width, y - half_height, x + half_width, y + half_height)
