"""The model's class for each specimen: from a batch, an earlier run, or the lesion step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gastropath.batches.summary import BatchCase, BatchResult, Reading
from gastropath.cases.case_sheet import same_file_key
from gastropath.cases.heatmaps import Heatmaps
from gastropath.cases.job import CaseJob
from gastropath.cases.listed_case import ListedSlide, Specimen, fingerprint, stamp
from gastropath.cases.organs import COLORECTUM, STOMACH, organ_of
from gastropath.cases.pool import Workers
from gastropath.cases.runner import Task, screen, software_of
from gastropath.cases.store import Store
from gastropath.errors import GastropathError
from gastropath.findings.plan import Plan
from gastropath.models.manifest import read_manifest
from gastropath.progress import Progress
from gastropath.storage.folder import RESULT_FILE, read_saved, settle
from gastropath.storage.tables import fold


@dataclass(frozen=True)
class Check:
    """Without a `reading`, `reason` says why there is none."""

    slides: Sequence[ListedSlide]
    reading: Reading | None = None
    store: Store | None = None
    reason: str | None = None
    failed: bool = False

    def heatmaps(self) -> Heatmaps:
        return self.store.heatmaps() if self.store else Heatmaps()


@dataclass(frozen=True)
class _Due:
    task: Task
    store: Store
    fingerprint: str


class Reader:
    """`models` has a laboratory's own lesion models, by organ."""

    def __init__(self, out: Path, batch: Path | None, models: Mapping[str, Path | str]) -> None:
        own = {organ_of(organ): _lesion_model(folder) for organ, folder in models.items()}
        self._out, self._batch, self._tasks = out, batch, {}
        for organ in {STOMACH, COLORECTUM, *own}:
            job = CaseJob(out, only="lesions", models=[own[organ]] if organ in own else [])
            self._tasks[organ] = Task(screen, (), job, software_of(Plan.of(job.only, job.models)))
        chosen = Plan.of("lesions", [own[STOMACH]]) if STOMACH in own else None
        self._required_model = chosen.models["lesions"].version if chosen else ""
        self._batched = {fold(case.case): case for case in _batch_cases(batch)}

    def check(
        self, specimens: Sequence[Specimen], pool: Workers, progress: Progress
    ) -> list[Check]:
        planned = [self._plan(specimen) for specimen in specimens]
        checks = {n: plan for n, plan in enumerate(planned) if isinstance(plan, Check)}
        due = [(n, plan) for n, plan in enumerate(planned) if isinstance(plan, _Due)]
        for index, outcome in pool.run([plan.task for _, plan in due], progress):
            number, plan = due[index]
            if isinstance(outcome, str):
                checks[number] = Check(plan.task.slides, reason=outcome, failed=True)
            else:
                plan.store.save(plan.fingerprint, outcome)
                checks[number] = Check(plan.task.slides, outcome.reading, plan.store)
        return [checks[number] for number in range(len(specimens))]

    def _plan(self, specimen: Specimen) -> Check | _Due:
        organ, slides = specimen.organ, specimen.slides
        if not specimen.diagnoses:
            return Check(slides, reason="No diagnosis is given.")
        if not organ or organ not in self._tasks:
            reason = f"There is no model for “{organ}”." if organ else "No organ is given."
            return Check(slides, reason=reason)
        batched = self._batched.get(fold(specimen.case)) if organ == STOMACH else None
        if batched and not any(slide.path for slide in slides):
            slides = [replace(slide, row=None) for slide in batched.slides]
        if batched and self._batch and self._serves(batched, slides):
            return Check(slides, batched.reading, Store(self._batch, batched.case))
        if not slides:
            return Check(slides, reason="The batch does not have it, and the sheet has no slides.")
        return self._own(specimen, [ListedSlide(s.path, s.mpp, row=s.row) for s in slides])

    def _serves(self, batched: BatchCase, slides: Sequence[ListedSlide]) -> bool:
        """Whether the batch read just these slides, as they are now or were until archived."""
        if not (reading := batched.reading) or not reading.model.startswith(self._required_model):
            return False
        read = {
            same_file_key(slide.path): (slide.mpp, then)
            for slide, then in zip(batched.slides, reading.stamps, strict=True)
        }
        return len(read) == len(slides) and all(
            (was := read.get(same_file_key(slide.path)))
            and slide.mpp in (None, was[0])
            and stamp(slide.path) in (None, was[1])
            for slide in slides
        )

    def _own(self, specimen: Specimen, slides: list[ListedSlide]) -> Check | _Due:
        task, store = self._tasks[specimen.organ], Store(self._out, _name(specimen))
        try:
            inputs = fingerprint(slides, task.software)
        except GastropathError as error:
            return Check(slides, reason=str(error), failed=True)
        if store.note.fingerprint == inputs:
            return Check(slides, store.note.reading, store)
        return _Due(replace(task, slides=slides), store, inputs)


def _name(specimen: Specimen) -> str:
    """No case number holds a line break, so no two specimens get one name."""
    return specimen.case if specimen.organ == STOMACH else f"{specimen.case}\n{specimen.organ}"


def _lesion_model(folder: Path | str) -> Path:
    if (task := read_manifest(Path(folder)).task) != "lesions":
        raise GastropathError(f"{folder} is a model for {task}. Give a model for lesions.")
    return Path(folder).absolute()


def _batch_cases(batch: Path | None) -> list[BatchCase]:
    if batch is None:
        return []
    settle(batch)
    file = batch / RESULT_FILE
    if not file.is_file() or (result := read_saved(BatchResult, file)) is None:
        raise GastropathError(
            f"{batch} holds no finished batch. Give the --out folder of `gastropath batch`."
        )
    return result.cases
