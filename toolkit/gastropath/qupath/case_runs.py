"""Taking a project's cases through a worker process, and their objects back to the project."""

import gc
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import shapely

from gastropath.cases.case_folder import issue
from gastropath.cases.job import CaseJob, SlideJob, analysed
from gastropath.errors import GastropathError, in_words
from gastropath.findings.plan import Plan
from gastropath.objects import PathObject
from gastropath.progress import Progress
from gastropath.qupath.application import Application
from gastropath.qupath.changes import with_cell_calls
from gastropath.qupath.entries import Entry, cases_of, facts_of, folder_of
from gastropath.qupath.projects import Project, Revision
from gastropath.qupath.worker import Worker
from gastropath.scoring.assess import assess
from gastropath.scoring.result import Result
from gastropath.slides import Slide

_STAGE = "Analysing cases"


@dataclass(frozen=True)
class CaseOutcome:
    """Without a `result`, nothing was written to `out`, and `error` says why."""

    name: str
    out: Path
    result: Result | None = None
    error: str | None = None


def run_cases(
    project: Path | str, qupath: Application, job: CaseJob, write: bool, progress: Progress
) -> list[CaseOutcome]:
    """`job` has the options of all cases, and the folder that holds theirs."""
    Plan.of(job.only, job.models, job.device)
    outcomes: list[CaseOutcome] = []
    with Worker(_start) as worker, Project(project, qupath) as opened:
        if not (cases := cases_of(opened.entries)):
            raise GastropathError(f"{opened.file} holds no images. Add them in QuPath and save.")
        progress(_STAGE, 0)
        for case in cases:
            outcomes.append(_Run(opened, worker, case, write).outcome(job, first=not outcomes))
            progress(_STAGE, len(outcomes) / len(cases))
    return outcomes


@dataclass(frozen=True)
class _Run:
    """QuPath works on the objects while the worker prints the report."""

    project: Project
    worker: Worker
    case: Sequence[Entry]
    write: bool

    def outcome(self, job: CaseJob, first: bool) -> CaseOutcome:
        names = [entry.name for entry in self.case]
        outcome = CaseOutcome(
            self.case[0].stated["case"] or names[0], job.out / folder_of(self.case)
        )
        try:
            before = [self._read(entry) for entry in self.case]
            slides = list(map(self._slide, self.case, before))
            job = replace(job, out=outcome.out, facts=facts_of(self.case), slides=slides)
            with ThreadPoolExecutor(1) as meanwhile:
                if self.write and first:
                    meanwhile.submit(self._warm_up)
                for entry in self.case:
                    self.worker.check_opens(self.project.images[entry.id])
                found = self.worker.run(names, _analyse, job)
                revised = meanwhile.submit(self._revisions, before, found) if self.write else None
                outcome = replace(outcome, result=self.worker.run(names, _issue, job, found))
            if revised and (revisions := revised.result()):
                self.project.write(self.case, revisions)
        except Exception as error:
            return replace(outcome, error=in_words(error))
        return outcome

    def _read(self, entry: Entry) -> list[PathObject]:
        objects = self.project.read(entry)
        if self.write:
            entry.check_entries(objects)
        return objects

    def _slide(self, entry: Entry, objects: list[PathObject]) -> SlideJob:
        return SlideJob(
            self.project.images[entry.id], with_cell_calls(objects), entry.stated["site"]
        )

    def _warm_up(self) -> None:
        """A trial that is thrown away, since Java's first save is the slowest by far."""
        self.project.revise(self.case[0], [], [PathObject(shapely.box(0, 0, 1, 1))])

    def _revisions(self, before: Sequence[list[PathObject]], found: bytes) -> list[Revision]:
        after = (slide.objects for slide in assess(pickle.loads(found)).measured_slides())
        return list(filter(None, map(self.project.revise, self.case, before, after)))


def _start() -> None:
    gc.set_threshold(200_000)  # as for the command line


@contextmanager
def _opened(job: CaseJob) -> Iterator[list[Slide]]:
    with ExitStack() as stack:
        yield [stack.enter_context(slide.source.open()) for slide in job.slides]


def _analyse(job: CaseJob) -> bytes:
    """The case, pickled so that printing and storing each get a copy."""
    with _opened(job) as slides:
        return pickle.dumps(analysed(job, slides))


def _issue(job: CaseJob, found: bytes) -> Result:
    with _opened(job) as slides:
        return issue(pickle.loads(found), slides, job.out, job.paper).result
