"""The form of a batch's `result.json`."""

from collections import Counter
from typing import Literal, get_args

from pydantic import Field

from gastropath.cases.listed_case import ListedSlide
from gastropath.cases.screening import ModelClass
from gastropath.cases.store import State
from gastropath.part import Part
from gastropath.storage.pages import CohortResult
from gastropath.storage.tables.writer import Value

Urgency = Literal[
    "carcinoma",
    "dysplasia",
    "high stage",
    "open question",
    "failed",
    "waiting",
    "routine",
    "signed",
]
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
"""In the order of the day's list."""


class NameReading(Part):
    """What a file's name was taken to say."""

    file: str
    case: str
    specimen: str | None = None
    site: str
    stain: str = "H&E"


class LeftOutCase(Part):
    case: str
    organ: str


class BatchCase(Part):
    case: str
    state: State
    urgency: Urgency = "open question"
    reasons: list[str] = Field(default_factory=list)
    """For its place in the day's list, the most urgent first."""
    lesion_mm2: float = 0
    """The area that the first reason gives."""
    stages: str | None = None
    """The OLGIM stage, or its range."""
    note: str | None = None
    folder: str | None = None
    """Under `cases/`. None for a failed case."""
    thumbnail: str | None = None
    slides: list[ListedSlide]
    attached: list[ListedSlide] = Field(default_factory=list)
    """Slides in other stains."""
    gaps: list[str] = Field(default_factory=list)
    """Why its slides may not show the whole case."""
    figures: dict[str, Value] = Field(default_factory=dict)
    reading: ModelClass | None = None


class BatchResult(CohortResult):
    command: Literal["batch"] = "batch"
    source: str
    unused_files: list[str] = Field(default_factory=list)
    left_out_cases: list[LeftOutCase] = Field(default_factory=list)
    names: list[NameReading] = Field(default_factory=list)
    cases: list[BatchCase]

    def counts(self) -> Counter[State]:
        return Counter(case.state for case in self.cases)

    def in_state(self, state: State) -> list[BatchCase]:
        return [case for case in self.cases if case.state == state]
