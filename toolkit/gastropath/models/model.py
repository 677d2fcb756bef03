"""A model folder, on the device that runs it."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.field_map import slide_over
from gastropath.models.manifest import read_manifest
from gastropath.slides import Pixels

Predict = Callable[[Pixels], NDArray[np.float32]]
"""Gives probabilities as classes, rows and columns. It uses one core, and is safe in threads."""
Device = Literal["cpu", "cuda", "mps"]


def _check_device(device: str) -> None:
    if device not in get_args(Device):
        raise GastropathError(f"There is no device “{device}”. Use cpu, cuda or mps.")
    if not (find_spec("torch") and find_spec("timm")):
        raise GastropathError(f"The device {device} needs torch. Install the `train` extra.")
    from gastropath.models import gpu

    gpu.find_device(device)


class Model:
    """A model folder."""

    def __init__(self, folder: Path, device: Device = "cpu") -> None:
        self.folder, self.device = folder, device
        self.manifest = read_manifest(folder)
        if device != "cpu":
            _check_device(device)

    @property
    def version(self) -> str:
        checksum = self.manifest.sha256.get(self.manifest.onnx_file, "")[:8]
        where = "" if self.device == "cpu" else f" on {self.device}"
        return f"{self.manifest.version} ({checksum}){where}"

    def load(self) -> Predict:
        """The network as a function."""
        predict, tiles = self._network(), self.manifest.classifier
        return partial(slide_over, predict, tiles.field, self.manifest.stride) if tiles else predict

    def _network(self) -> Predict:
        if self.device != "cpu":
            from gastropath.models import gpu

            return gpu.load(self.folder, self.manifest, self.device)
        from gastropath.models import cpu

        return cpu.load(self.folder, self.manifest)
