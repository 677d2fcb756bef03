"""The form of `result.json`. What cannot be worked out is null, with a `reason` beside it."""

from datetime import datetime
from typing import Literal

from gastropath.findings.glands import GlandMeasures
from gastropath.findings.lesions import LesionMeasures
from gastropath.findings.lymphocytes import LymphocyteMeasures
from gastropath.findings.metaplasia import MetaplasiaMeasures
from gastropath.objects.sites import Site
from gastropath.part import Part
from gastropath.rules.icd10 import Code
from gastropath.rules.olgim import Stage
from gastropath.sections.facts import BiopsyFacts, CaseFacts

Source = Literal["pathologist", "model", "unknown"]


class BiopsyIdentity(Part):
    name: str
    site: Site | None
    site_reading: str
    slides: list[str]
    fragments: int
    """How many outlines it has."""
    tissue_mm2: float
    entered: BiopsyFacts


class BiopsyResult(
    LesionMeasures, LymphocyteMeasures, MetaplasiaMeasures, GlandMeasures, BiopsyIdentity
):
    """One piece of tissue, with the measures of each finding."""


class Staging(Part):
    antrum: int | None
    corpus: int | None
    stage: Stage | None
    stage_min: Stage
    stage_max: Stage
    risk: Literal["low", "high"] | None
    provisional: bool = False
    why_provisional: list[str] = []
    reason: str | None


class Carcinoma(Part):
    """From the pathologist's annotations alone."""

    area_mm2: float
    composition: dict[str, float]
    """Percent of the carcinoma area, by code."""
    who_type: str | None
    name: str
    icd_o: str | None
    who_grade: Literal["low", "high"] | None
    high_grade_percent_min: float
    high_grade_percent_max: float
    poorly_cohesive_subtype: str | None
    lauren: str | None
    japanese: str | None
    undifferentiated_part_noted: bool
    mucinous_percent: float
    reason: str | None


class Molecular(Part):
    adequate: bool | None = None
    best_fragment: str | None = None
    tumour_cells: int | None = None
    tumour_percent: float | None = None
    reason: str | None = None


class Diagnosis(Part):
    icd10: Code | None
    """From the pathologist alone."""
    group: Literal["malignant", "benign"] | None
    reason: str | None
    suggested_icd10: Code | None
    """Counts the model's findings too."""
    suggested_class: Literal["M", "D", "N"] | None
    suggested_reason: str | None
    unresolved_suspicion: Code | None
    """The code that open suspicions would give, where that is worse than `icd10`."""
    indefinite_for_dysplasia: bool
    carcinoma: Carcinoma | None
    molecular: Molecular | None


class Point(Part):
    criterion: str
    earned: bool | None
    evidence: str
    source: Source


class FittedGroup(Part):
    column: str
    p: float | None
    value: float | None = None
    group: str | None = None
    one_year: float | None = None
    """The survival of that group of the cohort, from 0 to 1."""
    reason: str | None = None


class FittedSurvival(Part):
    c_index: float
    values: dict[str, float] = {}
    hazard_ratio: float | None = None
    """Against the cohort's average patient."""
    survival: dict[int, float] | None = None
    """By years, from 0 to 1."""
    reason: str | None = None


class Fitted(Part):
    """From a cut-off or Cox model that a laboratory fitted on its own cohort."""

    cohort: str
    outcome: str
    patients: int
    cut_off: FittedGroup | None
    cox: FittedSurvival | None


class Prognosis(Part):
    points_min: int | None = None
    points_max: int | None = None
    risk: Literal["low", "high"] | None = None
    risk_three_tiers: Literal["low", "intermediate", "high"] | None = None
    points: list[Point] = []
    fitted: Fitted | None = None
    reason: str | None = None


class Review(Part):
    status: Literal["not reviewed", "in review", "signed", "changed since sign-off"]
    version: int = 1
    """Over 1 for an amended report."""
    reviewer: str | None = None
    time: datetime | None = None


class Flag(Part):
    """Something that needs a pathologist's attention."""

    kind: str
    text: str


class SlideClass(Part):
    """The likeliest class by a laboratory's own slide classifier. It changes no score."""

    slide: str
    name: str
    probability: float


class Result(Part):
    format: Literal[1] = 1
    software: str
    models: dict[str, str]
    created: datetime
    case: CaseFacts
    slides: list[str]
    review: Review
    biopsies: list[BiopsyResult]
    olgim: Staging
    olga: Staging
    diagnosis: Diagnosis
    prognosis: Prognosis
    slide_classes: list[SlideClass] = []
    flags: list[Flag]
