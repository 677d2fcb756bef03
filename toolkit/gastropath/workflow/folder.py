"""Writing a folder of results so that earlier results stay whole."""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from gastropath.errors import GastropathError

M = TypeVar("M", bound=BaseModel)

_STATE = ".gastropath"
_EARLIER = "earlier"


class _Written(BaseModel):
    files: dict[str, str] = {}
    keep: bool = False


def publish(
    folder: Path,
    files: Mapping[str, bytes],
    keep: bool = False,
    inputs: Collection[Path] = (),
    keep_replaced: bool = False,
) -> None:
    """Replace the results in `folder` with `files`, all or none of them.

    Results that cannot be made again move to `earlier/`: those published with `keep`, and files
    that somebody else wrote or changed, or any with `keep_replaced`. `inputs` are never moved or
    replaced.
    """
    try:
        (folder / _STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _STATE / "lock"):
            _publish(folder, files, keep, {path.resolve() for path in inputs}, keep_replaced)
    except OSError as error:
        raise GastropathError(
            f"The results cannot be written to {folder}: {error.strerror}. Check that it is a "
            "folder with free space, and that no other program has the report open."
        ) from error


def read_saved(model: type[M], path: Path) -> M | None:
    """None for a file that is missing or damaged, and so has to be made again."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _publish(
    folder: Path, files: Mapping[str, bytes], keep: bool, inputs: set[Path], keep_replaced: bool
) -> None:
    record = folder / _STATE / "written.json"
    before = read_saved(_Written, record) or _Written()  # with no record, what is there is kept
    names = [
        name
        for name in dict.fromkeys([*files, *before.files])
        if Path(name).name == name and (folder / name).resolve() not in inputs
    ]
    old = [name for name in names if (folder / name).exists()]
    changed = any(before.files.get(n) != checksum((folder / n).read_bytes()) for n in old)
    with tempfile.TemporaryDirectory(dir=folder / _STATE) as scratch:
        staged, replaced = Path(scratch, "new"), Path(scratch, "old")
        staged.mkdir()
        replaced.mkdir()
        new = [name for name in names if name in files]
        for name in new:
            (staged / name).write_bytes(files[name])
        written = _Written(files={name: checksum(files[name]) for name in new}, keep=keep)
        Path(scratch, record.name).write_text(written.model_dump_json(), encoding="utf-8")
        for name in old:
            shutil.copy2(folder / name, replaced / name)
        if old and (changed or before.keep or keep_replaced):
            shutil.copytree(replaced, folder / _EARLIER / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}")
        _swap(folder, staged, replaced, names)
        Path(scratch, record.name).replace(record)


def _swap(folder: Path, staged: Path, replaced: Path, names: list[str]) -> None:
    """Each file is replaced in one step. If one cannot be, the others are put back."""
    done: list[str] = []
    try:
        for name in names:
            _take(staged / name, folder / name)
            done.append(name)
    except BaseException:
        for name in done:
            _take(replaced / name, folder / name)
        raise


def _take(source: Path, target: Path) -> None:
    if source.exists():
        source.replace(target)
    else:
        target.unlink(missing_ok=True)
