"""The goblet-cell detector, on which the call of metaplasia rests.

A classifier of whole glands learns each slide's look instead, and misses true metaplasia.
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
from gastropath.training import atlas, drawn, public_sets
from gastropath.training.fields import Field, Pool, everywhere, spots
from gastropath.training.loop import Recipe
from gastropath.training.networks import UNet, resnet_stages, stage

MPP = 1.0
_SPOT_SIGMA = 3.2
_PATCH_RADIUS = 11


def network(pretrained: bool = False) -> nn.Module:
    stages = [*resnet_stages(2, pretrained), stage(128, 64, 2)]
    return UNet(stages, (64, 128, 64), (32, 64), classes=1, zoom=2, prior=-4)


def goblet_field(pixels: Pixels, goblets: NDArray[np.float64], weight: NDArray[np.uint8]) -> Field:
    return Field(pixels, spots(pixels.shape, goblets, _SPOT_SIGMA), weight)


def _field(data: Path, labels: atlas.Labelled) -> Field:
    pixels, window = labels.read(data, MPP, context=8)
    return goblet_field(pixels, window.from_slide(labels.points("goblets")), labels.weight(window))


def _around(x: int, y: int) -> tuple[slice, slice]:
    reach = _PATCH_RADIUS
    return slice(y - reach, y + reach + 1), slice(x - reach, x + reach + 1)


def _goblet_patches(data: Path, fields: list[atlas.Labelled]) -> list[Pixels]:
    patches = []
    for labels in fields:
        pixels, window = labels.read(data, MPP, context=2 * _PATCH_RADIUS)
        centres = np.rint(window.from_slide(labels.points("goblets"))).astype(int)
        patches += [pixels[_around(x, y)] for x, y in centres]
    return patches


def _with_goblets(
    data: Path, labels: atlas.Labelled, patches: list[Pixels], rng: Generator
) -> Field:
    """Goblet cells pasted into gastric epithelium, so that the surroundings give nothing away."""
    pixels, window = labels.read(data, MPP, context=2 * _PATCH_RADIUS)
    depth = cv2.distanceTransform(window.mask(labels.region("glands")), cv2.DIST_L2, 5)
    free = (depth > 12) & (depth < 24)
    offsets = np.arange(-_PATCH_RADIUS, _PATCH_RADIUS + 1)
    blend = np.clip((_PATCH_RADIUS - np.hypot(offsets[:, None], offsets)) / 3, 0, 1)[..., None]
    rim = blend[..., 0] < 0.5
    goblets: list[tuple[int, int]] = []
    while free.any() and len(goblets) < 25:
        y, x = rng.choice(np.argwhere(free))
        patch, target = patches[rng.integers(len(patches))], pixels[_around(x, y)]
        source_density, target_density = (-np.log((p + 1.0) / 257) for p in (patch, target))
        gain = np.clip(target_density[rim].mean(0) / source_density[rim].mean(0), 0.6, 1.6)
        target[:] = blend * 255 * np.exp(-source_density * gain) + (1 - blend) * target
        free[_around(x, y)] = False
        goblets.append((x, y))
    return goblet_field(pixels, np.array(goblets), labels.weight(window))


def _with_lumina(data: Path, labels: atlas.Labelled, rng: Generator) -> Field:
    """Gastric glands opened by a small empty lumen, the commonest thing taken for a goblet cell."""
    pixels, window = labels.read(data, MPP * rng.uniform(1, 1.6), context=8)
    lumina = np.zeros(pixels.shape[:2], np.float32)
    for gland in labels.polygons("glands"):
        depth = cv2.distanceTransform(window.mask(gland), cv2.DIST_L2, 5)
        depth = cv2.GaussianBlur(depth, (9, 9), 0)
        wall = max(depth.max() - rng.uniform(2, 9), rng.uniform(7, 11))
        lumina = np.maximum(lumina, np.clip(depth - wall, 0, 1))
    glass = rng.uniform(228, 246) + rng.normal(0, 1.5, pixels.shape)
    opened = (pixels + lumina[..., None] * (glass - pixels)).astype(np.uint8)
    return goblet_field(opened, np.empty((0, 2)), labels.weight(window))


def _shrunk(data: Path, labels: atlas.Labelled, rng: Generator) -> Field:
    """Goblet-free tissue at a scale where its real lumina have the size of goblet cells."""
    pixels = labels.read(data, MPP * rng.uniform(1.4, 2.5), context=48)[0]
    return goblet_field(pixels, np.empty((0, 2)), everywhere(pixels))


def _drawn_fields() -> Iterator[Field]:
    for biopsy, pixels, window in drawn.drawn_biopsies(MPP):
        yield goblet_field(pixels, window.from_slide(biopsy.goblets), everywhere(pixels))


def pools(data: Path) -> list[Pool]:
    """The settings were chosen with the second metaplastic stomach held out. It then joined."""

    def training(name: str) -> list[atlas.Labelled]:
        return [labels for labels in atlas.labelled(name) if labels.slide not in atlas.HELD_OUT]

    gastric = [name for name in atlas.GOBLET_FREE_SLIDES if name not in atlas.HELD_OUT]
    intestinal, public = (
        [labels for labels in training(name) if "goblets" in labels.shapes]
        for name in ("goblets", "goblets-public")
    )
    empty = [
        labels
        for labels in training("goblets") + training("goblets-public")
        if "goblets" not in labels.shapes
    ]
    anywhere = [square for name in gastric for square in atlas.random_squares(data, name, 60, 600)]
    glandular = [f for f in training("glands") if f.slide in gastric and "glands" in f.shapes]
    hosts = [labels for labels in glandular if labels.kind in ("foveolar", "mixed")]
    patches, rng = _goblet_patches(data, intestinal), np.random.default_rng(0)
    return [
        Pool(0.27, [_field(data, f) for f in intestinal if f.slide != atlas.SECOND_METAPLASIA]),
        Pool(0.06, [_field(data, f) for f in intestinal if f.slide == atlas.SECOND_METAPLASIA]),
        Pool(0.11, [_field(data, labels) for labels in public]),
        Pool(0.08, [_field(data, labels) for labels in empty]),
        Pool(0.07, [_field(data, labels) for labels in anywhere]),
        Pool(0.22, [_field(data, labels) for labels in training("goblet-mimics")]),
        Pool(0.05, [_with_goblets(data, labels, patches, rng) for labels in hosts * 2]),
        Pool(0.07, [_with_lumina(data, labels, rng) for labels in glandular * 2]),
        Pool(0.04, [_shrunk(data, labels, rng) for labels in glandular + anywhere]),
        Pool(0.03, list(_drawn_fields())),
    ]


def loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy that stresses the goblet cells and the few spots that look like them."""
    emphasis = 1 + 3 * targets + 3 * logits.detach().sigmoid()
    return 10 * functional.binary_cross_entropy_with_logits(logits, targets, weights * emphasis)


RECIPE = Recipe(
    Manifest(
        task="metaplasia",
        version="2",
        architecture="U-Net on the first two stages of ResNet-18, which marks cell centres",
        classes=["goblet cell"],
        mpp=MPP,
        coarsest_mpp=1.3,
        stride=2,
        margin=32,
        settings={
            "goblet": 0.5,
            "sure_goblet": 0.75,
            "least_goblets": 1.15,
            "least_per_mm2": 115,
            "patch_goblets": 4,
            "patch_reach_um": 400,
        },
        training_data=[
            atlas.ATLAS,
            public_sets.GLAS,
            public_sets.EBHI,
            drawn.DRAWN,
            public_sets.IMAGENET,
        ],
    ),
    network,
    pools,
    loss,
    steps=6000,
    batch=16,
    side=128,
    zoom=1.3,
    bend=3,
    learning_rate=1.5e-3,
)
