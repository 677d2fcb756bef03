"""The one record of what is up to date: a note in each case's folder of what it was made from."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout

from gastropath.cases.case_folder import OBJECTS_FILE, folder_name
from gastropath.cases.heatmaps import Heatmaps
from gastropath.cases.job import CaseJob, SlideFile
from gastropath.cases.listed_case import stamp
from gastropath.cases.pool import Pool
from gastropath.cases.runner import CaseRun, run_case
from gastropath.cases.screening import ModelClass
from gastropath.errors import GastropathError
from gastropath.migrations.folders import read_result, upgraded_record
from gastropath.part import Part
from gastropath.progress import Progress
from gastropath.scoring.result import Result
from gastropath.storage import folder as folders
from gastropath.storage.folder import RESULT_FILE, STATE, DiskFullError, Written

State = Literal["analysed", "unchanged", "edited", "held", "waiting", "failed"]

logger = logging.getLogger(__name__)

_CASES = "cases"
_STAGE = "Analysing cases"


class Note(Part):
    fingerprint: str = ""
    """A checksum of all that the results rest on."""
    reading: ModelClass | None = None
    stored: str = ""
    """The same checksum once the results were written into their QuPath project."""


@contextmanager
def sole_run(out: Path) -> Iterator[None]:
    """Refuses a second run on the folder `out`."""
    with folders.writing_to(out), ExitStack() as stack:
        try:
            stack.enter_context(FileLock(out / STATE / "run.lock", timeout=0))
        except Timeout as error:
            raise GastropathError(
                f"Another run is writing to {out}. Wait for it, or choose another --out."
            ) from error
        yield


@dataclass
class CaseStore:
    """One case's folder within the results `out` of many."""

    out: Path
    folder: Path

    @classmethod
    def of(cls, out: Path, case: str) -> Self:
        """Where `batch` and `audit` keep a case."""
        return cls(out, out / _CASES / folder_name(case))

    @classmethod
    def at(cls, folder: Path) -> Self:
        """From the `folder` that `of` gave."""
        return cls(folder.parent.parent, folder)

    @property
    def thumbnail(self) -> Path:
        """Outside the folder, so that it outlasts a report that is printed again."""
        return self.out / "thumbnails" / f"{self.folder.name}.jpg"

    def record(self) -> Written:
        return upgraded_record(folders.record_of(self.folder), self._file("json"))

    @cached_property
    def note(self) -> Note:
        return Note.model_validate_json(self.record().note or "{}")

    def result(self) -> Result | None:
        return read_result(self.folder / RESULT_FILE)

    def heatmaps(self) -> Heatmaps:
        return folders.read_saved(Heatmaps, self._file("maps")) or Heatmaps()

    def state(self, fingerprint: str, redo_edited: bool = False) -> State:
        """What a run with these inputs does. "analysed" means that the case is due."""
        current = fingerprint in (self.note.fingerprint, self.note.stored)
        if not self.edited():
            return "unchanged" if current and self.whole() else "analysed"
        if self.result() is None or (redo_edited and not current):
            return "analysed"
        return "edited" if current else "held"

    def whole(self) -> bool:
        names = self.record().files
        return bool(names) and all((self.folder / name).exists() for name in names)

    def edited(self) -> bool:
        """Whether somebody else wrote the objects or the result. A correction may leave no mark."""
        record = self.record()
        ours = record.files if record.note and not record.rewritten else {}
        names = [name for name in record.files or (RESULT_FILE, OBJECTS_FILE) if "json" in name]
        return bool(folders.changed(self.folder, {name: ours.get(name, "") for name in names}))

    def save(self, note: Note, files: Mapping[str, bytes], keep: bool = False) -> None:
        """`keep` says that the files hold a pathologist's work."""
        text = note.model_dump_json()
        with folders.held(self.folder):
            folders.publish(self.folder, files, keep=keep, note=text, keep_replaced=self.edited())
        self.note = note

    def save_heatmaps(self, heatmaps: Heatmaps) -> None:
        folders.replace_each(self.out, {self._file("maps"): heatmaps.model_dump_json().encode()})

    def note_stored(self, fingerprint: str) -> None:
        self.note = self.note.model_copy(update={"stored": fingerprint})
        folders.renote(self.folder, self.note.model_dump_json())

    def _file(self, kind: str) -> Path:
        return self.out / STATE / _CASES / f"{self.folder.name}.{kind}"


@dataclass(frozen=True, eq=False)
class DueCase:
    """A case whose folder is not up to date."""

    job: CaseJob
    store: CaseStore
    fingerprint: str


def bring_up_to_date(
    cases: Iterable[DueCase], most: int, pool: Pool, progress: Progress
) -> Iterator[tuple[DueCase, CaseRun | GastropathError]]:
    """Run and save at `most` so many cases. Only a full disk stops the others."""
    if most:
        progress(_STAGE, 0)
    jobs = ((case, case.job) for case in cases)
    for done, (case, outcome) in enumerate(pool.map(run_case, jobs, most), 1):
        try:
            if isinstance(outcome, CaseRun):
                _save(case, outcome)
        except DiskFullError:
            raise
        except GastropathError as error:
            outcome = error
        logger.info("Finished case %d of %d", done, most)
        yield case, outcome
        progress(_STAGE, done / most)


def _save(case: DueCase, run: CaseRun) -> None:
    model_class = run.screening and run.screening.model_class
    if run.screening and model_class:
        sources = (slide.source for slide in case.job.slides)
        stamps = [stamp(str(source.path)) for source in sources if isinstance(source, SlideFile)]
        model_class = model_class.model_copy(update={"stamps": stamps})
        case.store.save_heatmaps(run.screening.heatmaps)
    if run.thumbnail:
        folders.replace_each(case.store.out, {case.store.thumbnail: run.thumbnail})
    note = Note(fingerprint=case.fingerprint, reading=model_class)
    worked_on = case.job.screened and not run.screening
    case.store.save(note, run.files, keep=worked_on or run.result.review.status == "signed")
