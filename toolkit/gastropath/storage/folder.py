"""Writing a folder of results so that earlier results stay whole.

New files are written to a scratch folder first. Then all old files move out, `result.json` first,
and all new ones move in, `result.json` last. So a folder never shows files of two runs, and one
with a `result.json` is whole. Replacing the record commits the change. Until then `_settle` can
undo it, after an error or a kill alike.
"""

import errno
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from gastropath.errors import GastropathError
from gastropath.storage.files import replace_files, sync_names

logger = logging.getLogger(__name__)

M = TypeVar("M", bound=BaseModel)

RESULT_FILE = "result.json"
STATE = ".gastropath"
_RECORD = "written.json"
_SCRATCH = "tmp"
_EARLIER = "earlier"


class DiskFullError(GastropathError):
    """There is no point in going on with other cases."""


class Written(BaseModel):
    """The record of a folder. Files are given by name, with their checksums."""

    files: dict[str, str] = {}
    inputs: dict[str, str] = {}
    """Those that were read from the folder, and so left as they were."""
    keep: bool = False
    note: str | None = None
    """What a batch or audit made the files from. Other commands pass it on."""
    rewritten: bool = False
    """Whether another command has written since the note was made."""


def record_of(folder: Path) -> Written:
    """Empty where it is lost, so that whatever is there counts as somebody else's."""
    settle(folder)
    return read_saved(Written, folder / STATE / _RECORD) or Written()


def changed(folder: Path, checksums: Mapping[str, str]) -> set[str]:
    """The names of the files that are there, with other content."""
    return {name for name, was in checksums.items() if _checksum(folder / name) not in (None, was)}


def read_saved(model: type[M], path: Path) -> M | None:
    """None for a file that is missing or damaged, and so has to be made again."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Puts the file system's errors in words."""
    try:
        (folder / STATE).mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"The results cannot be written to {folder}: {error.strerror}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "The disk is full, and earlier results are unharmed. Make room, and run again."
            raise DiskFullError(f"{cause} {remedy}") from error
        remedy = "Check that it is a writable folder, and that no other program has its files open."
        raise GastropathError(f"{cause} {remedy}") from error


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """The folder, whole and with no other writer. Calls may be nested."""
    with writing_to(folder), FileLock((folder / STATE / "lock").resolve(), is_singleton=True):
        _settle(folder)
        try:
            yield
        finally:
            _settle(folder)


def settle(folder: Path) -> None:
    """Before reading from a folder: wait for a run that is writing it, or undo a killed one."""
    if os.path.exists(folder / STATE / _SCRATCH):  # noqa: PTH110 (this one never raises)
        with held(folder):
            pass


def check_out(folder: Path, command: str | None = None) -> None:
    """Refuse a folder with results of another `command`. Those of a case name none."""
    if os.path.isfile(folder):  # noqa: PTH113
        raise GastropathError(f"{folder} is a file. Give a folder as --out.")
    settle(folder)
    if os.path.exists(result := folder / RESULT_FILE) and _command_of(result) != command:  # noqa: PTH110
        raise GastropathError(
            f"{folder} holds the results of another command. Choose another --out."
        )


def publish(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    command: str | None = None,
    keep: bool = False,
    inputs: Collection[Path] = (),
    note: str | None = None,
    keep_replaced: bool = False,
) -> None:
    """Replace the results in `folder` with `files`, all or none of them.

    Results that cannot be made again move to `earlier/`: those published with `keep`, and files
    that somebody else wrote or changed, or any with `keep_replaced`. `inputs` are never moved or
    replaced.
    """
    with held(folder):
        check_out(folder, command)
        before, spared = record_of(folder), {path.resolve() for path in inputs}
        names = [n for n in {**files, **before.files, **before.inputs} if Path(n).name == n]
        read = [name for name in names if (folder / name).resolve() in spared]
        old = {name: _checksum(folder / name) for name in names if name not in read}
        new = {name: content for name, content in files.items() if name not in read}
        foreign = any(now not in (None, before.files.get(name)) for name, now in old.items())
        record = Written(
            files={name: hashlib.sha256(content).hexdigest() for name, content in new.items()},
            inputs={name: _checksum(folder / name) or "" for name in read},
            keep=keep,
            note=note or before.note,
            rewritten=note is None,
        )
        fate = "keep" if foreign or before.keep or keep_replaced else "drop"
        _swap(folder, new, [name for name in old if old[name]], record, fate)


def renote(folder: Path, note: str) -> None:
    """Replace the note of the results that `folder` holds."""
    with held(folder):
        record = record_of(folder).model_copy(update={"note": note})
        replace_each(folder, {folder / STATE / _RECORD: record.model_dump_json().encode()})


def replace_each(
    folder: Path, files: Mapping[Path, bytes], last_check: Callable[[], None] | None = None
) -> None:
    """`replace_files` for files in or below `folder` that belong to no set, in turn with others."""
    with held(folder):
        replace_files(files, folder / STATE / _SCRATCH, last_check)


def _swap(
    folder: Path, new: Mapping[str, bytes], old: list[str], record: Written, fate: str
) -> None:
    scratch = folder / STATE / _SCRATCH
    aside = scratch / fate
    aside.mkdir(parents=True)
    replace_files({scratch / "new" / name: content for name, content in new.items()})
    replace_files({scratch / _RECORD: record.model_dump_json().encode()})
    for name in reversed(_result_last(old)):
        (folder / name).replace(aside / name)
    for name in _result_last(new):
        (scratch / "new" / name).replace(folder / name)
    sync_names(folder)
    (scratch / _RECORD).replace(folder / STATE / _RECORD)
    sync_names(folder / STATE)


def _settle(folder: Path) -> None:
    """Safe to interrupt and repeat."""
    scratch = folder / STATE / _SCRATCH
    if pending := read_saved(Written, scratch / _RECORD):
        logger.info("Undoing a change that was cut off")
        _undo(folder, scratch, pending)
        (scratch / _RECORD).unlink()
    if any((scratch / "keep").glob("*")):
        (folder / _EARLIER).mkdir(exist_ok=True)
        (scratch / "keep").replace(folder / _EARLIER / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}")
    for left in (folder / STATE).glob(f"{_SCRATCH}*"):
        shutil.rmtree(left)


def _undo(folder: Path, scratch: Path, pending: Written) -> None:
    """A file that somebody saved in the meantime stays."""
    for name in reversed(_result_last(pending.files)):
        staged = scratch / "new" / name
        if not staged.exists() and _checksum(folder / name) == pending.files[name]:
            (folder / name).replace(staged)
    aside = {file.name: file for fate in ("keep", "drop") for file in (scratch / fate).glob("*")}
    for name in _result_last(aside):
        if not (folder / name).exists():
            aside[name].replace(folder / name)
    sync_names(folder)


def _result_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=RESULT_FILE.__eq__)


def _checksum(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None


def _command_of(result: Path) -> object:
    try:
        return json.loads(result.read_bytes())["command"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
