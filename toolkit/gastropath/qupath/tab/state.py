"""How far a case has come, and how urgent it is."""

from dataclasses import dataclass

from gastropath.qupath.tab.rows import Tone
from gastropath.scoring.result import Result
from gastropath.scoring.specimens import rank


@dataclass(frozen=True)
class CaseState:
    urgency: int
    """The lowest comes first."""
    text: str
    tone: Tone
    analysed: bool = True


NOT_READ = CaseState(7, "…", "quiet")
NOT_ANALYSED = CaseState(7, "Not analysed", "quiet", analysed=False)
NEEDS_ATTENTION = CaseState(4, "Needs attention", "warning")
SIGNED_URGENCY = 8


def state_of(result: Result, analysed: bool) -> CaseState:
    """`analysed` tells whether the models have been over all its slides."""
    review = result.review
    if review.status == "signed":
        return CaseState(SIGNED_URGENCY, "Amended" if review.version > 1 else "Signed", "good")
    kinds = {flag.kind for flag in result.flags}
    worst = max((rank(specimen.severity) for specimen in result.specimens), default=-1)
    if result.diagnosis.carcinoma or worst >= rank("high"):
        return CaseState(1, "Neoplasm, not signed", "alarm", analysed)
    if "suspected" in kinds and result.diagnosis.suggested_icd10 == "C16.9":
        return CaseState(0, "Carcinoma suspected", "alarm", analysed)
    if "suspected" in kinds:
        return CaseState(2, "Dysplasia suspected", "alarm", analysed)
    if review.status == "changed since sign-off":
        return CaseState(3, "Changed since signing", "warning", analysed)
    if "isolated" in kinds:
        return CaseState(5, "Spots to check", "warning", analysed)
    return CaseState(6, "To sign", "plain") if analysed else NOT_ANALYSED
