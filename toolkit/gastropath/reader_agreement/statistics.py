"""The form of the `result.json` of `agreement`."""

from pydantic import Field

from gastropath.part import Part
from gastropath.storage.pages import CohortResult, Estimate


class Pair(Part):
    first: str
    second: str
    rated: int
    agreement: float
    kappa: Estimate
    linear_kappa: Estimate
    quadratic_kappa: Estimate
    confusion: list[list[int]]
    """A row for each category of `first`, and a column for each of `second`."""


class Fleiss(Part):
    raters: list[str]
    rated: int
    kappa: Estimate


class ScaleAgreement(Part):
    title: str
    categories: list[str]
    ordered: bool
    pairs: list[Pair]
    fleiss: list[Fleiss]


class Accuracy(Part):
    finding: str
    rater: str
    positives: int
    negatives: int
    sensitivity: Estimate
    specificity: Estimate


class Correlation(Part):
    figure: str
    first: str
    second: str
    rated: int
    pearson: float | None = None
    spearman: float | None = None
    mean_difference: float
    """`second` less `first`."""
    reason: str | None = None


class Spread(Part):
    name: str
    cases: int
    median: float
    lower_quartile: float
    upper_quartile: float


class Comparison(Part):
    """One rater's figure across the reference's groups, with a Kruskal-Wallis test."""

    rater: str | None = None
    groups: list[Spread] = Field(default_factory=list)
    h: float | None = None
    p: float | None = None
    reason: str | None = None


class AgreementResult(CohortResult):
    command: str = "agreement"
    raters: list[str]
    reference: str
    scales: dict[str, ScaleAgreement]
    accuracy: list[Accuracy]
    correlations: list[Correlation]
    im_by_stage: Comparison
    til_by_grade: Comparison
