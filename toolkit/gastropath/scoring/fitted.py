"""A cut-off or Cox model that a laboratory fitted on its own cohort, applied to one case."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gastropath.findings.lymphocytes import Lymphocytes
from gastropath.rules.shares import percent
from gastropath.scoring.result import (
    BiopsyResult,
    Carcinoma,
    Fitted,
    FittedGroup,
    FittedSurvival,
    Prognosis,
)

Measure = Literal[
    "age", "til_index", "carcinoma_til_index", "high_grade_percent", "prognostic_points"
]
Figures = Mapping[Measure, float | None]
Probability = Annotated[float, Field(ge=0, le=1)]

LACKING: dict[Measure, str] = {
    "age": "the age was not given",
    "til_index": "lymphocytes were not counted",
    "carcinoma_til_index": "lymphocytes were not counted in the carcinoma",
    "high_grade_percent": "part of the carcinoma is not typed",
    "prognostic_points": "the points are known only as a range",
}


class Saved(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Variable(Saved):
    """A column of the cohort's table: a number, or else one of `levels`."""

    column: str
    measure: Measure | None = None
    cuts: list[float] = []
    levels: list[str] = []
    least: float | None = None
    most: float | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cuts != sorted(self.cuts) or (self.measure and self.levels != bands(self.cuts)):
            raise ValueError("the levels do not follow from the cuts")
        return self

    def lack(self, figures: Figures) -> str | None:
        """Why a case has no value that the cohort covers."""
        if self.measure is None:
            return f"“{self.column}” is not among a case's figures"
        if (value := figures[self.measure]) is None:
            return LACKING[self.measure]
        if self.least is None or self.most is None or self.least <= value <= self.most:
            return None
        return f"{self.column} {value:g} is outside the cohort's {self.least:g} to {self.most:g}"

    def value(self, figures: Figures) -> float:
        value = figures[self.measure] if self.measure else None
        assert value is not None
        return value


class Term(Saved):
    variable: Variable
    coefficients: list[float]
    """One for a number. For levels, one each, and the first is 0."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if len(self.coefficients) != max(len(self.variable.levels), 1):
            raise ValueError("each level needs one coefficient")
        return self

    def effect(self, value: float) -> float:
        if self.variable.cuts:
            return self.coefficients[bisect_left(self.variable.cuts, value)]
        return self.coefficients[0] * value


class Cox(Saved):
    patients: int
    c_index: Probability
    terms: list[Term]
    centre: float
    """The sum of the terms' effects for the cohort's average patient."""
    baseline: dict[int, Probability]
    """That patient's survival, by years."""

    def hazard_ratio(self, effects: float) -> float:
        return math.exp(min(effects - self.centre, 700))

    def survival(self, effects: float, years: int) -> float:
        return math.pow(self.baseline[years], self.hazard_ratio(effects))


class CutOff(Saved):
    variable: Variable
    one_year: list[Probability | None]
    """The survival of each level."""
    p: Probability | None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.variable.cuts or len(self.one_year) != len(self.variable.cuts) + 1:
            raise ValueError("a cut-off needs a cut, and one survival for each level")
        return self


class Fit(Saved):
    """The form of `fit.json`."""

    format: Literal[1] = 1
    cohort: str = Field(min_length=1)
    outcome: str
    patients: int
    cut_off: CutOff | None = None
    cox: Cox | None = None


def bands(cuts: Sequence[float]) -> list[str]:
    """The names of the groups that `cuts` make. A value at a cut is in the lower one."""
    if not cuts:
        return []
    inner = [f"over {low:.10g} up to {high:.10g}" for low, high in pairwise(cuts)]
    return [f"up to {cuts[0]:.10g}", *inner, f"over {cuts[-1]:.10g}"]


def with_fit(
    prognosis: Prognosis,
    fit: Fit | None,
    age: int | None,
    carcinoma: Carcinoma | None,
    biopsies: Sequence[BiopsyResult],
) -> Prognosis:
    if fit is None or carcinoma is None:
        return prognosis
    figures = case_figures(prognosis, age, carcinoma, biopsies)
    return prognosis.model_copy(update={"fitted": apply_fit(fit, figures)})


def case_figures(
    prognosis: Prognosis,
    age: int | None,
    carcinoma: Carcinoma | None,
    biopsies: Sequence[BiopsyResult],
) -> Figures:
    """All but the age need an annotated carcinoma."""
    if carcinoma is None:
        return {measure: age if measure == "age" else None for measure in LACKING}
    codes = carcinoma.composition
    bearing = [b for b in biopsies if any(lesion.code in codes for lesion in b.lesions)]
    return {
        "age": age,
        "til_index": _til_index(biopsy.lymphocytes for biopsy in bearing),
        "carcinoma_til_index": _til_index(
            lesion.lymphocytes for b in bearing for lesion in b.lesions if lesion.code in codes
        ),
        "high_grade_percent": _exact(
            carcinoma.high_grade_percent_min, carcinoma.high_grade_percent_max
        ),
        "prognostic_points": _exact(prognosis.points_min, prognosis.points_max),
    }


def apply_fit(fit: Fit, figures: Figures) -> Fitted:
    return Fitted(
        cohort=fit.cohort,
        outcome=fit.outcome,
        patients=fit.patients,
        cut_off=_group(fit.cut_off, figures) if fit.cut_off else None,
        cox=_survival(fit.cox, figures) if fit.cox else None,
    )


def _exact(least: float | None, most: float | None) -> float | None:
    return least if least == most else None


def _til_index(counts: Iterable[Lymphocytes | None]) -> float | None:
    known = [count for count in counts if count]
    nuclei = sum(count.nuclei for count in known)
    return round(percent(sum(count.count for count in known), nuclei), 2) if nuclei else None


def _group(cut_off: CutOff, figures: Figures) -> FittedGroup:
    variable = cut_off.variable
    if reason := variable.lack(figures):
        return FittedGroup(column=variable.column, p=cut_off.p, reason=reason)
    value = variable.value(figures)
    level = bisect_left(variable.cuts, value)
    return FittedGroup(
        column=variable.column,
        p=cut_off.p,
        value=value,
        group=variable.levels[level],
        one_year=cut_off.one_year[level],
    )


def _survival(cox: Cox, figures: Figures) -> FittedSurvival:
    if reasons := [reason for term in cox.terms if (reason := term.variable.lack(figures))]:
        return FittedSurvival(c_index=cox.c_index, reason="; ".join(reasons))
    effects = sum(term.effect(term.variable.value(figures)) for term in cox.terms)
    return FittedSurvival(
        c_index=cox.c_index,
        values={term.variable.column: term.variable.value(figures) for term in cox.terms},
        hazard_ratio=cox.hazard_ratio(effects),
        survival={years: cox.survival(effects, years) for years in cox.baseline},
    )
