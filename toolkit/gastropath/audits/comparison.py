"""A signed diagnosis against the model's class."""

from collections.abc import Callable
from typing import get_args

from gastropath.audits.audited_case import AuditCase, Discordance
from gastropath.audits.model_classes import CaseCheck
from gastropath.cases.case_sheet import same_file_key
from gastropath.cases.listed_case import ListedCase
from gastropath.cases.screening import ModelClass
from gastropath.cases.verdicts import SlideRead, Verdict
from gastropath.diagnosis_text import CLASSES, Classified
from gastropath.diagnosis_text.keywords import Class

DISCORDANCES: tuple[Discordance, ...] = get_args(Discordance)


def finding_of(signed: Class | None, reading: ModelClass | None) -> Discordance:
    """A search with gaps can show that something was missed, and nothing else."""
    if signed is None or reading is None or reading.label is None:
        return "not checked"
    if reading.label == "M" and signed != "M":
        return "possible missed cancer"
    if reading.label == "D" and signed == "N":
        return "possible missed dysplasia"
    if reading.gap:
        return "not checked"
    if signed == "U":
        return "diagnosis uncategorised"
    return "agreeing" if signed == reading.label else "model found less"


def compare(
    listed_case: ListedCase,
    check: CaseCheck,
    classify: Callable[[str], Classified],
    verdict: Verdict | None,
) -> AuditCase:
    stated = map(classify, listed_case.diagnoses)
    signed = min(stated, key=lambda found: CLASSES.index(found.label), default=None)
    signed_class, reading = signed.label if signed else None, check.reading
    model_class = reading.label if reading else None
    slides = [SlideRead(path=slide.path, mpp=slide.mpp) for slide in check.slides if slide.path]
    return AuditCase(
        case=listed_case.case,
        organ=listed_case.organ,
        finding=finding_of(signed_class, reading),
        reason=_limits(reading) if reading else check.reason,
        failed=check.failed,
        diagnosis="\n".join(listed_case.diagnoses),
        signed_class=signed_class,
        signed_reason=signed.reason if signed else None,
        model_class=model_class,
        model=reading.model if reading else None,
        slides=slides,
        rows=list(listed_case.rows),
        verdict=verdict,
        settled=verdict is not None
        and (verdict.signed_class, verdict.model_class) == (signed_class, model_class)
        and _files(verdict.slides) == _files(slides),
    )


def _files(slides: list[SlideRead]) -> set[str]:
    return {same_file_key(slide.path) for slide in slides}


def _limits(reading: ModelClass) -> str | None:
    if reading.gap:
        return f"Not all tissue could be searched ({reading.gap})."
    return "There are suspicious spots too small to count." if reading.isolated else None


def urgency(case: AuditCase) -> tuple[int, bool, int]:
    """Within a finding, open cases come first, and of those the mildest diagnoses."""
    mildness = CLASSES.index(case.signed_class) if case.signed_class else 0
    missed = case.finding == "possible missed cancer"
    return DISCORDANCES.index(case.finding), case.settled, -mildness if missed else mildness
