"""The form of `result.json`. What cannot be worked out is null, with a `reason` beside it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from gastropath.objects.sites import Site
from gastropath.rules.icd10 import Code
from gastropath.rules.olgim import Stage
from gastropath.sections.facts import BiopsyFacts, CaseFacts

Source = Literal["pathologist", "model", "unknown"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Lymphocytes(Part):
    """Follicles are left out of the counts, densities and index, and given apart."""

    count: int
    nuclei: int
    til_index: float | None
    """Lymphocytes as a percentage of all nuclei."""
    per_mm2: float | None
    in_epithelium_per_mm2: float | None
    outside_epithelium_per_mm2: float | None
    follicles: int
    in_follicles: int


class LesionArea(Part):
    code: str
    """A lesion code, or the class of a suspected area."""
    name: str
    source: Source
    area_mm2: float
    percent_of_tissue: float | None
    lymphocytes: Lymphocytes | None


class Biopsy(Part):
    name: str
    site: Site | None
    site_reading: str
    slides: list[str]
    fragments: int
    """More than 1 where serial sections were pooled."""
    tissue_mm2: float
    artefact_percent: float | None
    glands: int
    im_glands: int | None
    gland_area_mm2: float
    goblet_cells: int | None
    glands_by_pathologist: int
    glands_left_out: int
    """As neoplastic, or for lying in an artefact."""
    glands_in_suspected_areas: int
    doubtful_glands: int
    im_percent: float | None
    """Of gland area."""
    im_percent_by_count: float | None
    im_marked: bool
    """Whether a pathologist marked metaplasia."""
    im_score: int | None
    computed_score: int | None
    """The score before any override."""
    reason: str | None
    """Why there is no computed score."""
    entered: BiopsyFacts
    lesions: list[LesionArea]
    lymphocytes: Lymphocytes | None
    lymphocytes_reason: str | None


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
    biopsies: list[Biopsy]
    olgim: Staging
    olga: Staging
    diagnosis: Diagnosis
    prognosis: Prognosis
    slide_classes: list[SlideClass] = []
    flags: list[Flag]
