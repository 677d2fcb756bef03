"""The model's class for each specimen: from a batch, an earlier run, or the lesion step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gastropath.batches.summary import BatchCase, BatchResult
from gastropath.cases.case_sheet import same_file_key
from gastropath.cases.job import CaseJob, Steps
from gastropath.cases.listed_case import ListedCase, ListedSlide, fingerprint, stamp
from gastropath.cases.organs import COLORECTUM, STOMACH, organ_of
from gastropath.cases.pool import Pool
from gastropath.cases.screening import ModelClass
from gastropath.cases.store import CaseStore, DueCase, bring_up_to_date
from gastropath.errors import GastropathError
from gastropath.findings.lesions import LESION_AREAS
from gastropath.models.manifest import read_manifest
from gastropath.models.model import Device, Model
from gastropath.progress import Progress
from gastropath.storage.folder import RESULT_FILE, read_saved, settle
from gastropath.storage.tables import fold

_NO_SLIDES = "The batch does not have it, and the sheet has no slides."


@dataclass(frozen=True)
class CaseCheck:
    """Without a `reading`, `reason` says why there is none."""

    slides: Sequence[ListedSlide]
    reading: ModelClass | None = None
    store: CaseStore | None = None
    reason: str | None = None
    failed: bool = False
    due: DueCase | None = None
    """What has to run before there is a reading."""
    from_batch: bool = False


class Checker:
    """`models` has a laboratory's own lesion models, by organ."""

    def __init__(
        self, out: Path, batch: Path | None, models: Mapping[str, Path | str], device: Device
    ) -> None:
        own = {organ_of(organ): _lesion_model(folder) for organ, folder in models.items()}
        self._out = out
        self._batch = batch
        self._jobs = {}
        for organ in {STOMACH, COLORECTUM, *own}:
            steps = Steps.of(LESION_AREAS.step, [own[organ]] if organ in own else [], device)
            job = CaseJob(steps=steps, printed=False, screened=True, software=steps.software())
            self._jobs[organ] = job
        self._required_model = Model(own[STOMACH]).version if STOMACH in own else ""
        self._batched = {fold(case.case): case for case in _batch_cases(batch)}

    def check(
        self, listed_cases: Sequence[ListedCase], pool: Pool, progress: Progress
    ) -> list[CaseCheck]:
        """A check for each case, in their order."""
        checks = [self._plan(listed_case) for listed_case in listed_cases]
        due = {check.due: index for index, check in enumerate(checks) if check.due}
        for case, outcome in bring_up_to_date(due, len(due), pool, progress):
            slides = checks[due[case]].slides
            if isinstance(outcome, GastropathError):
                checks[due[case]] = CaseCheck(slides, reason=str(outcome), failed=True)
            else:
                checks[due[case]] = CaseCheck(slides, case.store.note.reading, case.store)
        return list(map(self._with_gaps, listed_cases, checks))

    def _with_gaps(self, listed_case: ListedCase, check: CaseCheck) -> CaseCheck:
        """The model knows nothing of a specimen that it was not given."""
        gaps = list(listed_case.gaps())
        batched = self._batched.get(fold(listed_case.case))
        has_own_slides = any(slide.path for slide in listed_case.slides) and not check.from_batch
        if batched and listed_case.organ == STOMACH and not has_own_slides:
            gaps += batched.gaps
        if not gaps or check.reading is None:
            return check
        distinct = dict.fromkeys(filter(None, [check.reading.gap, *gaps]))
        gap = "; ".join(text.removesuffix(".") for text in distinct)
        return replace(check, reading=check.reading.model_copy(update={"gap": gap}))

    def _plan(self, listed_case: ListedCase) -> CaseCheck:
        organ, slides = listed_case.organ, listed_case.slides
        if not listed_case.diagnoses:
            return CaseCheck(slides, reason="No diagnosis is given.")
        if not organ or organ not in self._jobs:
            reason = f"There is no model for “{organ}”." if organ else "No organ is given."
            return CaseCheck(slides, reason=reason)
        batched = self._batched.get(fold(listed_case.case)) if organ == STOMACH else None
        if batched and not any(slide.path for slide in slides):
            slides = [replace(slide, row=None) for slide in batched.slides]
        if batched and self._batch and self._serves(batched, slides):
            store = CaseStore.of(self._batch, batched.case)
            return CaseCheck(slides, batched.reading, store, from_batch=True)
        if not slides:
            lack = "It has no H&E slide." if listed_case.attached else _NO_SLIDES
            return CaseCheck(slides, reason=lack)
        return self._own(listed_case, [ListedSlide(s.path, s.mpp, row=s.row) for s in slides])

    def _serves(self, batched: BatchCase, slides: Sequence[ListedSlide]) -> bool:
        """Whether the batch read just these slides, as they are now or were until archived."""
        if not (reading := batched.reading) or not reading.model.startswith(self._required_model):
            return False
        if not reading.whole_slides and any(slide.annotations for slide in batched.slides):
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

    def _own(self, listed_case: ListedCase, slides: list[ListedSlide]) -> CaseCheck:
        job, store = self._jobs[listed_case.organ], CaseStore.of(self._out, _name(listed_case))
        try:
            inputs = fingerprint(slides, job.software)
        except GastropathError as error:
            return CaseCheck(slides, reason=str(error), failed=True)
        if store.note.fingerprint == inputs:
            return CaseCheck(slides, store.note.reading, store)
        job = replace(job, slides=[slide.job() for slide in slides])
        return CaseCheck(slides, due=DueCase(job, store, inputs))


def _name(listed_case: ListedCase) -> str:
    """No case number holds a line break, so no two specimens get one name."""
    return (
        listed_case.case
        if listed_case.organ == STOMACH
        else f"{listed_case.case}\n{listed_case.organ}"
    )


def _lesion_model(folder: Path | str) -> Path:
    if (task := read_manifest(Path(folder)).task) != LESION_AREAS.step:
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
