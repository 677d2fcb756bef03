"""What a typed diagnosis stands for: entries of the laboratory's list, or own words."""

from itertools import takewhile

from gastropath.lab_settings import Settings
from gastropath.scoring.specimens import rank
from gastropath.sections.facts import Severity
from gastropath.sections.specimen import Specimen

_SEVERITY_OF_CLASS: dict[str, Severity] = {"M": "malignant", "N": "benign", "D": "unclassed"}


def diagnosis_values(text: str, specimen: Specimen, settings: Settings) -> dict[str, object]:
    """The fields of `SpecimenFacts` that follow from `text`. Semicolons part several diagnoses.

    Own words are printed as typed, and get no code. Nor does another organ than the stomach.
    """
    parts = [part.strip() for part in text.split(";") if part.strip()]
    leading = list(filter(None, takewhile(bool, map(settings.listed, parts))))
    worst = max(leading, key=lambda entry: (rank(entry.severity), bool(entry.icd10)), default=None)
    if worst and len(leading) == len(parts):
        return {
            "diagnosis": "; ".join(entry.name for entry in leading),
            "icd10": worst.icd10 if specimen.may_be_stomach else "",
            "severity": worst.severity,
            "means": worst.means if len(leading) == 1 else None,
        }
    own_words = "; ".join(parts[len(leading) :])
    of_own_words = _severity_of_words(own_words) if own_words else None
    severity = max(worst.severity if worst else None, of_own_words, key=rank)
    if parts and severity is None:
        severity = "unclassed"
    return {"diagnosis": text if parts else "", "icd10": "", "severity": severity, "means": None}


def _severity_of_words(text: str) -> Severity | None:
    """It orders the specimens and guards the sign-off, and is never printed."""
    from gastropath.diagnosis_text import classify  # its keywords take a moment to load

    return _SEVERITY_OF_CLASS.get(classify(text).label)
