"""Compare nucleus detectors: RGB or stain channels, at one scale or with attention over three.

Run as `python -m gastropath.training.til_trial DATA`. Each variant gets the same short training.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from gastropath.findings.peaks import peaks
from gastropath.slides import Pixels
from gastropath.training import augment, public_sets
from gastropath.training.fields import as_input
from gastropath.training.loop import fit
from gastropath.training.metrics import Matches, match_points
from gastropath.training.recipes import til

_STEPS = 1500
_SIDE = 384


class StainChannels(nn.Module):
    """Haematoxylin and eosin by Ruifrok and Johnston's deconvolution."""

    def forward(self, x: Tensor) -> Tensor:
        unmixing = torch.tensor(np.linalg.inv(augment.STAINS).T[:2, :, None, None]).float()
        return functional.conv2d(-torch.log(x + 1 / 255), unmixing)


class ScaleAttention(nn.Module):
    """A branch each at 0.5, 1 and 2 µm/px. Each also says how far it should be believed."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(til.network(inputs=inputs, outputs=3) for _ in range(3))

    def forward(self, x: Tensor) -> Tensor:
        views = []
        for depth, branch in enumerate(self.branches):
            view = branch(functional.avg_pool2d(x, 2**depth))
            views.append(functional.interpolate(view, scale_factor=2**depth, mode="bilinear"))
        stacked = torch.stack(views)
        return (stacked[:, :, :2] * stacked[:, :, 2:].softmax(0)).sum(0)


def _lymphocyte_f1(network: nn.Module, data: Path, stain_shift: float) -> float:
    rng = np.random.default_rng(0)
    total = Matches()
    for name in ("brca_m2c", "consep"):
        for field in public_sets.nuclei(data, name, "val") * 3:
            pixels: Pixels = augment.restain(field.pixels[:_SIDE, :_SIDE], rng, stain_shift)
            with torch.no_grad():
                nucleus, kind = network(as_input([pixels]))[0].sigmoid().numpy()
            at = peaks(nucleus, til.RECIPE.manifest.settings["nucleus"])
            found = at[kind[at[:, 1], at[:, 0]] > 0.5] * 2 + 0.5
            truth = field.points[field.lymphocyte & (field.points < _SIDE).all(1)]
            total += match_points(found, truth, 3 / public_sets.NUCLEI_MPP)
    return total.f1


def main(data: Path) -> None:
    variants: dict[str, Callable[[], nn.Module]] = {
        "RGB, one scale": til.network,
        "H and E, one scale": lambda: nn.Sequential(StainChannels(), til.network(inputs=2)),
        "RGB, attention": lambda: ScaleAttention(3),
        "H and E, attention": lambda: nn.Sequential(StainChannels(), ScaleAttention(2)),
    }
    pools = til.pools(data)
    for name, make in variants.items():
        torch.manual_seed(0)
        network = make()
        with tempfile.TemporaryDirectory() as folder:
            fit(replace(til.RECIPE, steps=_STEPS), network, pools, Path(folder, "checkpoint"))
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 3, _SIDE, _SIDE))
        plain, shifted = (_lymphocyte_f1(network, data, shift) for shift in (0, 1.2))
        cost = counter.get_total_flops() / _SIDE**2
        print(f"{name}: F1 {plain:.3f}, shifted {shifted:.3f}, {cost:.0f} FLOP/px", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
