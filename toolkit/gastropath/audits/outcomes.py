"""What reviewers' verdicts make of a case, and where that puts it in the worklist."""

from collections.abc import Sequence
from typing import get_args

from gastropath.audits.audited_case import DISCORDANCES, AuditCase, AuditResult, Outcome
from gastropath.cases.verdicts import Verdict, Verdicts, basis_of
from gastropath.diagnosis_text import CLASSES
from gastropath.diagnosis_text.keywords import Class
from gastropath.storage.tables import fold

_PLACES: tuple[Outcome, ...] = get_args(Outcome)
_OPEN = _PLACES.index("diagnosis differs") + 0.5
"""Cases with no verdict come after those that call for action, and before the dismissed."""


def with_verdicts(result: AuditResult, verdicts: Verdicts) -> AuditResult:
    """With its cases in the worklist's order."""
    standing = verdicts.standing()
    cases = [_reviewed(case, standing.get((fold(case.case), case.organ))) for case in result.cases]
    return result.model_copy(update={"cases": sorted(cases, key=_urgency)})


def outcome_of(signed: Class | None, given: set[Class]) -> Outcome | None:
    """`worklist.js` has the same rule."""
    if len(given) != 1:
        return "reviewers disagree" if given else None
    (verdict,) = given
    if verdict == signed:
        return "diagnosis upheld"
    is_miss = (verdict, signed) in (("M", "N"), ("M", "D"), ("D", "N"))
    return "miss confirmed" if is_miss else "diagnosis differs"


def _reviewed(case: AuditCase, entries: list[Verdict] | None) -> AuditCase:
    if not entries and not case.verdicts:
        return case
    classed = [entry for entry in entries or () if entry.verdict]
    current = [entry for entry in classed if is_current(entry, case)]
    given = {entry.verdict for entry in current if entry.verdict}
    review = {
        "verdicts": entries or [],
        "verdict": _worst(current or classed),
        "settled": bool(current),
        "outcome": outcome_of(case.signed_class, given),
    }
    return case.model_copy(update=review)


def _worst(entries: Sequence[Verdict]) -> Verdict | None:
    return min(entries, key=lambda entry: CLASSES.index(entry.verdict), default=None)


def is_current(entry: Verdict, case: AuditCase) -> bool:
    """Whether it was given on the case's present classes and slides."""
    return entry.basis == basis_of(case.signed_class, case.model_class, case.slides)


def _urgency(case: AuditCase) -> tuple[float, ...]:
    """Of possible missed cancers, the mildest diagnoses come first, and then the largest areas."""
    place = _PLACES.index(case.outcome) if case.outcome else _OPEN
    mildness = CLASSES.index(case.signed_class) if case.signed_class else 0
    if case.finding == "possible missed cancer":
        mildness = -mildness
    return DISCORDANCES.index(case.finding), place, mildness, -case.suspected_mm2, case.rows[0]
