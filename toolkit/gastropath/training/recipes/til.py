"""The nucleus detector: where nuclei are, and which are lymphocytes."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from gastropath.models.manifest import Manifest
from gastropath.training import public_sets
from gastropath.training.fields import Field, Pool, everywhere, spots
from gastropath.training.loop import Recipe
from gastropath.training.networks import UNet, convolution, stage

SPOT_SIGMA = 2.6


def network(pretrained: bool = False, inputs: int = 3, outputs: int = 2) -> nn.Module:
    first = nn.Sequential(convolution(inputs, 16, 4, 2), stage(16, 48, 1))
    stages = [first, stage(48, 64, 2), stage(64, 64, 2)]
    return UNet(stages, (48, 64, 64), (48, 48), outputs, zoom=2)


def _field(source: public_sets.NucleusField) -> Field:
    shape = source.pixels.shape
    layers = [
        spots(shape, at, SPOT_SIGMA) for at in (source.points, source.points[source.lymphocyte])
    ]
    return Field(source.pixels, np.dstack(layers), everywhere(source.pixels))


def pools(data: Path) -> list[Pool]:
    return [
        Pool(share, [_field(source) for source in public_sets.nuclei(data, name, "train")])
        for name, share in (("brca_m2c", 0.65), ("consep", 0.35))
    ]


def loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """The second output is the chance that a nucleus is a lymphocyte, learnt on nuclei alone."""
    nucleus, lymphocyte = targets[:, 0], targets[:, 1]
    emphasis = 1 + 2 * nucleus
    where = functional.binary_cross_entropy_with_logits(logits[:, 0], nucleus, emphasis)
    kind = (lymphocyte / nucleus.clamp(min=1e-3)).clamp(max=1)
    which = functional.binary_cross_entropy_with_logits(
        logits[:, 1], kind, nucleus, reduction="sum"
    )
    return 4 * where + 2 * which / (nucleus.sum() + 1)


RECIPE = Recipe(
    Manifest(
        task="til",
        version="1",
        architecture="Three-stage U-Net on RGB at one scale, trained from scratch",
        classes=["nucleus", "lymphocyte"],
        mpp=0.5,
        coarsest_mpp=0.75,
        stride=2,
        margin=16,
        settings={"nucleus": 0.35, "lymphocyte": 0.5},
        training_data=[public_sets.BRCA_M2C, public_sets.CONSEP],
    ),
    network,
    pools,
    loss,
    steps=10000,
    batch=16,
    side=128,
    zoom=1.06,
    stain=0.6,
    learning_rate=3e-3,
)
