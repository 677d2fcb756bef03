"""The form of a batch's `result.json`."""

from collections import Counter
from typing import Literal

from pydantic import Field

from gastropath.cases.listed_case import ListedSlide
from gastropath.cases.screening import ModelClass
from gastropath.cases.store import State
from gastropath.part import Part
from gastropath.storage.pages import CohortResult
from gastropath.storage.tables.writer import Value


class BatchCase(Part):
    case: str
    state: State
    note: str | None = None
    folder: str | None = None
    """Under `cases/`. None for a failed case."""
    slides: list[ListedSlide]
    figures: dict[str, Value] = Field(default_factory=dict)
    reading: ModelClass | None = None


class BatchResult(CohortResult):
    command: Literal["batch"] = "batch"
    source: str
    unused_files: list[str] = Field(default_factory=list)
    cases: list[BatchCase]

    def counts(self) -> Counter[State]:
        return Counter(case.state for case in self.cases)

    def in_state(self, state: State) -> list[BatchCase]:
        return [case for case in self.cases if case.state == state]
