"""Running a model folder's safetensors weights with torch, on a graphics card."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.manifest import Manifest
from gastropath.slides import Pixels
from gastropath.training.export import Probabilities
from gastropath.training.fields import as_input
from gastropath.training.lab.loading import network_of, recipe_of

_NEEDS = {"cuda": "an NVIDIA card and a CUDA build of torch", "mps": "a Mac with Apple silicon"}


def find_device(name: str) -> torch.device:
    if name != "cpu" and not torch.get_device_module(name).is_available():
        raise GastropathError(
            f"The device {name} is not available: it needs {_NEEDS[name]}. Use --device cpu."
        )
    return torch.device(name)


def load(folder: Path, manifest: Manifest, name: str) -> Callable[[Pixels], NDArray[np.float32]]:
    device, turn = find_device(name), threading.Lock()
    exclusive = bool(manifest.classifier) or recipe_of(manifest.task).exclusive
    network = Probabilities(network_of(folder, manifest), exclusive).to(device).eval()

    def predict(pixels: Pixels) -> NDArray[np.float32]:
        with turn, torch.inference_mode():  # Apple's backend is not safe in threads
            batch = as_input([pixels]).contiguous().to(device)
            return np.asarray(network(batch)[0].cpu(), np.float32)

    return predict
