"""A slide of any format, read at any scale. Training and analysis share this resampler."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol, Self, cast

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from gastropath.slides.window import Window

Pixels = NDArray[np.uint8]
"""RGB, as rows, columns and channels."""

GLASS = 255
_ENLARGEMENT_ALLOWED = 1.06
"""A level that is this little too coarse serves better than one with 4 or 16 times the pixels."""


class Level(Protocol):
    """One layer of a slide's pyramid. `read` may be called from several threads."""

    @property
    def downsample(self) -> float: ...

    def read(self, x: int, y: int, width: int, height: int, reduction: int) -> Pixels:
        """A rectangle of this level, shrunk `reduction` times, in pixels of the shrunken level.

        `reduction` is 1, 2, 4 or 8. What lies outside the level is glass.
        """


@dataclass(frozen=True)
class Scene:
    """A further scan in a slide's file, which is not read, and the area of its tissue."""

    name: str
    area_mm2: float


@dataclass(frozen=True)
class Slide:
    """A slide as QuPath shows it: `width` by `height` pixels of `mpp` µm, origin top left."""

    name: str
    width: int
    height: int
    mpp: float
    levels: Sequence[Level]
    origin: tuple[int, int] = (0, 0)
    """Where QuPath's origin lies in the file, at full resolution."""
    resources: ExitStack = field(default_factory=ExitStack, repr=False)
    other_scenes: Sequence[Scene] = ()
    """The file's further scenes that hold tissue. Nothing in them is searched."""
    mpp_override: str = ""
    """A sentence for the report, where the user's `mpp` is not the one that the file states."""
    mpp_doubt: str = ""
    """A sentence for the report, where `mpp` does not fit the file's magnification."""
    nanometre_grid: tuple[float, float, float, float] | None = None
    """For Hamamatsu's annotations: nm from the glass's centre to the scan's left and top edges,
    and nm a pixel across and down."""
    origin_varies: bool = False
    """Whether QuPath may give this file to Bio-Formats, which counts from another corner."""

    @property
    def outline(self) -> shapely.Polygon:
        return shapely.box(0, 0, self.width, self.height)

    def whole(self, mpp: float) -> Window:
        """The window that shows all of the slide at `mpp` µm/px."""
        return Window.around(self.outline, mpp / self.mpp)

    def read(self, window: Window) -> Pixels:
        """The window's pixels. A pixel's value does not depend on the window that holds it."""
        level, reduction = self._source(window.downsample)
        source = level.downsample * reduction
        scale = window.downsample / source
        left = (window.x + 0.5) * scale + self.origin[0] / source - 0.5
        top = (window.y + 0.5) * scale + self.origin[1] / source - 0.5
        x, y = math.floor(left), math.floor(top)
        if scale == 1 and (x, y) == (left, top):
            return level.read(x, y, window.width, window.height, reduction)
        width, height = (math.ceil(side * scale) + 2 for side in (window.width, window.height))
        pixels = level.read(x, y, width, height, reduction)
        if scale > 2:
            pixels = cast(Pixels, cv2.blur(pixels, (int(scale) | 1,) * 2))
        matrix = np.array([[scale, 0, left - x], [0, scale, top - y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (window.width, window.height)
        warped = cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cast(Pixels, warped)

    def _source(self, downsample: float) -> tuple[Level, int]:
        limit = downsample * _ENLARGEMENT_ALLOWED
        fine_enough = [level for level in self.levels if level.downsample <= limit]
        level = max(fine_enough, key=lambda level: level.downsample, default=self.levels[0])
        return level, max((r for r in (2, 4, 8) if level.downsample * r <= limit), default=1)

    def close(self) -> None:
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
