"""A signed diagnosis against the model's class."""

from collections.abc import Callable
from pathlib import Path

from gastropath.audits.audited_case import AuditCase, Discordance
from gastropath.audits.model_classes import CaseCheck
from gastropath.cases.listed_case import ListedCase
from gastropath.cases.screening import ModelClass
from gastropath.cases.verdicts import SlideRead
from gastropath.diagnosis_text import CLASSES, Classified
from gastropath.diagnosis_text.keywords import Class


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
    locate: Callable[[Path], str],
) -> AuditCase:
    """Without verdicts. `locate` gives a folder's path from the audit's."""
    stated = map(classify, listed_case.diagnoses)
    signed = min(stated, key=lambda found: CLASSES.index(found.label), default=None)
    signed_class = signed.label if signed else None
    reading = check.reading
    folder = check.store.folder if check.store else None
    return AuditCase(
        case=listed_case.case,
        organ=listed_case.organ,
        finding=finding_of(signed_class, reading),
        reason=_limits(reading) if reading else check.reason,
        seen=reading.seen if reading else [],
        suspected_mm2=reading.suspected_mm2 if reading else 0,
        failed=check.failed,
        diagnosis="\n".join(listed_case.diagnoses),
        signed_class=signed_class,
        signed_reason=signed.reason if signed else None,
        model_class=reading.label if reading else None,
        model=reading.model if reading else None,
        slides=[SlideRead(path=slide.path, mpp=slide.mpp) for slide in check.slides if slide.path],
        folder=folder and f"{locate(folder.parent)}/{folder.name}",
        from_batch=check.from_batch,
        rows=list(listed_case.rows),
    )


def _limits(reading: ModelClass) -> str | None:
    if reading.gap:
        return f"Not all tissue could be searched ({reading.gap})."
    if reading.isolated and reading.label == "N" and not reading.seen:
        return "There are suspicious spots too small to count."
    return None
