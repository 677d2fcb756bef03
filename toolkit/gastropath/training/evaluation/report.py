"""The `result.json` and the page of `train` and `evaluate`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import Field

from gastropath.part import Part
from gastropath.storage.pages import (
    CohortResult,
    Estimate,
    LeftOut,
    publish_result,
    render_page,
)

_SIGNIFICANT = 0.05
_LEAST_FOR_A_TEST = 6


class Scores(Part):
    model: str
    figures: dict[str, Estimate]
    confusion: list[list[int]]
    """Labels as rows, calls as columns."""


class ScoreTable(Part):
    """The models' figures in one set of classes."""

    title: str
    classes: list[str]
    models: list[Scores]
    p: float | None = None
    """Of the difference between two models in the first figure."""
    patients: int = 0
    not_judged: list[str] = Field(default_factory=list)
    """Labels that are none of these classes, or more than one."""

    @property
    def first_is_no_better(self) -> bool:
        """Whether there is a second model, and its headline figure is at least as high."""
        first, *others = (next(iter(own.figures.values())).value or 0 for own in self.models)
        return any(other >= first for other in others)

    @property
    def verdict(self) -> str:
        """The headline figure of each model, and whether they differ beyond chance."""
        name = next(iter(self.models[0].figures))
        values = []
        for scores in self.models:
            value = scores.figures[name].value
            values.append(scores.model + (" none" if value is None else f" {value:.3f}"))
        said = ", ".join(values)
        if len(values) == 1:
            return f"{name}: {said}."
        if self.p is None or self.patients < _LEAST_FOR_A_TEST:
            return f"{name}: {said}. Under {_LEAST_FOR_A_TEST} patients cannot rule out chance."
        chance = "is unlikely to be" if self.p < _SIGNIFICANT else "could be"
        return f"{name}: {said}. The difference {chance} chance (p {self.p:.2g})."


class Evaluation(CohortResult):
    command: str = "evaluate"
    left_out: list[LeftOut] = Field(default_factory=list)
    task: str
    device: str
    models: dict[str, str]
    """Each one's version."""
    patients: list[str] = Field(default_factory=list)
    labels: dict[str, int] = Field(default_factory=dict)
    trained_on: dict[str, int] = Field(default_factory=dict)
    tested_percent: float = 100
    """Of the held-out labels' area."""
    caution: str | None = None
    """Why the new model is not offered for use."""
    unlabelled: list[str] = Field(default_factory=list)
    sections: list[ScoreTable] = Field(default_factory=list)
    reference: dict[str, dict[str, float]] = Field(default_factory=dict)
    """Each model's figures on the public test data."""


def publish_report(
    out: Path, result: Evaluation, pictures: Mapping[str, object], model: Iterable[Path] = ()
) -> None:
    """Write the result and its page, with the files of a new `model`: all or none."""
    files = {file.name: file.read_bytes() for file in model}
    files["report.html"] = render_page("evaluation.html", result, pictures=pictures)
    publish_result(out, result, files, (), keep=result.command == "train")
