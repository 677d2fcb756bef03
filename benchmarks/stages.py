"""Each stage's time beside its floors: its reading alone, and its network alone, on all cores."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import gastropath
from gastropath.models.model import Model, Predict
from gastropath.slides import Pixels, Slide
from gastropath.slides.levels import TiledLevel

Calls = list[Callable[[], object]]


@dataclass
class Stage:
    seconds: float = 0
    decoding: Calls = field(default_factory=list)
    network: Calls = field(default_factory=list)


def _seconds(calls: Calls) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        workers.map(lambda call: call() is None, calls)
    return time.perf_counter() - start


def stage_lines(slide: Path, annotations: Path | None, out: str) -> Iterator[str]:
    """A run is recorded, and its calls are then made again with nothing between them."""
    stages: dict[str, Stage] = {}
    analyze, running, last = gastropath.analyze, Stage(), time.perf_counter()
    read, load = TiledLevel.read, Model.load

    def noted_read(*arguments: Any) -> Pixels:
        running.decoding.append(partial(read, *arguments))
        return read(*arguments)

    def noted_network(predict: Predict, pixels: Pixels) -> object:
        running.network.append(partial(predict, np.broadcast_to(pixels[:1].copy(), pixels.shape)))
        return predict(pixels)

    def on_progress(name: str, done: float) -> None:
        """A stage ends at its last report of progress."""
        nonlocal last
        stage, now = stages.setdefault(name, Stage()), time.perf_counter()
        stage.seconds, last = stage.seconds + now - last, now
        for calls, own in ((running.decoding, stage.decoding), (running.network, stage.network)):
            own += [calls.pop() for _ in range(len(calls))]

    with (
        patch.object(TiledLevel, "read", noted_read),
        patch.object(Model, "load", lambda model: partial(noted_network, load(model))),
        patch.object(Slide, "close"),
    ):
        analyze(slide, out, annotations=annotations, progress=on_progress)
    for name, stage in stages.items():
        decoding, network = _seconds(stage.decoding), _seconds(stage.network)
        yield f"{name}: {stage.seconds:.2f} s; decoding {decoding:.2f} s, network {network:.2f} s"
