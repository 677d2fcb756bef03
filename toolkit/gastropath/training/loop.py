"""The training loop that all models share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gastropath.models.manifest import Manifest
from gastropath.training.fields import Pool, Sampler

_CHECKPOINT_EVERY = 200
_WARM_UP_STEPS = 60


@dataclass(frozen=True)
class Recipe:
    """All that it takes to train one model."""

    manifest: Manifest
    network: Callable[[bool], nn.Module]
    """Makes the network, with ImageNet weights if asked."""
    pools: Callable[[Path], Sequence[Pool]]
    """Loads the training fields from the data folder."""
    loss: Callable[[Tensor, Tensor, Tensor], Tensor]
    """Of logits, targets and weights."""
    steps: int
    batch: int
    side: int
    zoom: float
    learning_rate: float
    exclusive: bool = False
    """Whether the classes' probabilities add up to 1."""
    stain: float = 1.0
    """The strength of the stain changes."""
    bend: float = 0.0
    """By how many pixels crops are bent."""
    calibrate: Callable[[nn.Module, Path], None] = lambda network, data: None
    """Adjusts the trained network on the validation data in the data folder."""

    def sampler(self, pools: Sequence[Pool], seed: int) -> Sampler:
        rng = np.random.default_rng(seed)
        return Sampler(pools, self.side, self.zoom, rng, self.stain, self.bend)


def fit(
    recipe: Recipe,
    network: nn.Module,
    pools: Sequence[Pool],
    checkpoint: Path | None,
    watch: Callable[[int], bool | None] = lambda step: None,
) -> None:
    """Train `network` in place, on its device. A run that was stopped goes on from `checkpoint`.

    `watch` is told of each step, and ends the run by answering True.
    """
    device = next(network.parameters()).device
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    done = 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["step"]
    sampler = recipe.sampler(pools, seed=done)
    losses = []
    for step in range(done + 1, recipe.steps + 1):
        rate = min(step / _WARM_UP_STEPS, (1 + math.cos(math.pi * step / recipe.steps)) / 2)
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
        batch = sampler.batch(recipe.batch, recipe.manifest.stride)
        pixels, targets, weights = (part.to(device) for part in batch)
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            logits = network(pixels)
        loss = recipe.loss(logits.float(), targets, weights)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        losses.append(loss.item())
        if checkpoint and (step % _CHECKPOINT_EVERY == 0 or step == recipe.steps):
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"step": step}, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            print(f"step {step} of {recipe.steps}: loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
        if watch(step):
            break
    network.eval()
