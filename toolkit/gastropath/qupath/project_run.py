"""Taking a project's cases through the workers, and their objects back to the project."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gastropath.cases.job import CaseJob, SlideJob
from gastropath.cases.listed_case import stamp
from gastropath.cases.pool import Pool
from gastropath.cases.runner import CaseRun
from gastropath.cases.store import CaseStore, DueCase, bring_up_to_date
from gastropath.errors import GastropathError
from gastropath.log import in_words
from gastropath.progress import Progress
from gastropath.qupath.entries import Entry, cases_of, facts_of, folder_of
from gastropath.qupath.open_lock import check_not_open
from gastropath.qupath.projects import Project
from gastropath.scoring.result import Result


@dataclass
class CaseOutcome:
    """Without a `result`, nothing was written to `out`, and `error` says why."""

    name: str
    out: Path
    result: Result | None = None
    error: str | None = None
    unchanged: bool = False
    """Whether an earlier run's results were still up to date."""


@dataclass
class ProjectRun:
    """`job` has the options of all cases. With `write`, the objects go back to the project."""

    project: Project
    out: Path
    job: CaseJob
    write: bool
    _started: dict[DueCase, tuple[Sequence[Entry], CaseOutcome]] = field(default_factory=dict)

    def run(self, pool: Pool, progress: Progress) -> list[CaseOutcome]:
        """An outcome for each case, in the project's order."""
        cases = cases_of(self.project.entries)
        if not cases:
            raise GastropathError(f"{self.project.file} holds no images. Add them in QuPath.")
        if self.write:
            check_not_open(self.project.file)
        outcomes = [self._stored_outcome(case) for case in cases]
        due = [pair for pair in zip(cases, outcomes, strict=True) if not pair[1].unchanged]
        for case, run in bring_up_to_date(self._due_cases(due), len(due), pool, progress):
            entries, outcome = self._started.pop(case)
            try:
                if isinstance(run, GastropathError):
                    raise run
                outcome.result = run.result
                if self.write:
                    self._write(entries, case, run)
            except Exception as error:
                outcome.error = in_words(error)
        return outcomes

    def _stored_outcome(self, case: Sequence[Entry]) -> CaseOutcome:
        store = CaseStore(self.out, self.out / folder_of(case))
        outcome = CaseOutcome(case[0].stated["case"] or case[0].name, store.folder)
        fingerprint = self._fingerprint(case)
        in_project = store.note.stored == fingerprint
        if store.state(fingerprint) == "unchanged" and (in_project or not self.write):
            outcome.result = store.result()
            outcome.unchanged = outcome.result is not None
        return outcome

    def _fingerprint(self, case: Sequence[Entry]) -> str:
        """Of all that the results rest on. It needs no Java, so a finished case costs little."""
        options = (self.job.software, self.job.fit, self.job.settings.printed)
        digest = hashlib.sha256(repr(options).encode())
        for entry in case:
            image = self.project.images[entry.id]
            digest.update(repr((image.name, image.builder, entry.stated)).encode())
            digest.update(repr(stamp(str(image.file))).encode())
            if entry.data_file.is_file():
                digest.update(entry.data_file.read_bytes())
        return digest.hexdigest()

    def _due_cases(self, due: list[tuple[list[Entry], CaseOutcome]]) -> Iterator[DueCase]:
        """Each is read only when a worker is free for it."""
        for entries, outcome in due:
            try:
                fingerprint = self._fingerprint(entries)
                slides = [self._slide(entry) for entry in entries]
                job = replace(self.job, slides=slides, facts=facts_of(entries))
            except Exception as error:
                outcome.error = in_words(error)
                continue
            case = DueCase(job, CaseStore(self.out, outcome.out), fingerprint)
            self._started[case] = entries, outcome
            yield case

    def _slide(self, entry: Entry) -> SlideJob:
        objects = self.project.read(entry)
        if self.write:
            entry.check_entries(objects)
        return SlideJob(self.project.images[entry.id], objects, entry.stated["site"])

    def _write(self, entries: Sequence[Entry], case: DueCase, run: CaseRun) -> None:
        revisions = []
        for entry, before, after in zip(entries, case.job.slides, run.slides, strict=True):
            assert not isinstance(before.objects, Path)
            if revision := self.project.revise(entry, list(before.objects), after.objects):
                revisions.append(revision)
        if revisions:
            self.project.write(entries, revisions)
        case.store.note_stored(self._fingerprint(entries))
