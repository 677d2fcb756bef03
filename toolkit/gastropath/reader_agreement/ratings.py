"""What each reader and the model said, from their sheets."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, get_args

from gastropath.diagnosis_text import CLASSES, Keywords, classify
from gastropath.errors import GastropathError
from gastropath.objects.sites import read_site
from gastropath.rules import icd10, olgim
from gastropath.storage.pages import CASE
from gastropath.storage.tables import Column, LeftOut, Sheet, fold, listed, read_sheet

Key = tuple[str, ...]
"""A case, or a case and one of its biopsies."""
Said = dict[Key, Any]

MODEL = "model"
STAGES: tuple[str, ...] = get_args(olgim.Stage)
_READER = ("reader", "rater", "observer")
_COLUMNS: dict[str, Column] = {
    "im_percent": "im percent",
    "im_percent_by_count": "im percent by count",
    "im_score": ("im score", "score"),
    "glands": "glands",
    "lymphocytes": "lymphocytes",
    "til_index": ("til index", "til index %"),
    "grade": ("lesion grade", "grade"),
    "stage": ("stage", "olgim", "olgim stage"),
    "icd10": "icd10",
    "class": ("class", "diagnosis"),
}
_MODEL_COLUMNS = _COLUMNS | {"icd10": "suggested icd10", "class": "suggested class"}
_WORST: dict[str, Callable[[Any], int]] = {
    "icd10": icd10.severity,
    "class": lambda label: -CLASSES.index(label),
}


@dataclass
class Ratings:
    by_figure: dict[str, dict[str, Said]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    """By figure, then by rater."""
    sources: list[tuple[Sheet, list[str], list[Key]]] = field(default_factory=list)
    """Each sheet, with the rater and the key of each of its rows."""
    sites: dict[tuple[str, Key], str] = field(default_factory=dict)
    raters: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def of(self, figure: str) -> dict[str, Said]:
        said = self.by_figure[figure]
        return {rater: said[rater] for rater in self.raters if said.get(rater)}


def read_ratings(sheets: Sequence[Path], model: Sequence[Path], keywords: Keywords) -> Ratings:
    """A sheet without a column of readers is one reader's, and gives them its name."""
    if len({path.resolve() for path in (*sheets, *model)}) < len(sheets) + len(model):
        raise GastropathError("One sheet is given twice. Give each once.")
    ratings = Ratings()
    stems = [fold(path.stem) for path in sheets]
    for path in sheets:
        alone = stems.count(fold(path.stem)) == 1 and fold(path.stem) != MODEL
        name = path.stem if alone else f"{path.resolve().parent.name}/{path.name}"
        _add(ratings, read_sheet(path, [CASE]), name, keywords)
    for path in model:
        _add(ratings, _models_own(read_sheet(path, [CASE])), MODEL, keywords)
    _derive(ratings)
    return ratings


def _models_own(sheet: Sheet) -> Sheet:
    """Without the rows that a pathologist corrected, which would flatter the model."""
    if not sheet.has("review"):
        return sheet
    own = [fold(text) in ("", "not reviewed") for text in sheet.texts("review")]
    if not any(own):
        raise GastropathError(
            f"Every row of {sheet.name} was reviewed, so none has the model's own figures. Give "
            "the table of a batch from outlines alone, or give this one as a reader's sheet."
        )
    return sheet.among(own, "reviewed by a pathologist, so not the model's own figures")


def _add(ratings: Ratings, sheet: Sheet, name: str, keywords: Keywords) -> None:
    known = _MODEL_COLUMNS if name == MODEL else _COLUMNS
    if not (columns := {figure: c for figure, c in known.items() if sheet.has(c)}):
        raise GastropathError(
            f"{sheet.name} has nothing to compare. Head a column with one of: "
            f"{listed((c if isinstance(c, str) else c[0] for c in known.values()), 12)}."
        )
    unit: list[Column] = [CASE, *[c for c in ("biopsy", "site") if sheet.has(c)][:1]]
    raters, keys = _raters(ratings, sheet, name, unit)
    ratings.left_out += sheet.passed_over
    ratings.sources.append((sheet, raters, keys))
    ratings.raters = list(dict.fromkeys([*ratings.raters, *raters]))
    if sheet.has("site"):
        ratings.sites.update(zip(zip(raters, keys, strict=True), sheet.texts("site"), strict=True))
    for figure, column in columns.items():
        values = _values(sheet, figure, column, keywords)
        if name != MODEL and figure in ("im_percent", "til_index"):
            _refuse_fractions(sheet, column, values)
        if conflicts := list(_store(ratings.by_figure[figure], figure, raters, keys, values)):
            sheet.refuse(column, conflicts, "That reader gave it another value before. Keep one.")


def _raters(
    ratings: Ratings, sheet: Sheet, name: str, unit: list[Column]
) -> tuple[list[str], list[Key]]:
    if name == MODEL or not sheet.has(_READER):
        return [name] * len(sheet.rows), sheet.keys(*unit)
    keys = sheet.keys(_READER, *unit)
    spelt = {fold(r): r for r in ratings.raters} | {MODEL: MODEL}
    named = zip(keys, sheet.texts(_READER), strict=True)
    return [spelt.setdefault(key[0], text) for key, text in named], [key[1:] for key in keys]


