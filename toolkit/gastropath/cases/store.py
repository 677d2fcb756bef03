"""A case's folder in a run's results, and the note of what it was made from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from gastropath.batches.summary import Reading
from gastropath.cases.case_folder import OBJECTS_FILE
from gastropath.cases.heatmaps import Heatmaps
from gastropath.cases.job import folder_name
from gastropath.cases.runner import Done
from gastropath.errors import GastropathError
from gastropath.storage.folder import (
    RESULT_FILE,
    STATE,
    Written,
    changed,
    held,
    publish,
    read_saved,
    record_of,
    replace_each,
    writing_to,
)
from gastropath.storage.pages import Part

CASES = "cases"


class Note(Part):
    fingerprint: str = ""
    reading: Reading | None = None


class _Apart(Note):
    """The first release kept the note outside the case's folder, with checksums of its own."""

    files: dict[str, str]
    replaced: list[str]


@contextmanager
def sole_run(out: Path) -> Iterator[None]:
    with writing_to(out), ExitStack() as stack:
        try:
            stack.enter_context(FileLock(out / STATE / "run.lock", timeout=0))
        except Timeout as error:
            raise GastropathError(
                f"Another run is writing to {out}. Wait for it, or choose another --out."
            ) from error
        yield


class Store:
    def __init__(self, out: Path, name: str) -> None:
        self._out, self.name = out, folder_name(name)

    @property
    def folder(self) -> Path:
        return self._out / CASES / self.name

    def _file(self, kind: str) -> Path:
        return self._out / STATE / CASES / f"{self.name}.{kind}"

    def record(self) -> Written:
        record = record_of(self.folder)
        if record.note is None and (apart := read_saved(_Apart, self._file("json"))):
            record.note = apart.model_dump_json(include=set(Note.model_fields))
            ours = {*apart.files.values(), *apart.replaced}
            record.rewritten = not ours.issuperset(record.files.values())
        return record

    @cached_property
    def note(self) -> Note:
        return Note.model_validate_json(self.record().note or "{}")

    def heatmaps(self) -> Heatmaps:
        return read_saved(Heatmaps, self._file("maps")) or Heatmaps()

    def whole(self) -> bool:
        names = self.record().files
        return bool(names) and all((self.folder / name).exists() for name in names)

    def edited(self) -> bool:
        """Whether somebody else wrote the objects or the result. A correction may leave no mark."""
        record = self.record()
        ours = record.files if record.note and not record.rewritten else {}
        names = (n for n in record.files or (RESULT_FILE, OBJECTS_FILE) if n.endswith("json"))
        return bool(changed(self.folder, {name: ours.get(name, "") for name in names}))

    def save(self, fingerprint: str, done: Done) -> None:
        note = Note(fingerprint=fingerprint, reading=done.reading)
        replace_each(self._out, {self._file("maps"): done.heatmaps.model_dump_json().encode()})
        with held(self.folder):
            publish(
                self.folder,
                done.files,
                keep=done.reviewed,
                note=note.model_dump_json(),
                keep_replaced=self.edited(),
            )
            self._file("json").unlink(missing_ok=True)
        self.note = note
