"""Running a model folder's int8 network. The only module that loads ONNX Runtime."""

import os
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.field_map import slide_over
from gastropath.models.manifest import checked_bytes, read_manifest
from gastropath.slides import Pixels

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read once, as the library loads

import onnxruntime

# All networks share one working memory, since fresh pages take a tenth of a small slide's time.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)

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
        network = checked_bytes(self.folder, self.manifest, self.manifest.onnx_file)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # tiles vary in size
        options.add_session_config_entry("session.use_env_allocators", "1")
        session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        return lambda pixels: session.run(None, {"rgb": pixels[None]})[0][0]
