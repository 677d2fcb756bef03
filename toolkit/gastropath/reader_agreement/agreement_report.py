"""Readers compared, from the sheets to the folder."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from gastropath.diagnosis_text import CLASSES, read_keywords
from gastropath.errors import GastropathError
from gastropath.reader_agreement import plots
from gastropath.reader_agreement.figures import accuracies, comparison, correlation, grouped, paired
from gastropath.reader_agreement.kappas import compare
from gastropath.reader_agreement.ratings import (
    MODEL,
    STAGES,
    Ratings,
    Said,
    read_ratings,
    unmatched,
)
from gastropath.reader_agreement.statistics import (
    Accuracy,
    AgreementResult,
    Comparison,
    Correlation,
    ScaleAgreement,
)
from gastropath.rules.icd10 import BY_SEVERITY
from gastropath.storage.pages import publish_result, render_page
from gastropath.storage.tables import fold, listed


def _named(values: Sequence[object]) -> dict[object, str]:
    return {value: str(value) for value in values}


_SCALES: dict[str, tuple[str, Mapping[Any, str], bool]] = {
    "im_bin": ("IM share in 10% bins", {n: f"≤{10 * n}" if n else "0" for n in range(11)}, True),
    "im_score": ("IM score", _named(range(4)), True),
    "stage": ("OLGIM stage", _named(STAGES), True),
    "icd10": ("ICD-10 code", _named(BY_SEVERITY), True),
    "class": ("Diagnosis class", _named(CLASSES[::-1]), False),
    "cancer": ("Cancer", {False: "no", True: "yes"}, False),
    "malignant": ("Malignant against benign", {False: "benign", True: "malignant"}, False),
}
_FIGURES = {
    "im_percent": "IM share, %",
    "im_percent_by_count": "IM share by count, %",
    "glands": "Glands",
    "lymphocytes": "Lymphocytes",
    "til_index": "TIL index, %",
}
_MOST_GROUPS = 20


def report_agreement(
    sheets: list[Path],
    out: Path,
    model: list[Path],
    reference: str | None,
    keywords: Path | str | None,
) -> AgreementResult:
    ratings = read_ratings(sheets, model, read_keywords(keywords))
    reference = _reference(ratings.raters, reference)
    correlations = list(_correlations(ratings, reference))
    stages = ratings.of("stage").get(reference, {})
    im, im_plot = _across(ratings, reference, "im_percent", stages, STAGES)
    til, til_plot = _across(ratings, reference, "til_index", *_grades(ratings, reference))
    accuracy: list[Accuracy] = []
    for finding in ("cancer", "malignant"):
        accuracy += accuracies(finding, ratings.of(finding), reference)
    result = AgreementResult(
        raters=ratings.raters,
        reference=reference,
        scales=dict(_scales(ratings)),
        accuracy=accuracy,
        correlations=[found for found, _ in correlations],
        im_by_stage=im,
        til_by_grade=til,
        left_out=ratings.left_out + unmatched(ratings),
    )
    if not (result.scales or correlations or im.groups or til.groups):
        raise GastropathError(
            "No two raters gave the same figure for the same case or biopsy. Give two readers, or "
            "one and --model, and check that their names for cases match, leading zeros included."
        )
    scatters = [picture for _, picture in correlations if picture]
    page = render_page(
        "agreement.html", result, plots={"im": im_plot, "til": til_plot, "scatters": scatters}
    )
    publish_result(out, result, {"report.html": page}, [*sheets, *model])
    return result


def _reference(raters: list[str], wanted: str | None) -> str:
    for rater in raters:
        if wanted is None or fold(rater) == fold(wanted):
            return rater
    raise GastropathError(
        f"No reader is called “{wanted}”. Use one of: {listed(raters)}."
        if raters
        else "Give at least one reader's sheet."
    )


def _scales(ratings: Ratings) -> Iterator[tuple[str, ScaleAgreement]]:
    for name, scale in _SCALES.items():
        said = ratings.of(name)
        if len(said) > 1 and (found := compare(*scale, said)).pairs:
            yield name, found


def _correlations(ratings: Ratings, reference: str) -> Iterator[tuple[Correlation, str | None]]:
    """Pairs with the reference are plotted."""
    by_count = f"{MODEL}, by count"
    for figure, title in _FIGURES.items():
        said = ratings.of(figure)
        if figure == "im_percent":
            said[by_count] = ratings.of("im_percent_by_count").get(MODEL, {})
        for two in combinations(said, 2):
            values = paired(said[two[0]], said[two[1]])
            if values.size and two != (MODEL, by_count):
                found = correlation(title, *two, values)
                yield found, plots.scatter(found, values) if reference in two else None


def _grades(ratings: Ratings, reference: str) -> tuple[Said, Sequence[str]]:
    """The reference's own lesion grades, or else their diagnoses."""
    for figure, order in (("grade", ()), ("icd10", BY_SEVERITY), ("class", CLASSES[::-1])):
        if said := ratings.of(figure).get(reference):
            return said, order
    return {}, ()


def _across(
    ratings: Ratings, reference: str, figure: str, labels: Said, order: Sequence[str]
) -> tuple[Comparison, str | None]:
    said = ratings.of(figure)
    rater = MODEL if MODEL in said else reference
    own = said.get(rater, {})
    of_biopsies = {key: value for key, value in own.items() if len(key) > 1}
    if not (groups := grouped(of_biopsies or own, labels, order)):
        return Comparison(reason=f"no case has both that figure and a group by {reference}"), None
    picture = plots.boxes(groups, _FIGURES[figure]) if len(groups) <= _MOST_GROUPS else None
    return comparison(rater, groups), picture