def _store(
    said: dict[str, Said], figure: str, raters: list[str], keys: list[Key], values: Sequence[Any]
) -> Iterator[int]:
    """Yields the rows that conflict. A case takes the worst diagnosis of its biopsies."""
    of_case = figure == "stage" or figure in _WORST
    for index, (rater, key, value) in enumerate(zip(raters, keys, values, strict=True)):
        if value is None:
            continue
        unit = key[:1] if of_case else key
        if (earlier := said[rater].setdefault(unit, value)) != value:
            if figure in _WORST and len(key) > 1:
                said[rater][unit] = max(earlier, value, key=_WORST[figure])
            else:
                yield index


def _values(sheet: Sheet, figure: str, column: Column, keywords: Keywords) -> Sequence[Any]:
    def label(text: str) -> str:
        return text.upper() if text.upper() in CLASSES else classify(text, keywords).label

    match figure:
        case "im_score":
            return sheet.values(column, lambda text: _whole(text, 3), "0, 1, 2 or 3")
        case "stage":
            return sheet.values(column, _stage, "0, I, II, III or IV")
        case "icd10":
            return sheet.values(column, _code, "C16.x, D00.2, D13.1 or a K code")
        case "class":
            return sheet.values(column, label, "text")
        case "grade":
            return sheet.labels(column)
        case "glands" | "lymphocytes":
            return sheet.numbers(column, 0)
    return sheet.numbers(column, 0, 100)


def _refuse_fractions(sheet: Sheet, column: Column, values: Sequence[float | None]) -> None:
    fractions = [index for index, value in enumerate(values) if value and value < 1]
    if fractions and max(filter(None, values)) <= 1 and "%" not in "".join(sheet.texts(column)):
        remedy = "No value is over 1, so these may be fractions. Write percentages with a % sign."
        sheet.refuse(column, fractions, remedy)


def _whole(text: str, most: int) -> int:
    return [str(n) for n in range(most + 1)].index(re.sub(r"[.,]0*$", "", text))


def _stage(text: str) -> str:
    bare = re.sub(r"olgim|stage|\s|\.$", "", fold(text)).upper()
    return bare if bare in STAGES else STAGES[_whole(bare, 4)]


def _code(text: str) -> icd10.Code:
    """Any site of gastric cancer counts as C16.9, and any disease that is no neoplasm as K29.7."""
    bare = text.upper().replace(".", "")
    if re.fullmatch(r"C16\d?|K\d{2,4}", bare):
        return "C16.9" if bare[0] == "C" else "K29.7"
    return {code.replace(".", ""): code for code in icd10.BY_SEVERITY}[bare]


def _derive(ratings: Ratings) -> None:
    """The scales that follow from what was given, by the rules of the reports."""
    figures = ratings.by_figure

    def derive(source: str, target: str, rule: Callable[[Any], Any]) -> None:
        for rater, said in ratings.of(source).items():
            if rater != MODEL or not figures[target][rater]:
                ruled = {key: rule(value) for key, value in said.items()}
                known = {key: value for key, value in ruled.items() if value is not None}
                figures[target][rater] = known | figures[target][rater]

    derive("im_percent", "im_bin", lambda p: math.ceil(p / 10) * (p >= olgim.TRACE_PERCENT))
    derive("im_percent", "im_score", olgim.biopsy_score)
    derive("icd10", "class", icd10.slide_class)
    derive("icd10", "cancer", lambda code: code == "C16.9")
    derive("class", "malignant", {"M": True, "D": False, "N": False}.get)
    for rater, scores in ratings.of("im_score").items():
        if rater != MODEL and not figures["stage"][rater]:
            figures["stage"][rater] = _stages(ratings, rater, scores)


def _stages(ratings: Ratings, rater: str, scores: Said) -> Said:
    site_of = cache(lambda name, site: read_site(name, specimen=site).site)
    cases: dict[Key, tuple[list[olgim.Graded], list[olgim.Graded]]] = defaultdict(lambda: ([], []))
    for key, score in scores.items():
        if len(key) > 1 and (site := site_of(key[1], ratings.sites.get((rater, key), ""))):
            cases[key[:1]][site == "corpus"].append(olgim.Graded(score))
    stages = {case: olgim.stage(*map(olgim.compartment_score, two)) for case, two in cases.items()}
    return {case: stage for case, stage in stages.items() if stage}


def unmatched(ratings: Ratings) -> list[LeftOut]:
    """The rows that take part in no comparison."""
    compared: dict[str, set[Key]] = defaultdict(set)
    for figure in _COLUMNS.keys() - {"grade"}:
        said = ratings.of(figure)
        times = Counter(chain.from_iterable(said.values()))
        for rater, own in said.items():
            compared[rater].update(key for key in own if times[key] > 1)
    left_out = []
    for sheet, raters, keys in ratings.sources:
        of_case = not any(sheet.has(_COLUMNS[f]) for f in ("im_percent", "im_score", "glands"))
        rows = [
            row
            for row, rater, key in zip(sheet.rows, raters, keys, strict=True)
            if key not in compared[rater] and not (of_case and key[:1] in compared[rater])
        ]
        if rows:
            reason = "no kappa or correlation: no value, or none from another rater for that name"
            left_out.append(LeftOut(sheet=sheet.name, rows=rows, reason=reason))
    return left_out
