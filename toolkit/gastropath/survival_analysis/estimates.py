"""The form of the `result.json` of `survival`. Times are in the table's unit."""

from typing import Literal

from pydantic import Field

from gastropath.part import Part
from gastropath.storage.pages import CohortResult, Estimate

Unit = Literal["days", "weeks", "months", "years"]


class Test(Part):
    chi2: float | None = None
    p: float | None = None
    df: int | None = None
    reason: str | None = None


class Group(Part):
    name: str
    patients: int
    events: int
    median: Estimate
    one_year: Estimate
    restricted_mean: float


class CutSearch(Part):
    cut: float
    tried: int
    permutations: int
    p: float
    """Corrected for the search."""
    p_uncorrected: float | None


class Effect(Part):
    name: str
    hazard_ratio: Estimate
    p: float
    proportional_hazards_p: float | None


class CalibrationPoint(Part):
    patients: int
    predicted: float
    observed: Estimate


class Calibration(Part):
    years: int
    points: list[CalibrationPoint] = Field(default_factory=list)
    reason: str | None = None


class Regression(Part):
    patients: int
    events: int
    c_index: float | None = None
    effects: list[Effect] = Field(default_factory=list)
    calibration: list[Calibration] = Field(default_factory=list)
    reason: str | None = None


class SurvivalResult(CohortResult):
    command: str = "survival"
    table: str
    cohort: str | None
    columns: dict[str, str]
    unit: Unit | None
    patients: int
    events: int
    horizon: float
    """Up to which the restricted means run."""
    groups: list[Group]
    logrank: Test
    """After a search, its `p` is the corrected one."""
    stratified_logrank: Test
    search: CutSearch | None
    cox: Regression
