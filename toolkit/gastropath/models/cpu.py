"""Running a model folder's ONNX network. The only module that loads ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gastropath.models.manifest import Manifest, checked_bytes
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


def load(folder: Path, manifest: Manifest) -> Callable[[Pixels], NDArray[np.float32]]:
    """The network as a function that uses one core."""
    network = checked_bytes(folder, manifest, manifest.onnx_file)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # tiles vary in size
    options.add_session_config_entry("session.use_env_allocators", "1")
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    return lambda pixels: session.run(None, {"rgb": pixels[None]})[0][0]
