"""Running tasks in processes on this machine, or on a Dask cluster."""

import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, replace

import loky
import psutil

from gastropath.cases.processes import lone_process
from gastropath.cases.runner import Outcome, Task, perform
from gastropath.errors import GastropathError
from gastropath.extras import require_extra
from gastropath.findings.plan import Plan
from gastropath.models.model import Device
from gastropath.models.scan import limit_threads
from gastropath.progress import Progress

Finished = Generator[tuple[int, Outcome], None, None]

_CORES_EACH = 2
"""Part of a case's work is serial, so many cases on few cores each beat few on many."""
_BYTES_EACH = 2 * 10**9
_DIED = (
    "The process that analysed it died. The slide may be damaged, or memory ran out: "
    "check the slide, or run fewer workers."
)
_ONE_CASE = threading.Lock()


@dataclass(frozen=True)
class Workers:
    count: int | None = None
    scheduler: str | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        if self.count is not None and (self.count < 1 or self.scheduler):
            raise GastropathError("Give either --workers with 1 or more, or --scheduler.")
        if self.scheduler:
            require_extra("--scheduler", "cluster")
        else:
            Plan.of("lesions", device=self.device)  # refuses a device that this machine lacks

    def run(self, tasks: Sequence[Task], progress: Progress) -> Iterator[tuple[int, Outcome]]:
        """Each task's index and outcome, as they finish."""
        if not tasks:
            return
        progress("Analysing cases", 0)
        tasks = [replace(task, job=replace(task.job, device=self.device)) for task in tasks]
        count = self.count or (None if self.device == "cpu" else 1)  # they would share one card
        outcomes = _on_cluster(tasks, self.scheduler) if self.scheduler else _locally(tasks, count)
        with closing(outcomes):
            for done, outcome in enumerate(outcomes, 1):
                yield outcome
                progress("Analysing cases", done / len(tasks))


def share_out(cores: int, free_bytes: int, tasks: int, wanted: int | None) -> tuple[int, int]:
    """How many processes to start, and the threads of each."""
    fitting = max(min(cores // _CORES_EACH, free_bytes // _BYTES_EACH), 1)
    count = min(wanted or fitting, tasks)
    return count, max(cores // count, 1)


def _locally(tasks: Sequence[Task], wanted: int | None) -> Finished:
    """Each process has a pool of its own, so that a crash fails its own case only."""
    free = psutil.virtual_memory().available
    count, threads = share_out(loky.cpu_count(), free, len(tasks), wanted)
    pools, waiting = [lone_process(threads) for _ in range(count)], deque(range(len(tasks)))
    running: dict[Future[Outcome], tuple[int, int]] = {}

    def start(slot: int) -> None:
        if waiting:
            index = waiting.popleft()
            running[pools[slot].submit(perform, tasks[index])] = slot, index

    try:
        for slot in range(count):
            start(slot)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            slot, index = running.pop(future)
            if died := future.exception():
                pools[slot].shutdown()
                pools[slot] = lone_process(threads)
            start(slot)
            yield index, _DIED if died else future.result()
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _on_cluster(tasks: Sequence[Task], address: str) -> Finished:
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise GastropathError(
            f"No Dask scheduler answers at {address}. Give the one that `dask scheduler` prints."
        ) from error
    with client:
        indices = {client.submit(_in_turn, task, pure=False): n for n, task in enumerate(tasks)}
        for future in as_completed(indices, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = _DIED
            except Exception as error:
                raise GastropathError(
                    f"The cluster at {address} stopped working ({type(error).__name__}: {error}). "
                    "Check its log, and run the command again to resume."
                ) from error
            yield indices.pop(future), outcome
            future.release()


def _in_turn(task: Task) -> Outcome:
    """A Dask worker takes one case at a time, on as many threads as Dask gave it."""
    from distributed import get_worker

    with _ONE_CASE:
        limit_threads(get_worker().state.nthreads)
        return perform(task)
