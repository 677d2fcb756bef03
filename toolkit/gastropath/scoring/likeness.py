"""How alike two sections are, once one is laid on the other."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gastropath.objects.fingerprint import SHADES, Fingerprint

Picture = NDArray[np.float32]
Pose = NDArray[np.float64]
"""A 3 by 3 matrix that takes a point (x, y, 1) to another frame."""

_SKETCH_PX = 28
_SKETCH_RADII = 5.0
"""A sketch's side, in the section's radii of gyration."""
_ANGLES = 40
_SHIFT_PX = 3
_POSES_TRIED = 2
_VIEW_PX = 80
_FINEST_VIEW_UM = 20.0
_WARP_PX = 6.0
"""Tissue stretches, but not so freely that anything can be made to fit."""
_DETAIL_PX = 3.0


class Section:
    """A fingerprint in µm. `centre` is on its slide."""

    def __init__(self, fingerprint: Fingerprint, mpp: float, slide: int) -> None:
        self.slide = slide
        self.pixel_um = fingerprint.downsample * mpp
        tissue = (fingerprint.pixels > 0).astype(np.float32)
        self.layers = np.dstack([tissue, fingerprint.pixels / np.float32(SHADES)])
        corner = np.array([fingerprint.x, fingerprint.y]) + 0.5
        self.to_slide = _pose(corner * self.pixel_um, self.pixel_um)
        points = (np.argwhere(tissue)[:, ::-1] + corner) * self.pixel_um
        self.centre = points.mean(0)
        self.radius = math.sqrt(points.var(0).sum())
        self.area = len(points) * self.pixel_um**2
        self.bounds = points.min(0), points.max(0)
        self._sketches: dict[int, tuple[Picture, Picture]] = {}

    def view(self, frame: Pose, size: tuple[int, int]) -> Picture:
        """Tissue and darkness, as two channels. `frame` takes the view's pixels to the slide."""
        matrix = np.linalg.solve(self.to_slide, frame)
        layers = self.layers
        if (scale := math.hypot(*matrix[0, :2])) > 1.3:
            layers = _blurred(layers, 0.4 * scale)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(layers, matrix[:2], size, flags=flags), np.float32)

    def sketches(self, step: int) -> tuple[Picture, Picture]:
        """Tiny pictures as rows of unit length: in each of `_TURNS`, and at each of `_SHIFTS`."""
        if step not in self._sketches:
            side = _SKETCH_PX + 2 * _SHIFT_PX
            frame = _pose(self.centre, _step_um(step)) @ _pose(np.full(2, (1 - side) / 2))
            sketch = _blurred(self.view(frame, (side, side)).sum(2), 0.6)
            sketch -= _blurred(sketch, 3.0)
            turned = cv2.remap(sketch, _TURN_MAP, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
            shifted = np.lib.stride_tricks.sliding_window_view(sketch, (_SKETCH_PX,) * 2)
            norm = np.linalg.norm(sketch) + 1e-6
            rows = (-1, _SKETCH_PX**2)
            self._sketches[step] = turned.reshape(rows) / norm, shifted.reshape(rows) / norm
        return self._sketches[step]


def rough_poses(first: Section, second: Section) -> tuple[float, list[Pose]]:
    """How well sketches of the two correlate at best, and the poses that are worth a close look."""
    pixel_um = max(first.radius, second.radius) * _SKETCH_RADII / _SKETCH_PX
    step = round(3 * math.log2(pixel_um))
    correlations = first.sketches(step)[0] @ second.sketches(step)[1].T
    best = correlations.max(1).reshape(2, _ANGLES)
    peaks = best * (best >= np.roll(best, 1, 1)) * (best >= np.roll(best, -1, 1))
    poses = []
    for turn in np.argsort(-peaks.ravel(), kind="stable")[:_POSES_TRIED]:
        shift = _SHIFTS[correlations[turn].argmax()] * _step_um(step)
        poses.append(_pose(second.centre + shift) @ _TURNS[turn].T @ _pose(-first.centre))
    return float(best.max()), poses


def evidence(first: Section, second: Section, pose: Pose) -> float:
    """Starts from `pose`, lets the first section stretch a little, and compares their detail."""
    pixel_um = max(math.sqrt(second.area) / _VIEW_PX, _FINEST_VIEW_UM)
    low, high = second.bounds
    frame = _pose(low - 8 * pixel_um, pixel_um)
    width, height = ((high - low) / pixel_um + 32).astype(int) // 16 * 16
    fixed = second.view(frame, (width, height))
    moving = first.view(np.linalg.solve(pose, frame), (width, height))
    moving = _stretched(moving, fixed)
    shared = np.minimum(fixed[..., 0], moving[..., 0])
    inner = _blurred(shared, 1.5) > 0.8
    one, other = _detail(fixed)[inner], _detail(moving)[inner]
    correlation = one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-6)
    return float(correlation) * math.sqrt(len(one))


def _stretched(moving: Picture, fixed: Picture) -> Picture:
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(0)
    flow = finder.calc(_grey(fixed), _grey(moving), None)  # type: ignore[call-overload]
    weight = fixed[..., :1] + 0.01
    flow = _blurred(flow * weight, _WARP_PX) / _blurred(weight, _WARP_PX)[..., None]
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return np.asarray(cv2.remap(moving, flow, None, flags), np.float32)  # type: ignore[call-overload]


def _grey(view: Picture) -> NDArray[np.uint8]:
    return np.asarray(80 * view[..., 0] + 170 * view[..., 1], np.uint8)


def _detail(view: Picture) -> Picture:
    """How much darker each pixel is than the tissue round it."""
    around = _blurred(view, _DETAIL_PX)
    return view[..., 1] - view[..., 0] * around[..., 1] / (around[..., 0] + 1e-6)


def _blurred(picture: Picture, sigma_px: float) -> Picture:
    blurred = cv2.GaussianBlur(picture, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(blurred, np.float32)


def _step_um(step: int) -> float:
    return math.pow(2, step / 3)


def _pose(shift: NDArray[np.floating], scale: float = 1.0) -> Pose:
    return np.array([[scale, 0, shift[0]], [0, scale, shift[1]], [0, 0, 1]])


def _turns() -> NDArray[np.float64]:
    turns = []
    for mirror in (1, -1):
        for angle in np.linspace(0, math.tau, _ANGLES, endpoint=False):
            cos, sin = math.cos(angle), math.sin(angle)
            turns.append([[mirror * cos, -sin, 0], [mirror * sin, cos, 0], [0, 0, 1]])
    return np.array(turns)


def _grid(side: int) -> NDArray[np.float64]:
    """The (x, y) of each pixel of a square, row by row, from its middle."""
    return np.indices((side, side)).reshape(2, -1)[::-1].T - (side - 1) / 2


_TURNS = _turns()
_SHIFTS = _grid(2 * _SHIFT_PX + 1)
_TURN_MAP = (_grid(_SKETCH_PX) @ _TURNS[:, :2, :2].mT + (_SKETCH_PX - 1) / 2 + _SHIFT_PX).astype(
    np.float32
)
