"""Whether a model's objects lie on the structures that they stand for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from gastropath.objects.model import PathObject, anchors, geometries
from gastropath.objects.vocabulary import Role, by_model, by_role
from gastropath.slides import Slide, Window
from gastropath.slides.stain import stained

Picture = NDArray[np.float32]

_FIELDS = 8
_FIELD_PX = 128
_CELL_MPP = 2.0
_AREA_MPP = 4.0
_NUCLEUS_UM = 1.6
_GOBLET_CELL_UM = 3.0
_SURROUNDINGS_UM = 8.0
_LEAST_STAINED_PART = 0.02


@dataclass(frozen=True)
class _Test:
    """For values that average 0 on another slide, and over twice `least` on the right one."""

    least: float
    noise: float
    """The standard error of their mean, times the root of their number."""

    def verdict(self, values: list[float]) -> bool | None:
        if not values:
            return None
        mean = float(np.mean(values))
        error = self.noise / math.sqrt(len(values))
        if mean >= max(self.least, 4 * error):
            return True
        if mean < min(self.least, 2 * self.least - 3 * error):
            return False
        return None


_CELLS = _Test(least=0.3, noise=1.0)
_EDGES = _Test(least=0.09, noise=3.0)


def findings_fit(slide: Slide, objects: Sequence[PathObject]) -> bool | None:
    """Whether the model's objects match this slide. None if there is too little to tell."""
    groups = by_role([item for item in objects if by_model(item)])
    verdicts = (verdict for verdict in _verdicts(slide, groups) if verdict is not None)
    return next(verdicts, None)


def _verdicts(slide: Slide, groups: dict[Role, list[PathObject]]) -> Iterator[bool | None]:
    """The most telling first. Nuclei are dark, and goblet cells are pale."""
    nuclei = groups[Role.LYMPHOCYTE] + groups[Role.OTHER_NUCLEUS]
    yield _CELLS.verdict(_contrasts(slide, nuclei, _NUCLEUS_UM, _SURROUNDINGS_UM))
    yield _EDGES.verdict(_alignments(slide, groups[Role.GLAND]))
    goblet_cells = groups[Role.GOBLET_CELL]
    yield _CELLS.verdict(_contrasts(slide, goblet_cells, _SURROUNDINGS_UM, _GOBLET_CELL_UM))
    if _on_glass(slide, groups[Role.SUSPECTED] + groups[Role.FOLLICLE] + groups[Role.GLAND]):
        yield False


def _contrasts(
    slide: Slide, cells: list[PathObject], dark_um: float, pale_um: float
) -> list[float]:
    """At each cell, how much paler one blur is than the other, in standard deviations."""
    shapes = geometries(cells)
    outlined = shapely.get_dimensions(shapes) > 0
    shapes[outlined] = shapely.centroid(shapes[outlined])
    points = shapely.get_coordinates(shapes)
    values: list[float] = []
    for window in _fields(points, _CELL_MPP / slide.mpp):
        red = _red(slide, window)
        contrast = _blurred(red, pale_um / _CELL_MPP) - _blurred(red, dark_um / _CELL_MPP)
        contrast /= contrast.std() + 0.1
        at = np.rint(window.from_slide(points)).astype(np.intp)
        x, y = at[((at >= 0) & (at < _FIELD_PX)).all(1)].T
        values += contrast[y, x].tolist()
    return values


def _alignments(slide: Slide, glands: list[PathObject]) -> list[float]:
    """Along the outlines, how much better the picture's edges follow them than those nearby."""
    shapes = shapely.get_parts(geometries(glands))
    values: list[float] = []
    for window in _fields(anchors(glands), _AREA_MPP / slide.mpp):
        found = _directions(_blurred(_red(slide, window), 0.7))
        found -= _blurred(found, 6.0)
        mask = _blurred(_mask(window, shapes).astype(np.float32), 1.0)
        on_outline = np.abs(mask - 0.5) < 0.35
        values += (found * _directions(mask)).sum(2)[on_outline].tolist()
    return values


def _on_glass(slide: Slide, areas: list[PathObject]) -> bool:
    """Any tissue could lie under a suspected area, so this is all that it can tell."""
    shapes = shapely.get_parts(geometries(areas))
    covered = on_tissue = 0
    for window in _fields(anchors(areas), _AREA_MPP / slide.mpp):
        mask = _mask(window, shapes)
        covered += int(mask.sum())
        on_tissue += int(stained(slide.read(window))[mask > 0].sum())
    return on_tissue < _LEAST_STAINED_PART * covered


def _fields(points: NDArray[np.float64], downsample: float) -> Iterator[Window]:
    """The few squares of a grid that hold most points."""
    columns, rows = (points // (_FIELD_PX * downsample)).T
    squares, counts = np.unique(columns + 1j * rows, return_counts=True)
    for square in squares[np.argsort(-counts, kind="stable")[:_FIELDS]] * _FIELD_PX:
        yield Window(int(square.real), int(square.imag), _FIELD_PX, _FIELD_PX, downsample)


def _mask(window: Window, shapes: NDArray[np.object_]) -> NDArray[np.uint8]:
    corners = window.to_slide(np.array([[0, 0], [window.width, window.height]]))
    near = shapes[shapely.intersects(shapes, shapely.box(*corners.ravel()))]
    return window.mask(shapely.GeometryCollection(list(near)))


def _red(slide: Slide, window: Window) -> Picture:
    """Haematoxylin absorbs red, and eosin hardly does."""
    return slide.read(window)[..., 0].astype(np.float32)


def _directions(picture: Picture) -> Picture:
    """The cosine and sine of twice each edge's angle, so that its darker side does not matter."""
    across = cv2.Sobel(picture, cv2.CV_32F, 1, 0)
    down = cv2.Sobel(picture, cv2.CV_32F, 0, 1)
    strength = across**2 + down**2 + 1e-3
    doubled = np.dstack([across**2 - down**2, 2 * across * down])
    return np.asarray(doubled / strength[..., None], np.float32)


def _blurred(picture: Picture, sigma_px: float) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma_px), np.float32)
