"""The one safe way to write files: all reach the disk before any replaces another."""

import os
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

_RETRIES = 100 if os.name == "nt" else 0
_PAUSE_S = 0.02


def replace_files(
    files: Mapping[Path, bytes],
    scratch: Path | None = None,
    last_check: Callable[[], None] | None = None,
) -> None:
    """Replace each file in one step, in the order given. A full disk replaces none.

    New content waits beside its file, or in the folder `scratch` on the same disk. `last_check`
    runs once it is all written, and may raise to leave everything as it was.
    """
    waiting: dict[Path, Path] = {}
    with ExitStack() as tidying:
        for file, content in files.items():
            part = (scratch or file.parent) / f"{uuid.uuid4()}.part"
            tidying.callback(part.unlink, missing_ok=True)
            _write_through(part, content)
            waiting[file] = part
        if last_check:
            last_check()
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
        for file, part in waiting.items():
            _replace(part, file)
    for folder in {file.parent for file in files}:
        sync_names(folder)


def sync_names(folder: Path) -> None:
    """So that the folder's names outlast a power cut. Windows and some network drives cannot."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _replace(part: Path, file: Path) -> None:
    """Windows refuses while `file` is open, as a virus scanner or a reader has it for a moment."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            part.replace(file)
            return
        time.sleep(_PAUSE_S)
    part.replace(file)


def _write_through(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
