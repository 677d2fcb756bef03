"""A sheet of haematoxylin and eosin densities, and how it looks under a scanner."""

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

Points = NDArray[np.float64]
Stain = tuple[float, float]
"""Haematoxylin and eosin, each from 0 to 255."""

MPP = 0.5
WIDTH, HEIGHT = 3328, 2048
GLASS = 242
CLEAR: Stain = (0, 0)
_ABSORBANCE = np.array([[0.66, 0.11], [0.86, 0.68], [0.39, 0.27]])
_TRANSMISSION = np.round(GLASS * np.exp(-np.arange(256) / 100)).astype(np.uint8)


class Canvas:
    """Paint covers what lies beneath. Goblet cells are recorded as they are painted."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.density = np.zeros((HEIGHT, WIDTH, 2), np.uint8)
        self.goblets: list[Points] = []

    def vary(self, stain: Stain, spread: float = 0.15) -> Stain:
        factor = 1 + spread * (2 * self.rng.random() - 1)
        return stain[0] * factor, stain[1] * factor

    def fill(self, shape: BaseGeometry, stain: Stain) -> None:
        rings = shapely.get_rings(shapely.get_parts(shape))
        if paths := [shapely.get_coordinates(ring).round().astype(np.int32) for ring in rings]:
            cv2.fillPoly(self.density, paths, stain)

    def stroke(self, path: ArrayLike, stain: Stain, width: int = 1) -> None:
        cv2.polylines(self.density, [np.asarray(path, np.int32)], False, stain, width)

    def oval(self, at: Points, length: float, width: float, degrees: float, stain: Stain) -> None:
        cv2.ellipse(self.density, (at.tolist(), (length, width), degrees), stain, -1)

    def nucleus(
        self, at: Points, length: float, width: float, degrees: float, *, lymphocyte: bool = False
    ) -> None:
        """Lymphocytes are solid; other nuclei have a rim, and a nucleolus if they are plump."""
        dark = self.vary((185, 45) if lymphocyte else (145, 45), 0.22)
        self.oval(at, length, width, degrees, dark)
        if not lymphocyte and width > 7:
            self.oval(at, length - 4, width - 4, degrees, (dark[0] * 0.74, 40))
            self.oval(at + self.rng.normal(0, width / 9, 2), width / 4, width / 5, 0, (180, 70))

    def _noise(self, scale: int, spread: float) -> cv2.typing.MatLike:
        coarse = self.rng.standard_normal((HEIGHT // scale, WIDTH // scale, 2), np.float32)
        levels = cv2.convertScaleAbs(coarse, alpha=128 * spread, beta=128)
        return cv2.resize(levels, (WIDTH, HEIGHT))

    def _crumpled(self) -> cv2.typing.MatLike:
        """Shifted by a pixel or so here and there, so that no edge is a perfect curve."""
        shifts = self.rng.standard_normal((HEIGHT // 11, WIDTH // 11, 2), np.float32)
        source = np.asarray(cv2.resize(1.3 * shifts, (WIDTH, HEIGHT)), np.float32)
        source[..., 0] += np.arange(WIDTH, dtype=np.float32)
        source[..., 1] += np.arange(HEIGHT, dtype=np.float32)[:, None]
        return cv2.remap(self.density, source, np.empty(0, np.float32), cv2.INTER_NEAREST)

    def scan(self) -> NDArray[np.uint8]:
        """RGB by the Beer-Lambert law, with grain, uneven staining and the blur of a lens."""
        density = self._crumpled()
        for scale, spread in ((3, 0.22), (9, 0.13), (200, 0.07)):
            density = cv2.multiply(density, self._noise(scale, spread), scale=1 / 128)
        absorbed = cv2.transform(density, _ABSORBANCE * self.rng.uniform(0.95, 1.1, 2))
        return np.asarray(cv2.GaussianBlur(cv2.LUT(absorbed, _TRANSMISSION), (5, 5), 0.9), np.uint8)
