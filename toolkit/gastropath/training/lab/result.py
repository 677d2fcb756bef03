"""The `result.json` of `train` and `evaluate`."""

from pydantic import Field

from gastropath.cohort.pages import CohortResult, Estimate, LeftOut, Part

_SIGNIFICANT = 0.05


class Scores(Part):
    model: str
    figures: dict[str, Estimate]
    confusion: list[list[int]]
    """Labels as rows, calls as columns."""


class Section(Part):
    title: str
    classes: list[str]
    models: list[Scores]
    p: float | None = None
    """Of the difference between two models in the first figure."""

    @property
    def verdict(self) -> str:
        name, _ = next(iter(self.models[0].figures.items()))
        values = [(scores.model, scores.figures[name].value) for scores in self.models]
        said = ", ".join(f"{m} {'none' if v is None else f'{v:.3f}'}" for m, v in values)
        if len(values) == 1:
            return f"{name}: {said}."
        if self.p is None:
            return f"{name}: {said}. One patient cannot show a difference."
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
    unlabelled: list[str] = Field(default_factory=list)
    sections: list[Section] = Field(default_factory=list)
    reference: dict[str, dict[str, float]] = Field(default_factory=dict)
    """Each model's figures on the public test data."""
