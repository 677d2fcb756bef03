"""One case of several slides, from pixels to its folder. Jobs and outcomes can be pickled."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from gastropath.errors import GastropathError, in_words
from gastropath.objects import PathObject
from gastropath.objects.biopsies import SLIDE_SITE
from gastropath.objects.files import placed
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.case import Case, CaseSlide
from gastropath.scoring.facts import CaseFacts
from gastropath.scoring.fitted import Fit
from gastropath.scoring.result import Result
from gastropath.slides import Slide, open_slide
from gastropath.workflow.issuing import issue, read_whole, refuse_to_replace, safe_name

if TYPE_CHECKING:
    from gastropath.models.runtime import Device

T = TypeVar("T")


class Source(Protocol):
    def open(self) -> Slide: ...


@dataclass(frozen=True)
class SlideFile:
    path: Path
    mpp: float | None = None

    def open(self) -> Slide:
        return open_slide(self.path, self.mpp)


@dataclass(frozen=True)
class SlideJob:
    source: Source
    annotations: Path | Sequence[PathObject] = ()
    site: str | None = None
    """Of the whole slide. None keeps what the biopsies have stored, and "" removes it."""


@dataclass(frozen=True)
class CaseJob:
    name: str
    slides: Sequence[SlideJob]
    out: Path
    """The case's own folder."""
    facts: CaseFacts = field(default_factory=CaseFacts)
    only: str | Sequence[str] | None = None
    models: Sequence[Path | str] = ()
    fit: Fit | None = None
    paper: Paper = "A4"
    return_objects: bool = False
    device: "Device" = "cpu"


@dataclass(frozen=True)
class CaseOutcome:
    """Without a `result`, nothing was written to `out`, and `error` says why."""

    name: str
    out: Path
    result: Result | None = None
    error: str | None = None
    objects: Sequence[list[PathObject]] = ()
    """Of each slide, if the job asked for them."""


def run_case(job: CaseJob, progress: Progress = quiet) -> CaseOutcome:
    """A failure is returned and not raised. One bad slide fails its case: no report omits one."""
    try:
        with ExitStack() as stack:
            opened = [stack.enter_context(slide.source.open()) for slide in job.slides]
            issued = issue(analysed(job, opened, progress), opened, job.out, job.paper, progress)
    except Exception as error:
        return CaseOutcome(job.name, job.out, error=in_words(error))
    objects = [slide.objects for slide in issued.slides if job.return_objects]
    return CaseOutcome(job.name, job.out, issued.result, objects=objects)


def analysed(job: CaseJob, opened: Sequence[Slide], progress: Progress = quiet) -> Case:
    """`opened` has the job's slides. Nothing is written."""
    from gastropath.analysis.pipeline import Plan, find_objects  # a report alone needs no runtime

    plan = Plan.of(job.only, job.models, job.device)
    drawn = [_drawn(s, scan, job.out) for s, scan in zip(job.slides, opened, strict=True)]
    slides = [
        case_slide(scan, find_objects(scan, objects, plan, progress=progress), slide.site)
        for slide, scan, objects in zip(job.slides, opened, drawn, strict=True)
    ]
    return Case.of(slides, job.facts, job.fit)


def _drawn(slide: SlideJob, opened: Slide, out: Path) -> list[PathObject]:
    if not isinstance(slide.annotations, Path):
        return list(slide.annotations)
    refuse_to_replace(slide.annotations, out)
    return placed(read_whole(slide.annotations), slide.annotations, opened.origin)


def case_slide(opened: Slide, objects: list[PathObject], site: str | None) -> CaseSlide:
    slide = CaseSlide(opened.name, opened.mpp, objects)
    return slide if site is None else slide.with_biopsies(lambda b: b.noted({SLIDE_SITE: site}))


def group_by_case(slides: Iterable[tuple[str, T]]) -> list[list[T]]:
    """From pairs of case number and slide. A slide with no number is a case of its own."""
    cases: dict[str | int, list[T]] = {}
    for index, (case, slide) in enumerate(slides):
        cases.setdefault(case.strip().casefold() or index, []).append(slide)
    return list(cases.values())


def shared_facts(slides: Sequence[Mapping[str, str]]) -> CaseFacts:
    """A case's number and age, from the `case` and `age` stated for each of its slides."""
    stated = [CaseFacts.checked(case=slide.get("case"), age=slide.get("age")) for slide in slides]
    ages = sorted({facts.age for facts in stated if facts.age})
    if len(ages) > 1:
        raise GastropathError(
            f"The slides of case {stated[0].case} give the ages {' and '.join(map(str, ages))}. "
            "Correct the age, or the case number."
        )
    return CaseFacts.checked(case=stated[0].case, age=ages[0] if ages else None)


def folder_name(name: str, identity: str | None = None) -> str:
    """Different identities get different folders, even "24/1" and "24_1"."""
    safe, identity = safe_name(name), identity or name
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return safe if safe == identity else f"{safe}-{digest}"
