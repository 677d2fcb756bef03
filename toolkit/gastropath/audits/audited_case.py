"""The form of an audit's `result.json`."""

from typing import Literal, get_args

from pydantic import Field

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
DISCORDANCES: tuple[Discordance, ...] = get_args(Discordance)
Outcome = Literal["miss confirmed", "reviewers disagree", "diagnosis differs", "diagnosis upheld"]


class AuditCase(Part):
    case: str
    organ: str
    finding: Discordance
    reason: str | None
    """Why it was not checked, or what limits the check."""
    seen: list[str] = Field(default_factory=list)
    """What the model saw, and where."""
    suspected_mm2: float = 0
    failed: bool
    """Whether a slide was missing or could not be analysed."""
    diagnosis: str
    signed_class: Class | None
    signed_reason: str | None
    model_class: Class | None
    model: str | None
    slides: list[SlideRead]
    folder: str | None = None
    """Of the model's objects, from the audit's folder."""
    from_batch: bool = False
    rows: list[int]
    verdicts: list[Verdict] = Field(default_factory=list)
    """Each reviewer's last verdict or comment."""
    verdict: Verdict | None = None
    """The worst of them."""
    settled: bool = False
    """Whether that was given on these classes and slides."""
    outcome: Outcome | None = None


class VerdictFile(Part):
    name: str
    entries: int | None
    """Null for a file that holds no verdicts."""


class AuditResult(CohortResult):
    command: Literal["audit"] = "audit"
    source: str
    batch: str | None = None
    """Its folder, from the audit's."""
    verdict_files: list[VerdictFile] = Field(default_factory=list)
    counts: dict[Discordance, int]
    cases: list[AuditCase]
