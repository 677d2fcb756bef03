"""The form of an audit's `result.json`."""

from typing import Literal

from gastropath.cases.verdicts import SlideRead, Verdict
from gastropath.diagnosis_text.keywords import Class
from gastropath.part import Part
from gastropath.storage.pages import CohortResult

Discordance = Literal[
    "possible missed cancer",
    "possible missed dysplasia",
    "model found less",
    "diagnosis uncategorised",
    "not checked",
    "agreeing",
]
"""In the worklist's order."""


class AuditCase(Part):
    case: str
    organ: str
    finding: Discordance
    reason: str | None
    """Why it was not checked, or what limits the check."""
    failed: bool
    """Whether a slide was missing or could not be analysed."""
    diagnosis: str
    signed_class: Class | None
    signed_reason: str | None
    model_class: Class | None
    model: str | None
    slides: list[SlideRead]
    rows: list[int]
    verdict: Verdict | None
    settled: bool
    """Whether the verdict was given on these classes and slides."""


class AuditResult(CohortResult):
    command: Literal["audit"] = "audit"
    source: str
    counts: dict[Discordance, int]
    cases: list[AuditCase]
