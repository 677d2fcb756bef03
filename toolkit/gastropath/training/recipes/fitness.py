"""The check for tissue on which the other models must not be trusted.

It learns the size of cells from slides shown at other scales, and PAS and Alcian blue from
H&E with its mucin painted dark.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gastropath.models.manifest import Manifest
from gastropath.slides import Pixels
from gastropath.training import atlas, augment, drawn, public_sets
from gastropath.training.fields import Field, Pool
from gastropath.training.loop import Recipe
from gastropath.training.networks import TileNet, resnet_stages, stage

MPP = 0.8
FIT = "fit"
TOO_LARGE = "the cells look too large for the pixel size"
TOO_SMALL = "the cells look too small for the pixel size"
MUCIN_STAIN = "the stain looks like PAS, not H&E"
CLASSES = [FIT, TOO_LARGE, TOO_SMALL, MUCIN_STAIN]
_SIDE = 240
_SOURCE_MPP = 0.5
_ZOOMS = {FIT: (0.78, 1.25), TOO_LARGE: (1.95, 3.0), TOO_SMALL: (0.3, 0.52)}
_SLIDES_OF_STATED_SCALE = (
    dict.fromkeys(("BS21/HE", "BS24/HE", "metaplasia/HE", "signet-ring-cell-carcinoma/HE"), 50)
    | dict.fromkeys(("sarcina-ventriculi/HE", "BS31/HE1", "duodenum-tubular-adenoma/HE"), 30)
    | dict.fromkeys(("crohn-colonoscopic-biopsy/HE1", "crohn-colonoscopic-biopsy/HE3"), 25)
    | dict.fromkeys(("PDAC-tru-cut/HE1", "eosinophilic-esophagitis/HE"), 15)
)
"""With the number of fields to take from each."""
_MUCIN_DYES = ((0.45, 1.0, 0.4), (0.2, 1.0, 0.35), (0.8, 0.8, 0.25))
"""Optical densities of PAS, darker and redder, and of Alcian blue with PAS."""


def network(pretrained: bool = False) -> nn.Module:
    body = [*resnet_stages(2, pretrained), stage(128, 64, 0), stage(64, 96, 1)]
    return TileNet(body, len(CLASSES))


def _field(pixels: Pixels, name: str, counted: NDArray[np.bool_]) -> Field:
    targets = np.broadcast_to(np.isin(CLASSES, name) * np.uint8(255), (*counted.shape, 4))
    return Field(pixels, np.ascontiguousarray(targets), counted * np.uint8(255))


def _zoomed(pixels: Pixels, mpp: float, name: str, rng: Generator) -> Field:
    """Half go by way of a coarser scan, so that sharpness says nothing about the scale."""
    zoom = rng.uniform(*_ZOOMS[name])
    side = int(_SIDE * MPP / mpp / zoom)
    y, x = (rng.integers(max(whole - side, 0) + 1) for whole in pixels.shape[:2])
    scanned = MPP * rng.choice([1, rng.uniform(1, 1.8)])
    pixels = public_sets.at_scale(pixels[y : y + side, x : x + side], mpp * zoom, scanned)
    pixels = public_sets.at_scale(pixels, scanned, MPP)
    return _field(pixels, name, cv2.blur(pixels[..., 1], (15, 15)) < 225)


def _with_dark_mucin(data: Path, labels: atlas.Labelled, rng: Generator) -> Field:
    pixels, window = labels.read(data, MPP)
    glands = window.mask(labels.region("glands"))
    red = cv2.GaussianBlur(pixels[..., 0], (0, 0), 1.2).astype(np.float32)
    low, high = np.percentile(red[glands > 0], (rng.uniform(25, 60), 80))
    depth = cv2.distanceTransform(glands, cv2.DIST_L2, 5)
    mucin = np.clip((red - low) / (high - low + 1), 0, 1) * np.clip(depth / 5 - 0.8, 0, 1)
    mucin *= cv2.blur(pixels[..., 1], (7, 7)) < rng.choice([228, 256])
    dye = np.multiply(_MUCIN_DYES[rng.integers(len(_MUCIN_DYES))], rng.uniform(1.1, 2.4))
    pale = augment.dosed(pixels, rng.uniform(0.7, 1.5), rng.uniform(0.3, 1))
    painted = (pale * np.exp(-mucin[..., None] * dye)).astype(np.uint8)
    return _field(painted, MUCIN_STAIN, cv2.blur(mucin, (41, 41)) > 0.06)


def _atlas_pictures(data: Path) -> Iterator[tuple[Pixels, float]]:
    for name, count in _SLIDES_OF_STATED_SCALE.items():
        for square in atlas.random_squares(data, name, count, 1200):
            yield square.read(data, _SOURCE_MPP)[0], _SOURCE_MPP


def _public_pictures(data: Path) -> Iterator[tuple[Pixels, float]]:
    for path, labels in public_sets.glas(data, "train"):
        yield public_sets.glas_at_scale(path, labels, public_sets.GLAS_MPP)[0], public_sets.GLAS_MPP
    for name in ("brca_m2c", "consep"):
        for field in public_sets.nuclei(data, name, "train"):
            yield field.pixels, public_sets.NUCLEI_MPP


def pools(data: Path) -> list[Pool]:
    rng = np.random.default_rng(0)
    sources = [
        (0.18, 2, list(_atlas_pictures(data))),
        (0.09, 3, list(_public_pictures(data))),
        (0.01, 8, [(pixels, _SOURCE_MPP) for _, pixels, _ in drawn.drawn_biopsies(_SOURCE_MPP)]),
    ]
    unseen = (*atlas.HELD_OUT, atlas.SECOND_METAPLASIA)
    glandular = [
        f for f in atlas.labelled("glands") if "glands" in f.shapes and f.slide not in unseen
    ]
    other_stains = [
        _zoomed(public_sets.ebhi_picture(path), public_sets.EBHI_CRYPT_MPP, FIT, rng)
        for path, _ in public_sets.ebhi(data, "train")[::3]
    ]
    return [
        *(
            Pool(share, [_zoomed(*picture, name, rng) for picture in pictures * repeats])
            for share, repeats, pictures in sources
            for name in _ZOOMS
        ),
        Pool(0.04, other_stains),
        Pool(0.12, [_with_dark_mucin(data, labels, rng) for labels in glandular * 3]),
    ]


def loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    entropy = functional.cross_entropy(logits, targets, reduction="none", label_smoothing=0.02)
    return (entropy * weights[:, 0]).sum() / (weights.sum() + 1)


RECIPE = Recipe(
    Manifest(
        task="fitness",
        version="1",
        architecture="The first two stages of ResNet-18, with a class for each 26 µm square",
        classes=CLASSES,
        mpp=MPP,
        coarsest_mpp=1.3,
        stride=32,
        margin=32,
        settings={TOO_LARGE: 0.5, TOO_SMALL: 0.8, MUCIN_STAIN: 0.4},
        training_data=[
            atlas.ATLAS,
            public_sets.GLAS,
            public_sets.BRCA_M2C,
            public_sets.CONSEP,
            public_sets.EBHI,
            drawn.DRAWN,
            public_sets.IMAGENET,
        ],
    ),
    network,
    pools,
    loss,
    steps=1600,
    batch=16,
    side=128,
    zoom=1.12,
    learning_rate=1e-3,
    exclusive=True,
)
