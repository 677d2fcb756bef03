"""How alike two sections are in shape and, once one is laid on the other, in detail."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gastropath.objects.fingerprint import SHADES, Fingerprint

Picture = NDArray[np.float32]
Pose = NDArray[np.floating]
"""A 3 by 3 matrix that takes a point (x, y, 1) to another frame."""

_SKETCH_PX = 28
_SKETCH_RADII = 5.0
"""A sketch's side, in radii of gyration."""
_SKETCH_SCALES_PER_OCTAVE = 3
_ANGLES = 40
_SHIFT_PX = 4
_POSES_KEPT = 4

_VIEW_PX = 80
"""The side of a square with as many pixels as a section has in a close look."""
_FINEST_VIEW_UM = 20.0
_VIEW_MARGIN_PX = 12
_STIFFNESS_PX = 6.0
"""Tissue stretches, but not so freely that anything can be made to fit."""
_DETAIL_PX = 3.0


@dataclass(frozen=True)
class RoughFit:
    """`poses` lay one section on another, best first, in µm on their slides."""

    poses: list[Pose]
    correlation: float
    ambiguity: float
    """The best pose's misfit over that of the next. Near 1 for ovals, which fit either way."""


class Silhouette:
    """A fingerprint with some tissue in it, measured in µm on its slide."""

    def __init__(self, fingerprint: Fingerprint, mpp: float) -> None:
        pixel_um = fingerprint.downsample * mpp
        tissue = fingerprint.pixels > 0
        corner = np.array([fingerprint.x, fingerprint.y]) + 0.5
        points = (np.argwhere(tissue)[:, ::-1] + corner) * pixel_um
        x, y = points.mean(0).tolist()
        self.centre = (x, y)
        self.radius = math.sqrt(points.var(0).sum())
        self.area = len(points) * pixel_um**2
        self.bounds = points.min(0), points.max(0)
        self._layers = np.dstack([tissue, fingerprint.pixels / SHADES]).astype(np.float32)
        self._to_slide = _pose(corner * pixel_um, pixel_um)
        self._sketches: dict[float, tuple[Picture, Picture]] = {}

    def view(self, frame: Pose, size: tuple[int, int]) -> Picture:
        """Tissue and darkness, as two channels. `frame` takes the view's pixels to the slide."""
        matrix = np.linalg.solve(self._to_slide, frame)
        reduction = math.hypot(*matrix[0, :2])
        layers = _blurred(self._layers, 0.4 * reduction) if reduction > 1.3 else self._layers
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(layers, matrix[:2], size, flags=flags), np.float32)

    def sketches(self, pixel_um: float) -> tuple[Picture, Picture]:
        """Tiny pictures of the section, one to a row: in every turn, and at every shift."""
        if pixel_um not in self._sketches:
            side = _SKETCH_PX + 2 * _SHIFT_PX
            frame = _pose(np.array(self.centre) - pixel_um * (side - 1) / 2, pixel_um)
            sketch = _blurred(self.view(frame, (side, side)).sum(2), 0.6)
            sketch -= _blurred(sketch, 3.0)
            sketch /= np.linalg.norm(sketch) + 1e-6
            turned = _remapped(sketch, _TURNED_GRIDS + (side - 1) / 2)
            shifted = sliding_window_view(sketch, (_SKETCH_PX, _SKETCH_PX))
            self._sketches[pixel_um] = turned, shifted.reshape(len(_SHIFTS), -1)
        return self._sketches[pixel_um]


def rough_fit(first: Silhouette, second: Silhouette) -> RoughFit:
    """Tries sketches of the two on each other at every angle, mirrored and not."""
    octaves = math.log2(max(first.radius, second.radius) * _SKETCH_RADII / _SKETCH_PX)
    pixel_um = math.exp2(round(octaves * _SKETCH_SCALES_PER_OCTAVE) / _SKETCH_SCALES_PER_OCTAVE)
    turned, _ = first.sketches(pixel_um)
    _, shifted = second.sketches(pixel_um)
    correlations = _products(turned, shifted)
    by_angle = correlations.max(1).reshape(2, _ANGLES)
    neighbours = np.maximum(np.roll(by_angle, 1, 1), np.roll(by_angle, -1, 1))
    peaks = np.where(by_angle >= neighbours, by_angle, 0).ravel()
    turns = np.argsort(-peaks, kind="stable")
    poses = []
    for turn in turns[:_POSES_KEPT]:
        shift = _SHIFTS[correlations[turn].argmax()] * pixel_um
        poses.append(
            _pose(second.centre + shift) @ _TURNS[turn].T @ _pose(np.negative(first.centre))
        )
    misfit, next_misfit = np.maximum(1 - peaks[turns[:2]], 0.01)
    return RoughFit(poses, float(peaks.max()), float(misfit / next_misfit))


