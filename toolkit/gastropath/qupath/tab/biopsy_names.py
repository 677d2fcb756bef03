"""Renaming, joining and parting biopsies. One name joins sections, and different ones part them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count

from gastropath.cases.entries import with_outlines_changed
from gastropath.errors import GastropathError
from gastropath.objects.sites import marks_in
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import CaseTissue, tissue_of
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.section import Section


def renamed(case: Case, outline_id: str, name: str) -> Case:
    """With `name` on all sections of the biopsy that has this outline."""
    tissue = tissue_of(case)
    return _named(case, tissue, dict.fromkeys(_biopsy(tissue, outline_id).outlined, name.strip()))


def joined(case: Case, outline_id: str, other_id: str) -> Case:
    """With the biopsies of the two outlines as one."""
    tissue = tissue_of(case)
    biopsy, other = _biopsy(tissue, outline_id), _biopsy(tissue, other_id)
    name = other.name if _is_told_apart(other) else next(_new_names(tissue, other))
    return _named(case, tissue, dict.fromkeys([*biopsy.outlined, *other.outlined], name))


def parted(case: Case, outline_id: str) -> Case:
    """With each section of that outline's biopsy as a biopsy of its own."""
    tissue = tissue_of(case)
    biopsy = _biopsy(tissue, outline_id)
    names = dict(zip(biopsy.outlined, _new_names(tissue, biopsy), strict=False))
    return _named(case, tissue, names)


def _biopsy(tissue: CaseTissue, outline_id: str) -> Biopsy:
    for biopsy in tissue.biopsies:
        if any(section.annotation.id == outline_id for section in biopsy.outlined):
            return biopsy
    raise GastropathError("That biopsy's outline has been deleted.")


def _is_told_apart(biopsy: Biopsy) -> bool:
    """Whether its name says which piece it is, as "A1" does and "Fragment 1" does not."""
    return bool(marks_in(biopsy.name)) and not biopsy.name.casefold().startswith("fragment")


def _new_names(tissue: CaseTissue, biopsy: Biopsy) -> Iterator[str]:
    """They keep its site, and have a number that no outline of the case has."""
    reading = biopsy.site_reading
    stem = (reading.site or "biopsy").capitalize()
    if not reading.site and reading.basis != "unstated":
        stem = biopsy.name.replace("Fragment", "Biopsy").rstrip(" 0123456789")
    taken = {mark for section in tissue.sections for mark in marks_in(section.label)}
    return (f"{stem} {number}" for number in count(1) if str(number) not in taken)


def _named(case: Case, tissue: CaseTissue, names: Mapping[Section, str]) -> Case:
    for section, name in names.items():
        case = with_outlines_changed(case, tissue, [section], partial(replace, name=name))
    return case
