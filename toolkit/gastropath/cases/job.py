"""One case of several slides, from pixels to objects. Jobs can be pickled."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from gastropath.cases.case_folder import read_drawn, safe_name
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.outlines import SLIDE_SITE
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.case import Case
from gastropath.scoring.fitted import Fit
from gastropath.sections.facts import CaseFacts
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide, open_slide

if TYPE_CHECKING:
    from gastropath.models.model import Device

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
    out: Path
    """The case's own folder."""
    facts: CaseFacts = field(default_factory=CaseFacts)
    only: str | Sequence[str] | None = None
    models: Sequence[Path | str] = ()
    fit: Fit | None = None
    paper: Paper = "A4"
    device: "Device" = "cpu"
    slides: Sequence[SlideJob] = ()


def analysed(job: CaseJob, opened: Sequence[Slide], progress: Progress = quiet) -> Case:
    """`opened` has the job's slides. Nothing is written."""
    from gastropath.cases.analysis import find_objects
    from gastropath.findings.plan import Plan

    plan = Plan.of(job.only, job.models, job.device)
    drawn = [_drawn(s, scan, job.out) for s, scan in zip(job.slides, opened, strict=True)]
    slides = [
        case_slide(scan, find_objects(scan, objects, plan, progress=progress), slide.site)
        for slide, scan, objects in zip(job.slides, opened, drawn, strict=True)
    ]
    return Case.of(slides, job.facts, job.fit)


def _drawn(slide: SlideJob, opened: Slide, out: Path) -> list[PathObject]:
    given = slide.annotations
    return read_drawn(given, opened, out) if isinstance(given, Path) else list(given)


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
