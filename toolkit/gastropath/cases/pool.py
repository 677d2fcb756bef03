"""The one pool of workers: processes on this machine, or a Dask cluster.

A crash in native code fails one job, and harms nothing else.
"""

import gc
import logging
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from typing import Any, TypeVar

import loky
import psutil

from gastropath import log
from gastropath.errors import GastropathError
from gastropath.extras import require_extra
from gastropath.findings.plan import Plan
from gastropath.models.model import Device
from gastropath.models.scan import limit_threads

Key = TypeVar("Key")
Job = TypeVar("Job")
Done = TypeVar("Done")

logger = logging.getLogger(__name__)

_CORES_EACH = 2
"""Part of a case's work is serial, so many cases on few cores each beat few on many."""
_BYTES_EACH = 2 * 10**9
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # loky would take loaded models for a leak, and restart
}
_DIED = (
    "The process that read its slides died. A slide may be damaged, or memory ran out: "
    "check the slides, or run fewer workers."
)
_ONE_JOB = threading.Lock()


class Pool(ExitStack):
    """`count` processes, by default what the cores and memory allow, or a Dask `scheduler`."""

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, device: Device = "cpu"
    ) -> None:
        super().__init__()
        if count is not None and (count < 1 or scheduler):
            raise GastropathError("Give either --workers with 1 or more, or --scheduler.")
        if scheduler:
            require_extra("--scheduler", "cluster")
        else:
            Plan.of(device=device)  # refuses a device that this machine lacks
        self._count = count or (None if device == "cpu" else 1)  # they would share one card
        self._scheduler = scheduler
        self._idle: list[loky.ProcessPoolExecutor] = []

    def warm_up(self) -> None:
        """Start a process now, so that it loads while the caller prepares the first job."""
        process = self._new_process()
        process.submit(int)
        self._idle.append(process)

    def map(
        self, work: Callable[[Job], Done], jobs: Iterable[tuple[Key, Job]], most: int
    ) -> Iterator[tuple[Key, Done | GastropathError]]:
        """Each key with its outcome, as they finish. There are at `most` so many jobs."""
        if not most:
            return
        if self._scheduler:
            outcomes = _on_cluster(work, jobs, self._scheduler)
        else:
            outcomes = self._locally(work, iter(jobs), most)
        with closing(outcomes):
            yield from outcomes

    def _locally(
        self, work: Callable[[Job], Done], jobs: Iterator[tuple[Key, Job]], most: int
    ) -> Generator[tuple[Key, Done | GastropathError], None, None]:
        free_bytes = psutil.virtual_memory().available
        count, threads = share_out(loky.cpu_count(), free_bytes, most, self._count)
        logger.info("Using %d processes of %d threads", count, threads)
        running: dict[Future[Any], tuple[Key, loky.ProcessPoolExecutor]] = {}

        def start_next() -> None:
            if following := next(jobs, None):
                key, job = following
                process = self._idle.pop() if self._idle else self._new_process()
                running[process.submit(_perform, work, job, threads)] = key, process

        for _ in range(count):
            start_next()
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            key, process = running.pop(future)
            died = future.exception()
            if not died:
                self._idle.append(process)
            start_next()
            yield key, GastropathError(_DIED) if died else future.result()

    def _new_process(self) -> loky.ProcessPoolExecutor:
        """Each has an executor of its own, since a crash breaks all that one executor runs."""
        arguments = (os.getpid(), log.is_shown())
        process = loky.ProcessPoolExecutor(
            1, initializer=_prepare, initargs=arguments, env=_ENVIRONMENT
        )
        self.callback(process.shutdown, kill_workers=True)
        return process


def share_out(cores: int, free_bytes: int, jobs: int, wanted: int | None) -> tuple[int, int]:
    """How many processes to start, and the threads of each."""
    fitting = max(min(cores // _CORES_EACH, free_bytes // _BYTES_EACH), 1)
    count = min(wanted or fitting, jobs)
    return count, max(cores // count, 1)


def _prepare(parent: int, verbose: bool) -> None:
    def end_with_parent() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    gc.set_threshold(200_000)  # as for the command line
    if verbose:
        log.show_log()
    threading.Thread(target=end_with_parent, daemon=True).start()


def _perform(work: Callable[[Job], Done], job: Job, threads: int) -> Done | GastropathError:
    """An error is put in words here, since one that cannot be unpickled would look like a crash."""
    limit_threads(threads)
    try:
        return work(job)
    except Exception as error:
        return GastropathError(log.in_words(error))
    finally:
        gc.collect()  # a case's cycles hold megabytes, and our threshold is seldom reached


def _on_cluster(
    work: Callable[[Job], Done], jobs: Iterable[tuple[Key, Job]], address: str
) -> Generator[tuple[Key, Done | GastropathError], None, None]:
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise GastropathError(
            f"No Dask scheduler answers at {address}. Give the one that `dask scheduler` prints."
        ) from error
    with client:
        keys = {client.submit(_in_turn, work, job, pure=False): key for key, job in jobs}
        for future in as_completed(keys, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = GastropathError(_DIED)
            except Exception as error:
                raise GastropathError(
                    f"The cluster at {address} stopped working ({type(error).__name__}: {error}). "
                    "Check its log, and run the command again to resume."
                ) from error
            yield keys.pop(future), outcome
            future.release()


def _in_turn(work: Callable[[Job], Done], job: Job) -> Done | GastropathError:
    """A Dask worker takes one job at a time, on as many threads as Dask gave it."""
    from distributed import get_worker

    with _ONE_JOB:
        return _perform(work, job, get_worker().state.nthreads)
