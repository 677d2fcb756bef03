"""A case sheet: a row for each slide."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gastropath.cases.listed_case import ListedCase, ListedSlide
from gastropath.cases.organs import STOMACH, organ_of, organ_of_site
from gastropath.cases.stains import other_stain_in
from gastropath.errors import GastropathError
from gastropath.objects.sites import marks_in, read_site
from gastropath.pixel_size import COARSEST_MPP, FINEST_MPP
from gastropath.sections.facts import CaseFacts
from gastropath.storage.pages import CASE
from gastropath.storage.tables import Column, Sheet, fold

T = TypeVar("T")

SLIDE = ("slide", "slide file", "slide path", "file", "filename", "path", "image")
_SITE = ("site", "biopsy site")
_ORGAN = ("organ", "specimen", "tissue")
_AGE = ("age", "age (years)", "age in years", "patient age")


def cases_in_sheet(
    sheet: Sheet,
    folder: Path,
    mpp: float | None,
    *,
    with_ages: bool = False,
    unstated: str = "",
    diagnoses: Sequence[Column] = (),
) -> list[ListedCase]:
    """Paths count from `folder`. `unstated` is the organ of a case that leaves it empty."""
    cases = [case for (case,) in sheet.keys(CASE, unique=False)]
    organs = _organs(sheet, cases, unstated if sheet.has(_ORGAN) else STOMACH)
    slides = _slides(sheet, str(folder.absolute()), mpp) if sheet.has(SLIDE) else []
    _refuse_repeats(sheet, slides, list(zip(cases, organs, strict=True)))
    ages = _ages(sheet, cases) if with_ages and sheet.has(_AGE) else {}
    names, texts = sheet.texts(CASE), [_optional(sheet, column, str) for column in diagnoses]
    groups: dict[tuple[str, str], list[int]] = {}
    for index, key in enumerate(zip(cases, organs, strict=True)):
        groups.setdefault(key, []).append(index)
    listed_cases = []
    for (case, organ), indices in groups.items():
        number = " ".join(names[indices[0]].split())
        listed = ListedCase.of_slides(number, organ, [slides[n] for n in indices if slides])
        rows = [sheet.rows[n] for n in indices]
        stated = dict.fromkeys(text for n in indices for one in texts if (text := one[n]))
        listed_cases.append(replace(listed, rows=rows, age=ages.get(case), diagnoses=list(stated)))
    return listed_cases


def _optional(sheet: Sheet, column: Column, parse: Callable[[str], T]) -> Sequence[T | None]:
    return sheet.values(column, parse, "text") if sheet.has(column) else [None] * len(sheet.rows)


def _organs(sheet: Sheet, cases: list[str], unstated: str) -> list[str]:
    """An empty cell takes the organ that the site names, or else that of the case's row above."""
    above: dict[str, str] = {}
    organs = []
    stated, sited = _optional(sheet, _ORGAN, organ_of), _optional(sheet, _SITE, organ_of_site)
    for case, organ, of_site in zip(cases, stated, sited, strict=True):
        if organ:
            above[case] = organ
        organs.append(organ or of_site or above.get(case, unstated))
    return organs


def _slides(sheet: Sheet, folder: str, mpp: float | None) -> list[ListedSlide]:
    def located(text: str) -> str:
        """As text, since making a Path of each row takes longer than all the rest."""
        return os.path.join(folder, text.strip('"').replace("\\", "/"))  # noqa: PTH118

    sizes = sheet.numbers("mpp", FINEST_MPP, COARSEST_MPP) if sheet.has("mpp") else None
    columns = (
        _optional(sheet, SLIDE, located),
        _sites(sheet),
        _optional(sheet, ("annotations", "annotation"), located),
        sheet.rows,
        _stains(sheet),
    )
    return [
        ListedSlide(path or "", (sizes[n] if sizes else None) or mpp, site, drawn, row, stain)
        for n, (path, site, drawn, row, stain) in enumerate(zip(*columns, strict=True))
    ]


def _stains(sheet: Sheet) -> list[str | None]:
    """None for H&E, and for an unknown word: no slide is left unsearched on a guess."""
    return list(_optional(sheet, ("stain", "staining"), other_stain_in))


def _sites(sheet: Sheet) -> list[str | None]:
    """Each row's site, after any specimen heading that says more than the stomach."""
    columns = [_optional(sheet, name, str) for name in _ORGAN if sheet.has(name)]
    sites: list[str | None] = []
    for site, *headings in zip(_optional(sheet, _SITE, str), *columns, strict=True):
        telling = [text for text in headings if text and _says_more(text, site or "")]
        sites.append(", ".join(filter(None, [*telling, site])) or None)
    return sites


def _says_more(heading: str, site: str) -> bool:
    own = read_site(site)
    agrees = own.basis == "word" and own.site == read_site(heading).site
    named = read_site(heading).basis != "unstated" and not agrees
    return named or bool(set(marks_in(heading)) - set(marks_in(site)))


def same_file_key(path: str) -> str:
    return os.path.normcase(os.path.normpath(path))


def _refuse_repeats(sheet: Sheet, slides: list[ListedSlide], keys: list[tuple[str, str]]) -> None:
    if slides:
        files = [same_file_key(slide.path) if slide.path else slide.row for slide in slides]
        sheet.refuse_repeats(SLIDE, files, "slide")
    else:
        specimens = list(zip(keys, _optional(sheet, _SITE, fold), strict=True))
        sheet.refuse_repeats(CASE, specimens, "case, organ and site")


def _ages(sheet: Sheet, cases: list[str]) -> dict[str, int | None]:
    stated = [(n, age) for n, age in enumerate(sheet.numbers(_AGE)) if age is not None]
    if impossible := [n for n, age in stated if not _is_age(age)]:
        wanted = CaseFacts.model_fields["age"].description
        sheet.refuse(_AGE, impossible, f"Enter {wanted}, or leave the cell empty.")
    ages: dict[str, int | None] = {cases[n]: int(age) for n, age in stated}
    if torn := {cases[n] for n, age in stated if ages[cases[n]] != age}:
        rows = [n for n, _ in stated if cases[n] in torn]
        sheet.refuse(_AGE, rows, "These belong to one case. Correct the age, or the case number.")
    return ages


def _is_age(age: float) -> bool:
    try:
        return CaseFacts.checked(age=age).age is not None
    except GastropathError:
        return False
