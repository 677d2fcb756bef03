"""The networks. All take RGB in 0..1, give logits, and use only operations that run in int8."""

from collections.abc import Sequence
from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

LOGIT_LIMIT = 8.0
"""Clamping logits on export leaves int8 enough steps for the range that matters."""


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def stage(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    """Halve the resolution, then `depth` more convolutions."""
    rest = (convolution(outputs, outputs) for _ in range(depth))
    return nn.Sequential(convolution(inputs, outputs, 4, 2), *rest)


def resnet_stages(count: int, pretrained: bool) -> list[nn.Module]:
    """The first stages of an ImageNet ResNet-18: 64, 128, 256 channels at 1/4, 1/8, 1/16."""
    resnet = dict(timm.create_model("resnet18.tv_in1k", pretrained=pretrained).named_children())
    first = nn.Sequential(*(resnet[n] for n in ("conv1", "bn1", "act1", "maxpool", "layer1")))
    return [first, resnet["layer2"], resnet["layer3"]][:count]


class TileNet(nn.Module):
    """Classes for each square of 32 pixels, judged with the tissue around it."""

    def __init__(self, body: Sequence[nn.Module], classes: int) -> None:
        """`body` ends in 96 channels."""
        super().__init__()
        self.layers = nn.Sequential(*body, nn.Dropout2d(0.1), nn.Conv2d(96, classes, 1))

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.layers(x)
        return logits if self.training else logits.clamp(-LOGIT_LIMIT, LOGIT_LIMIT)


class UNet(nn.Module):
    """A U-Net with a thin, additive decoder.

    Each of `stages` after the first halves the resolution. `widths` are their output channels,
    and `decoder` those of the decoder at each stage but the last. The output has `zoom` times
    the first stage's resolution, and starts from the logit `prior`.
    """

    def __init__(
        self,
        stages: Sequence[nn.Module],
        widths: Sequence[int],
        decoder: Sequence[int],
        classes: int,
        zoom: int,
        prior: float = 0,
    ) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.skips = nn.ModuleList(
            convolution(width, thin, 1) for width, thin in zip(widths, decoder, strict=False)
        )
        self.ups = nn.ModuleList(
            convolution(below, thin, 1) for thin, below in pairwise([*decoder, widths[-1]])
        )
        self.blends = nn.ModuleList(convolution(thin, thin) for thin in decoder)
        self.head = nn.Conv2d(decoder[0], classes * zoom**2, 1)
        nn.init.constant_(self.head.get_parameter("bias"), prior)
        self.zoom = zoom

    def forward(self, x: Tensor) -> Tensor:
        features = []
        for layers in self.stages:
            x = layers(x)
            features.append(x)
        for depth in reversed(range(len(self.blends))):
            enlarged = functional.interpolate(self.ups[depth](x), scale_factor=2.0)
            x = self.blends[depth](enlarged + self.skips[depth](features[depth]))
        x = self.head(x)
        if not self.training:
            x = x.clamp(-LOGIT_LIMIT, LOGIT_LIMIT)
        return torch.pixel_shuffle(x, self.zoom) if self.zoom > 1 else x
