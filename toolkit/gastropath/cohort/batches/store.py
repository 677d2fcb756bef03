"""A case's folder in a run's results, and the record of what was written there and from what."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field

from gastropath.cohort.batches.heatmaps import Heatmaps
from gastropath.cohort.batches.result import Reading
from gastropath.cohort.batches.work import Done
from gastropath.cohort.pages import Part
from gastropath.errors import GastropathError
from gastropath.workflow.cases import folder_name
from gastropath.workflow.folder import checksum, publish, read_saved
from gastropath.workflow.issuing import OBJECTS_FILE

CASES = "cases"
_RECORDS = ".gastropath/cases"


class Record(Part):
    fingerprint: str = ""
    files: dict[str, str] = Field(default_factory=dict)
    replaced: list[str] = Field(default_factory=list)
    """The checksums of our files before these, which are still there after an ill-timed kill."""
    reading: Reading | None = None


@contextmanager
def sole_run(out: Path) -> Iterator[None]:
    try:
        (out / _RECORDS).mkdir(parents=True, exist_ok=True)
        with FileLock(out / ".gastropath" / "run.lock", timeout=0):
            yield
    except Timeout as error:
        raise GastropathError(
            f"Another run is writing to {out}. Wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise GastropathError(
            f"{error.filename or out} cannot be used: {error.strerror}. Check that {out} is a "
            "writable folder with free space, and run the command again to resume."
        ) from error


class Store:
    def __init__(self, out: Path, name: str) -> None:
        self._out, self.name = out, folder_name(name)

    @property
    def folder(self) -> Path:
        return self._out / CASES / self.name

    def _file(self, kind: str) -> Path:
        return self._out / f"{_RECORDS}/{self.name}.{kind}"

    @cached_property
    def record(self) -> Record:
        return read_saved(Record, self._file("json")) or Record()

    def heatmaps(self) -> Heatmaps:
        return read_saved(Heatmaps, self._file("maps")) or Heatmaps()

    def on_disk(self) -> dict[str, str]:
        """The checksums of the files that are there."""
        files = (self.folder / n for n in self.record.files or ("result.json", OBJECTS_FILE))
        return {file.name: checksum(file.read_bytes()) for file in files if file.exists()}

    def edited(self, on_disk: dict[str, str]) -> bool:
        """Whether somebody else wrote the objects or the result. A correction may leave no mark."""
        ours = {*self.record.files.values(), *self.record.replaced}
        return any(on_disk[name] not in ours for name in on_disk if name.endswith("json"))

    def save(self, fingerprint: str, done: Done) -> None:
        """The checksums go first, so that our own files are never taken for a pathologist's."""
        on_disk = self.on_disk()
        edited = self.edited(on_disk)
        files = {name: checksum(content) for name, content in done.files.items()}
        self._write("json", Record(files=files, replaced=[] if edited else [*on_disk.values()]))
        publish(self.folder, done.files, keep=done.reviewed, keep_replaced=edited)
        self._write("maps", done.heatmaps)
        self.record = Record(fingerprint=fingerprint, files=files, reading=done.reading)
        self._write("json", self.record)

    def _write(self, kind: str, content: Part) -> None:
        staged = self._file("new")
        staged.write_text(content.model_dump_json(), encoding="utf-8")
        staged.replace(self._file(kind))
