"""Running a model folder's int8 network. The only module that loads ONNX Runtime."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.manifest import ONNX_FILE, read_manifest
from gastropath.slides import Pixels

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read once, as the library loads

import onnxruntime

Predict = Callable[[Pixels], NDArray[np.float32]]
"""Gives probabilities as classes, rows and columns. It uses one core, and is safe in threads."""


class Model:
    """A model folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)

    @property
    def version(self) -> str:
        return f"{self.manifest.version} ({self.manifest.sha256.get(ONNX_FILE, '')[:8]})"

    def load(self) -> Predict:
        """The network as a function. Its working memory is freed once the function is dropped."""
        path = self.folder / ONNX_FILE
        network = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(network).hexdigest() != self.manifest.sha256.get(ONNX_FILE):
            raise GastropathError(
                f"{path} is missing or does not match its manifest. Install the model again."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # tiles vary in size
        session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        return lambda pixels: session.run(None, {"rgb": pixels[None]})[0][0]