def shared_detail(first: Silhouette, second: Silhouette, pose: Pose) -> float:
    """The correlation of their detail, times the root of the number of pixels that they share.

    The first section is laid on the second by `pose`, and may then stretch a little.
    """
    pixel_um = max(math.sqrt(second.area) / _VIEW_PX, _FINEST_VIEW_UM)
    low, high = second.bounds
    frame = _pose(low - _VIEW_MARGIN_PX * pixel_um, pixel_um)
    width, height = ((high - low) / pixel_um).astype(int) + 2 * _VIEW_MARGIN_PX
    fixed = second.view(frame, (width, height))
    moving = first.view(np.linalg.solve(pose, frame), (width, height))
    moving = _stretched(moving, fixed)
    shared = np.minimum(fixed[..., 0], moving[..., 0])
    inner = _blurred(shared, 1.5) > 0.8  # all sections have a pale rim
    one, other = _detail(fixed)[inner], _detail(moving)[inner]
    correlation = one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-6)
    return float(correlation) * math.sqrt(len(one))


def _products(rows: Picture, other_rows: Picture) -> Picture:
    """NumPy's `@` starts threads, which made it ten times slower on a busy machine."""
    nothing = np.zeros((len(rows), len(other_rows)), np.float32)
    return np.asarray(cv2.gemm(rows, other_rows, 1, nothing, 0, flags=cv2.GEMM_2_T), np.float32)


def _stretched(moving: Picture, fixed: Picture) -> Picture:
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(0)
    still = np.zeros_like(fixed)
    flow = np.asarray(finder.calc(_grey(fixed), _grey(moving), still), np.float32)
    weight = fixed[..., :1] + 0.01
    flow = _blurred(flow * weight, _STIFFNESS_PX) / _blurred(weight, _STIFFNESS_PX)[..., None]
    return _remapped(moving, flow, cv2.WARP_RELATIVE_MAP)


def _grey(view: Picture) -> NDArray[np.uint8]:
    return np.asarray(80 * view[..., 0] + 170 * view[..., 1], np.uint8)


def _detail(view: Picture) -> Picture:
    """How much darker each pixel is than the tissue round it."""
    around = _blurred(view, _DETAIL_PX)
    usual = around[..., 1] / (around[..., 0] + 1e-6)
    return view[..., 1] - view[..., 0] * usual


def _blurred(picture: Picture, sigma_px: float) -> Picture:
    blurred = cv2.GaussianBlur(picture, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(blurred, np.float32)


def _remapped(picture: Picture, xy: NDArray[np.floating], flags: int = 0) -> Picture:
    x, y = np.moveaxis(xy, 2, 0).astype(np.float32, order="C")
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR | flags), np.float32)


def _pose(shift: NDArray[np.floating], scale: float = 1.0) -> Pose:
    return np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])


def _turns() -> NDArray[np.float64]:
    turns = []
    for mirror in (1, -1):
        for angle in np.linspace(0, math.tau, _ANGLES, endpoint=False):
            cos, sin = math.cos(angle), math.sin(angle)
            turns.append([[mirror * cos, -sin, 0], [mirror * sin, cos, 0], [0, 0, 1]])
    return np.array(turns)


def _grid(side: int) -> NDArray[np.floating]:
    """The (x, y) of each pixel of a square, row by row, from its middle."""
    return np.indices((side, side)).reshape(2, -1)[::-1].T - (side - 1) / 2


_TURNS = _turns()
_SHIFTS = _grid(2 * _SHIFT_PX + 1)
_TURNED_GRIDS = _grid(_SKETCH_PX) @ _TURNS[:, :2, :2].mT
