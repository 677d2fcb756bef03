"""What a worker does for one case. It returns the files, so that only one process writes."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from gastropath.batches.summary import Reading
from gastropath.cases.case_folder import objects_files, printed
from gastropath.cases.heatmaps import Heatmaps, heatmaps_of, suspicions_on
from gastropath.cases.job import CaseJob, analysed
from gastropath.cases.listed_case import ListedSlide, stamp
from gastropath.errors import GastropathError, in_words
from gastropath.findings.plan import Plan
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.objects.outlines import FOUND, SKIPPED, UNFIT
from gastropath.objects.vocabulary import Role, role_of
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case
from gastropath.scoring.result import Result
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide, open_slide
from gastropath.version import __version__


@dataclass(frozen=True)
class Done:
    files: dict[str, bytes]
    reading: Reading | None = None
    heatmaps: Heatmaps = field(default_factory=Heatmaps)
    reviewed: bool = False
    """Whether a pathologist's work went into it."""


@dataclass(frozen=True)
class Task:
    work: Callable[["Task", Sequence[Slide]], Done]
    slides: Sequence[ListedSlide]
    job: CaseJob
    """Its slides are the worker's to fill in, and its folder is not written to."""
    software: str


Outcome = Done | str
"""Text says why the case failed."""


def software_of(plan: Plan) -> str:
    manifests = [model.manifest.model_dump_json() for model in plan.models.values()]
    return hashlib.sha256(repr((__version__, manifests)).encode()).hexdigest()


def perform(task: Task) -> Outcome:
    try:
        if software_of(Plan.of(task.job.only, task.job.models)) != task.software:
            raise GastropathError(
                "The worker has another version of Gastropath or of its models. "
                "Install the same everywhere, and start the workers again."
            )
        with ExitStack() as stack:
            opened = [stack.enter_context(open_slide(s.path, s.mpp)) for s in task.slides]
            return task.work(task, opened)
    except Exception as error:
        return in_words(error)


def analyse(task: Task, opened: Sequence[Slide]) -> Done:
    """The case's whole folder."""
    issued = printed(_case(task, opened), opened, task.job.paper)
    files, result = issued.files, issued.result
    if result.review.status != "not reviewed" or any(map(_more_than_outlines, task.slides)):
        return Done(files, reviewed=True)
    if "lesions" not in result.models:
        return Done(files)
    return Done(files, _reading(task, result, issued.slides), heatmaps_of(issued.slides, opened))


def screen(task: Task, opened: Sequence[Slide]) -> Done:
    """The objects alone, from all tissue. A report would word any organ as the stomach."""
    case = _case(task, opened)
    files = dict(
        zip(objects_files(case), (to_geojson(s.objects) for s in case.slides), strict=True)
    )
    reading = _reading(task, assess(case).result, case.slides)
    return Done(files, reading, heatmaps_of(case.slides, opened))


def _case(task: Task, opened: Sequence[Slide]) -> Case:
    return analysed(replace(task.job, slides=[slide.job() for slide in task.slides]), opened)


def _more_than_outlines(slide: ListedSlide) -> bool:
    drawn = read_objects(slide.annotations) if slide.annotations else []
    return any(role_of(item) is not Role.OTHER or FOUND in item.metadata for item in drawn)


def _reading(task: Task, result: Result, slides: Sequence[CaseSlide]) -> Reading:
    gaps = (
        f"{slide.name}: {why}"
        for slide in slides
        for notes in (fragment.annotation.metadata for fragment in slide.fragments)
        if (why := notes.get(UNFIT) or notes.get(SKIPPED + "lesions"))
    )
    return Reading(
        label=result.diagnosis.suggested_class,
        model=result.models.get("lesions", ""),
        gap=next(gaps, result.diagnosis.suggested_reason),
        isolated=any(s.isolated for slide in slides for s in suspicions_on(slide)),
        stamps=[stamp(slide.path) for slide in task.slides],
    )
