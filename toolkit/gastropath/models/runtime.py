"""Running a model folder's int8 network. The only module that loads ONNX Runtime."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.models.manifest import ONNX_FILE, read_manifest
from gastropath.slides import Pixels

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read once, as the library loads

import onnxruntime


class Model:
    """A model folder. Each call uses one core, and calls may come from several threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)

    @property
    def version(self) -> str:
        return f"{self.manifest.version} ({self.manifest.sha256.get(ONNX_FILE, '')[:8]})"

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        path = self.folder / ONNX_FILE
        network = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(network).hexdigest() != self.manifest.sha256.get(ONNX_FILE):
            raise GastropathError(
                f"{path} is missing or does not match its manifest. Install the model again."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # tiles vary in size
        return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])

    def predict(self, pixels: Pixels) -> NDArray[np.float32]:
        """Probabilities as classes, rows and columns."""
        probabilities: NDArray[np.float32] = self._session.run(None, {"rgb": pixels[None]})[0][0]
        return probabilities
