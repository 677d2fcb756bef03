"""A model folder's network in torch. A folder gives names and numbers, and never code."""

from importlib import import_module
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn

from gastropath.errors import GastropathError
from gastropath.models.manifest import WEIGHTS_FILE, Manifest, Task, checked_bytes
from gastropath.training.loop import Recipe


class Backbone(nn.Module):
    """Any timm network, as one output square for each field."""

    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, classes: int, field: int, pretrained: bool) -> None:
        super().__init__()
        try:
            body: Any = timm.create_model(name, pretrained, num_classes=classes, img_size=field)
        except TypeError:  # only transformers take a size
            body = timm.create_model(name, pretrained, num_classes=classes)
        self.body = body
        for key, buffer in (("mean", "mean"), ("std", "spread")):
            self.register_buffer(buffer, torch.tensor(body.pretrained_cfg[key]).view(1, 3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.body((x - self.mean) / self.spread)
        return logits[:, :, None, None]


class Steady(nn.Module):
    """Trains without touching the batch statistics, which a few slides would skew."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()
        if x.is_mps:  # where BatchNorm's gradients are wrong with channels last: pytorch#175189
            for weights in self.parameters():
                weights.data = weights.data.contiguous()
            x = x.contiguous()
        logits: Tensor = self.network(x)
        return logits


def recipe_of(task: Task) -> Recipe:
    recipe: Recipe = import_module(f"gastropath.training.recipes.{task}").RECIPE
    return recipe


def built_in(manifest: Manifest) -> bool:
    """Whether torch can build its network without reading any other file."""
    tiles = manifest.classifier
    return not tiles or (":" not in tiles.backbone and timm.is_model(tiles.backbone))


def network_of(folder: Path, manifest: Manifest) -> nn.Module:
    network: nn.Module
    if not (tiles := manifest.classifier):
        network = recipe_of(manifest.task).network(False)
    elif built_in(manifest):
        network = Backbone(tiles.backbone, len(manifest.classes), tiles.field, pretrained=False)
    else:
        raise GastropathError(
            f"The backbone of {folder}, “{tiles.backbone}”, is not built into timm. "
            "Use --device cpu."
        )
    try:
        network.load_state_dict(load(checked_bytes(folder, manifest, WEIGHTS_FILE)))
    except (RuntimeError, SafetensorError) as error:
        raise GastropathError(
            f"The weights in {folder} do not fit this version's network. Train the model again."
        ) from error
    return network.eval()
