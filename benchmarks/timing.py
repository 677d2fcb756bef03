"""The time and memory of a whole process, on Linux and macOS."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

GASTROPATH = (sys.executable, "-m", "gastropath")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def cost_of(command: Sequence[object], repeats: int = 3) -> Cost:
    """The run with the median time."""
    return sorted(_run(command) for _ in range(repeats))[repeats // 2]


def _run(command: Sequence[object]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, peak_bytes / 1e6)
