"""Running a model folder's safetensors weights with torch, on a graphics card."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.manifest import Manifest
from gastropath.models.networks import Probabilities, as_input, load_network
from gastropath.slides import Pixels

_NEEDS = {"cuda": "an NVIDIA card and a CUDA build of torch", "mps": "a Mac with Apple silicon"}


def find_device(name: str) -> torch.device:
    """The device `cpu`, `cuda` or `mps`, if this machine has it."""
    if name != "cpu" and not torch.get_device_module(name).is_available():
        raise GastropathError(
            f"The device {name} is not available: it needs {_NEEDS[name]}. Use --device cpu."
        )
    return torch.device(name)


def load(folder: Path, manifest: Manifest, name: str) -> Callable[[Pixels], NDArray[np.float32]]:
    """The network as a function of pixels, on the device `name`."""
    device = find_device(name)
    network = Probabilities(load_network(folder, manifest)).to(device).eval()
    turn = threading.Lock()

    def predict(pixels: Pixels) -> NDArray[np.float32]:
        with turn, torch.inference_mode():  # Apple's backend is not safe in threads
            batch = as_input([pixels]).contiguous().to(device)
            return np.asarray(network(batch)[0].cpu(), np.float32)

    return predict
