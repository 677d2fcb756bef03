"""The result in words, for the report and for pasting into a laboratory system."""

from collections.abc import Iterator

from gastropath.rules.shares import share
from gastropath.scoring.result import BiopsyResult, Result, Review, Staging
from gastropath.scoring.stages import stage_words

GRADES = ("absent", "mild", "moderate", "marked")
CODE_NAMES = {
    "C16.9": "malignant neoplasm of stomach",
    "D00.2": "high-grade dysplasia",
    "D13.1": "low-grade dysplasia",
    "K29.7": "gastritis, unspecified",
}


def grade(value: int | None) -> str:
    return "not assessed" if value is None else GRADES[value]


def review_status(review: Review) -> str:
    amended = f"Amended report, version {review.version}. " if review.version > 1 else ""
    if review.time:
        return f"{amended}Reviewed and signed by {review.reviewer}, {review.time:%Y-%m-%d %H:%M}"
    unsigned = {
        "not reviewed": "Not reviewed by a pathologist",
        "in review": "Partly reviewed, not signed off",
        "changed since sign-off": "Changed since sign-off, not signed",
    }
    return amended + unsigned[review.status]


def stage_sentence(system: str, staging: Staging) -> str:
    if staging.stage is None:
        return f"No {system} stage ({staging.reason}); possible: {stage_words(staging)}."
    provisional = ", provisional" if staging.provisional else ""
    scores = f"antrum {staging.antrum}, corpus {staging.corpus}"
    return f"{system} stage {staging.stage} ({scores}){provisional}."


def _biopsy_line(biopsy: BiopsyResult, share_by: str) -> str:
    entered = biopsy.entered
    scored = biopsy.im_percent if share_by == "area" else biopsy.im_percent_by_count
    metaplasia = f"intestinal metaplasia {grade(biopsy.im_score)}"
    if entered.score_override is not None:
        metaplasia += (
            f" (score {biopsy.im_score}, set by the pathologist: {entered.override_reason})"
        )
    elif biopsy.im_score:
        metaplasia += f" ({share(scored)} by gland {share_by}, score {biopsy.im_score})"
    elif biopsy.im_marked:
        metaplasia = "intestinal metaplasia present, not scored"
    elif scored:
        metaplasia = "intestinal metaplasia under 1% (score 0)"
    items = [a.name for a in biopsy.lesions if a.source == "pathologist" and a.code != "IM"]
    items += [metaplasia + (f", {entered.metaplasia_type} type" if entered.metaplasia_type else "")]
    items += [
        f"atrophy {grade(entered.atrophy)}",
        f"activity {grade(entered.activity)}",
        f"H. pylori {grade(entered.h_pylori)}",
    ]
    return f"{biopsy.name} ({biopsy.site or 'site unknown'}): {'; '.join(items)}. {entered.comment}"


def _diagnosis_lines(result: Result) -> Iterator[str]:
    diagnosis = result.diagnosis
    if carcinoma := diagnosis.carcinoma:
        details = [
            carcinoma.who_grade and f"{carcinoma.who_grade} grade",
            carcinoma.lauren and f"Lauren {carcinoma.lauren}",
            carcinoma.icd_o and f"ICD-O {carcinoma.icd_o}",
        ]
        yield "; ".join(filter(None, [carcinoma.name, *details])) + "."
    if diagnosis.indefinite_for_dysplasia:
        yield "Indefinite for dysplasia."
    if diagnosis.icd10:
        yield f"ICD-10 {diagnosis.icd10} ({CODE_NAMES[diagnosis.icd10]})."
    yield from (
        flag.text for flag in result.flags if flag.kind in ("misspelt", "conflict", "stale")
    )
    if diagnosis.unresolved_suspicion:
        yield "An area that the software suspects of neoplasia has not been accepted or rejected."


def diagnosis_text(result: Result) -> str:
    """It states a neoplasm only on the pathologist's word, and never the absence of one."""
    lines = [
        "SYNTHETIC CASE, NOT A PATIENT." if result.case.synthetic else "",
        "" if result.review.status == "signed" else "DRAFT, NOT SIGNED OFF.",
        *(_biopsy_line(biopsy, result.case.share_by) for biopsy in result.biopsies),
        *_diagnosis_lines(result),
        " ".join([stage_sentence("OLGIM", result.olgim), *result.olgim.why_provisional]),
        stage_sentence("OLGA", result.olga) if result.olga.stage else "",
        result.case.case_comment,
    ]
    return "\n".join(line.strip() for line in lines if line)


def summary(result: Result) -> list[str]:
    return []
