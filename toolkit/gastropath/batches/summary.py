"""The form of a batch's `result.json`."""

from collections import Counter
from typing import Literal

from pydantic import Field

from gastropath.cases.listed_case import ListedSlide
from gastropath.storage.pages import CohortResult, Part
from gastropath.storage.tables.writer import Value

State = Literal["analysed", "unchanged", "edited", "held", "failed"]


class Reading(Part):
    """The lesion model's own word on a case, with no pathologist's work in it."""

    label: Literal["M", "D", "N"] | None
    model: str
    gap: str | None = None
    """Why not all tissue could be searched."""
    isolated: bool = False
    """Whether there are suspicious spots too small to count."""
    stamps: list[str | None] = Field(default_factory=list)
    """Of the slides that were read."""


class BatchCase(Part):
    case: str
    state: State
    note: str | None = None
    folder: str | None = None
    """Under `cases/`. None for a failed case."""
    slides: list[ListedSlide]
    figures: dict[str, Value] = Field(default_factory=dict)
    reading: Reading | None = None


class BatchResult(CohortResult):
    command: Literal["batch"] = "batch"
    source: str
    unused_files: list[str] = Field(default_factory=list)
    cases: list[BatchCase]

    def counts(self) -> Counter[State]:
        return Counter(case.state for case in self.cases)

    def in_state(self, state: State) -> list[BatchCase]:
        return [case for case in self.cases if case.state == state]
