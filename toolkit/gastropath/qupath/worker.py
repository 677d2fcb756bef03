"""A process that reads the slides, so that a crash in native code fails one case only."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from typing import Self, TypeVar

import loky

from gastropath.cases.processes import lone_process
from gastropath.errors import GastropathError, in_words
from gastropath.qupath.images import QuPathImage

T = TypeVar("T")


class Worker:
    def __init__(self, prepare: Callable[[], object] = tuple) -> None:
        """The process starts at once, and calls `prepare` while it waits for work."""
        self._prepare = prepare
        self._start()

    def _start(self) -> None:
        self._pool = lone_process(loky.cpu_count())
        self._pool.submit(self._prepare)

    def run(self, subjects: Sequence[str], work: Callable[..., T], *arguments: object) -> T:
        """`subjects` names what is being read."""
        try:
            result: T = self._pool.submit(_perform, work, *arguments).result()
        except BrokenExecutor as error:
            self._pool.shutdown()
            self._start()
            raise GastropathError(
                f"The process that read {' and '.join(subjects)} died. A file may be damaged, or "
                "memory ran out: check the file, or close other programs."
            ) from error
        return result

    def check_opens(self, image: QuPathImage) -> None:
        self.run([image.name], _open, image)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(kill_workers=True)


def _perform(work: Callable[..., T], *arguments: object) -> T:
    try:
        return work(*arguments)
    except Exception as error:  # one that cannot be unpickled would look like a crash
        raise GastropathError(in_words(error)) from error


def _open(image: QuPathImage) -> None:
    image.open().close()
