"""The report as text, for pasting into a laboratory system."""

from collections.abc import Iterator

from gastropath.printing import words
from gastropath.printing.specimen_words import SpecimenWords, specimen_words, worst_first
from gastropath.scoring.result import Result
from gastropath.scoring.specimens import SYDNEY
from gastropath.scoring.statement import molecular_words

_NEVER_DROPPED = ("misspelt", "conflict", "stale")


def diagnosis_text(result: Result) -> str:
    """It states a neoplasm, or the absence of one, only on the pathologist's word."""
    specimens = worst_first(specimen_words(result))
    paragraphs = [_heading(result), *map(_specimen, specimens), _case(result)]
    texts = ("\n".join(filter(None, lines)) for lines in paragraphs)
    return "\n\n".join(filter(None, texts))


def _heading(result: Result) -> Iterator[str]:
    review = result.review
    if result.case.synthetic:
        yield "SYNTHETIC CASE, NOT A PATIENT."
    if review.status != "signed":
        yield "DRAFT, NOT SIGNED OFF."
    elif review.version > 1:
        yield f"AMENDED REPORT. This amended version {review.version} replaces the earlier one."
        yield words.sentence(f"Reason: {review.reason}") if review.reason else ""
        yield from review.changes


def _specimen(worded: SpecimenWords) -> Iterator[str]:
    specimen = worded.specimen
    diagnosis = words.sentence(worded.diagnosis or "no diagnosis entered")
    yield f"{specimen.label} ({worded.material}): {diagnosis}"
    yield from worded.details
    items = {label: specimen.sydney[field] for field, label in SYDNEY.items()}
    items["Type of metaplasia"] = specimen.sydney["metaplasia_type"]
    items["Dysplasia"] = worded.dysplasia
    graded = [f"{label}: {value}." for label, value in items.items() if value]
    yield " ".join(graded)
    if blank := [label for label in SYDNEY.values() if not items[label]]:
        lowered = [label if label.startswith("H.") else label.lower() for label in blank]
        yield f"Not graded: {', '.join(lowered)}."
    yield " ".join(words.sentence(f"{name}: {text}") for name, text in worded.biomarkers.items())
    yield words.sentence(worded.codes) if worded.codes else ""


def _case(result: Result) -> Iterator[str]:
    diagnosis = result.diagnosis
    if diagnosis.carcinoma and not any(specimen.carcinoma for specimen in result.specimens):
        yield words.sentence(diagnosis.carcinoma.name)
    if diagnosis.icd10 and not any(specimen.severity for specimen in result.specimens):
        yield f"ICD-10 {diagnosis.icd10}."
    if diagnosis.carcinoma and diagnosis.carcinoma.lauren:
        yield f"Lauren type of the carcinoma: {diagnosis.carcinoma.lauren}."
    if adequacy := molecular_words(diagnosis.molecular):
        yield f"For molecular testing, the tissue is estimated to be {adequacy}."
    yield from (flag.text for flag in result.flags if flag.kind in _NEVER_DROPPED)
    if diagnosis.unresolved_suspicion:
        yield "An area that the software suspects of neoplasia has not been accepted or rejected."
    stage = words.stage_sentence("OLGIM", result.olgim)
    yield " ".join([stage, *result.olgim.why_provisional, words.stage_source(result)]).strip()
    yield words.stage_sentence("OLGA", result.olga) if result.olga.stage else ""
    yield words.metaplasia_sentence(result) or ""
    yield result.case.case_comment
    if result.review.status == "signed":
        yield words.sentence(words.review_status(result.review))
