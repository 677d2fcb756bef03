"""The gland U-Net: where glands are, and their cores, which keep touching glands apart."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from gastropath.models.manifest import Manifest
from gastropath.slides import Pixels
from gastropath.training import atlas, drawn, public_sets
from gastropath.training.fields import Field, Pool, everywhere
from gastropath.training.loop import Recipe
from gastropath.training.networks import UNet, resnet_stages, stage

MPP = 1.25
_HELD_OUT = (*atlas.TEST_SLIDES, atlas.SECOND_METAPLASIA)
_RIM_PX = (3.0, 6.0)
"""The rim between a gland's outline and its core: thin for small glands, thick for large."""
_SEAM = 7
"""The widest gap between cores that counts as a seam, in pixels of the output."""


def network(pretrained: bool = False) -> nn.Module:
    stages = [*resnet_stages(3, pretrained), stage(256, 96, 2)]
    return UNet(stages, (64, 128, 256, 96), (32, 64, 96), classes=2, zoom=2)


def gland_field(
    pixels: Pixels, glands: Iterable[NDArray[np.uint8]], weight: NDArray[np.uint8]
) -> Field:
    cover = np.zeros(pixels.shape[:2], np.uint8)
    cores = np.zeros_like(cover)
    for gland in glands:
        depth = cv2.distanceTransform(gland, cv2.DIST_L2, 5)
        cores |= depth > np.clip(depth.max() * 0.17, *_RIM_PX)
        cover += gland
    cores[cover > 1] = 0
    return Field(pixels, np.dstack([cover > 0, cores]).astype(np.uint8) * np.uint8(255), weight)


def _glas_field(path: Path, labels: NDArray[np.int32]) -> Field:
    pixels, small = public_sets.glas_at_scale(path, labels, MPP)
    glands = ((small == label).astype(np.uint8) for label in np.unique(small) if label)
    return gland_field(pixels, glands, everywhere(pixels))


def _atlas_field(data: Path, labels: atlas.Labelled) -> Field:
    pixels, window = labels.read(data, MPP, context=16)
    return gland_field(pixels, map(window.mask, labels.polygons("glands")), labels.weight(window))


def _ebhi_fields(data: Path, kinds: tuple[str, ...]) -> Iterable[Field]:
    """EBHI marks epithelium alone, so the pale space beside it, which may be a lumen, is left out.

    So are fields that were marked nearly whole, stroma and all.
    """
    for path, kind in public_sets.ebhi(data, "train"):
        outlines = path.parents[1] / "label" / path.name
        if kind not in kinds or not outlines.is_file():
            continue
        pixels, marked = (
            public_sets.at_scale(public_sets.ebhi_picture(file), public_sets.EBHI_CRYPT_MPP, MPP)
            for file in (path, outlines)
        )
        epithelium = marked[..., 0] > marked.max() / 2
        if not 0.1 < epithelium.mean() < 0.88:
            continue
        light = cv2.blur(pixels[..., 1], (5, 5))
        pale = light > 0.8 * np.percentile(light, 99.5)
        spaces, count = ndimage.label(~epithelium)
        paleness = ndimage.mean(pale, spaces, np.arange(count + 1))
        lumina = (paleness[spaces] > 0.4) & ~epithelium
        holes = ndimage.binary_fill_holes(epithelium) & ~epithelium
        labels, count = ndimage.label(epithelium | lumina)
        glands = ((labels == label).astype(np.uint8) for label in range(1, count + 1))
        known = epithelium | (lumina == holes)
        yield gland_field(pixels, glands, known * np.uint8(255))


def _drawn_fields() -> Iterable[Field]:
    for biopsy, pixels, window in drawn.drawn_biopsies(MPP):
        weight = (1 - window.mask(biopsy.carcinoma)) * np.uint8(255)
        yield gland_field(pixels, map(window.mask, biopsy.glands), weight)


def pools(data: Path) -> list[Pool]:
    labelled = [f for f in atlas.labelled("glands") if f.slide not in _HELD_OUT]
    glas = public_sets.glas(data, "train") + public_sets.glas(data, "val")
    return [
        Pool(0.47, [_glas_field(*pair) for pair in glas]),
        Pool(0.06, list(_ebhi_fields(data, ("Normal", "Polyp", "Low-grade IN")))),
        Pool(0.04, list(_ebhi_fields(data, ("High-grade IN", "Adenocarcinoma")))),
        Pool(0.32, [_atlas_field(data, f) for f in labelled if f.kind != "gland-free"]),
        Pool(0.09, [_atlas_field(data, f) for f in labelled if f.kind == "gland-free"]),
        Pool(0.02, list(_drawn_fields())),
    ]


def loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy that stresses the rims, and most of all the seams between cores, plus Dice."""
    cores = targets[:, 1:]
    widen = partial(functional.max_pool2d, kernel_size=_SEAM, stride=1, padding=_SEAM // 2)
    seam = -widen(-widen(cores)) - cores
    emphasis = 1 + (targets[:, :1] - cores) + 2 * seam
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights * emphasis)
    found, wanted = logits.sigmoid() * weights, targets * weights
    dice = (2 * (found * targets).sum((0, 2, 3)) + 1) / ((found + wanted).sum((0, 2, 3)) + 1)
    return entropy + 1 - dice.mean()


RECIPE = Recipe(
    Manifest(
        task="glands",
        version="2",
        architecture="U-Net on the first three stages of ResNet-18, with a thin decoder",
        classes=["gland", "core"],
        mpp=MPP,
        coarsest_mpp=4.0,
        stride=2,
        margin=64,
        settings={"gland": 0.5, "core": 0.65, "smallest_um2": 350, "least_confidence": 0.82},
        training_data=[
            public_sets.GLAS,
            public_sets.EBHI,
            atlas.ATLAS,
            drawn.DRAWN,
            public_sets.IMAGENET,
        ],
    ),
    network,
    pools,
    loss,
    steps=10000,
    batch=6,
    side=256,
    bend=8,
    zoom=1.3,
    learning_rate=1e-3,
)
