"""Processes for work on slides, where a crash in native code harms nothing else."""

import os
import threading

import loky
import psutil

from gastropath.models.scan import limit_threads

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # loky would take loaded models for a leak, and restart
}


def lone_process(threads: int) -> loky.ProcessPoolExecutor:
    """A pool of one process, which ends with its parent."""
    arguments = (threads, os.getpid())
    return loky.ProcessPoolExecutor(1, initializer=_prepare, initargs=arguments, env=_ENVIRONMENT)


def _prepare(threads: int, parent: int) -> None:
    def follow_parent() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    limit_threads(threads)
    threading.Thread(target=follow_parent, daemon=True).start()
