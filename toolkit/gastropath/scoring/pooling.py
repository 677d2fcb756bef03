"""Sorting sections into biopsies: by their names where those tell, and else by their looks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, starmap

from gastropath.objects.sites import marks_in, read_site, without_level
from gastropath.scoring.matching import Candidate, Matches, match_sections
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.facts import BiopsyFacts
from gastropath.sections.section import Section
from gastropath.sections.specimen import Heading

_AUTOMATIC_NAME = re.compile(r"fragment \d+", re.IGNORECASE)
_SITE_ORDER = ("antrum", "incisura", "corpus", None)

Pair = tuple[Biopsy, Biopsy]


@dataclass(frozen=True)
class Pooling:
    biopsies: list[Biopsy]
    unsure: list[Pair]
    """Biopsies that may be one piece: they look somewhat alike, or could not be compared."""


def pool_sections(sections: Sequence[Section]) -> Pooling:
    """One name joins sections of a specimen, and different names keep them apart."""
    sections = sorted(sections, key=_precedence)
    headings = [Heading.of(section).key for section in sections]
    names = [_given_name(section) for section in sections]
    nameless = [_is_nameless(section) for section in sections]
    entries = [BiopsyFacts.stored_on([section.annotation]) for section in sections]

    def may_join(one: int, other: int) -> bool:
        if (names[one] and names[other]) or entries[one].contradicts(entries[other]):
            return False
        first, second = sections[one], sections[other]
        if first.on is second.on and (nameless[one] or nameless[other]):
            return True
        same_site = first.outline.reading.site == second.outline.reading.site
        return same_site and headings[one] == headings[other]

    identities = [
        (headings[index], section.outline.reading.site, names[index]) if names[index] else index
        for index, section in enumerate(sections)
    ]
    group_of = [identities.index(identity) for identity in identities]
    for index, first in enumerate(group_of):
        spelt_apart = sections[index].label != sections[first].label
        if spelt_apart and entries[index].contradicts(entries[first]):
            group_of[index] = index
    matches = compare(sections, may_join)
    for one, other in matches.sure:
        first, second = sorted((group_of[one], group_of[other]))
        if may_join(first, second):
            group_of = [first if group == second else group for group in group_of]

    biopsies = _biopsies(sections, group_of)
    uncompared = [
        (one, other)
        for one, other in combinations(biopsies, 2)
        if may_join(one, other) and not (sections[one].fingerprint and sections[other].fingerprint)
    ]
    doubts = {(group_of[one], group_of[other]) for one, other in matches.unsure + uncompared}
    unsure = [(biopsies[a], biopsies[b]) for a, b in sorted(doubts) if a != b and may_join(a, b)]
    unsure += _alike_across_specimens(list(biopsies.values()))
    return Pooling(sorted(biopsies.values(), key=_place), unsure)


def _alike_across_specimens(biopsies: list[Biopsy]) -> list[Pair]:
    """Two labels for one site may be of one jar, if they differ only in the number of the slide."""
    firsts = [biopsy.outlined[0] for biopsy in biopsies]
    headings = [Heading.of(section).key for section in firsts]
    named = [bool(_given_name(section)) for section in firsts]

    def may_be_one(one: int, other: int) -> bool:
        same_site = biopsies[one].site == biopsies[other].site
        return same_site and headings[one] != headings[other] and not (named[one] and named[other])

    alike = compare(firsts, may_be_one).sure
    return [(biopsies[one], biopsies[other]) for one, other in alike]


def compare(sections: Sequence[Section], may_match: Callable[[int, int], bool]) -> Matches:
    """Which `sections` look like one piece. Those without a fingerprint match none."""
    if not any(starmap(may_match, combinations(range(len(sections)), 2))):
        return Matches([], [])
    slides = list(dict.fromkeys(section.on for section in sections))
    indices, candidates = [], []
    for index, section in enumerate(sections):
        if section.fingerprint and not section.is_ignored:
            indices.append(index)
            mpp = section.on.slide.mpp
            candidates.append(Candidate(section.fingerprint, mpp, slides.index(section.on)))
    matches = match_sections(candidates, lambda one, other: may_match(indices[one], indices[other]))
    return Matches(
        [(indices[one], indices[other]) for one, other in matches.sure],
        [(indices[one], indices[other]) for one, other in matches.unsure],
    )


def _is_nameless(section: Section) -> bool:
    """Whether its own name and class say nothing of where it is from."""
    annotation = section.annotation
    return read_site(annotation.name, annotation.classification).basis == "unstated"


def _given_name(section: Section) -> tuple[str, ...]:
    """What the pathologist's name says of which piece it is. A bare site says nothing of that."""
    annotation, reading = section.annotation, section.outline.reading
    name = annotation.name or annotation.classification
    if _AUTOMATIC_NAME.fullmatch(name):
        return ()
    marks = marks_in(name)
    if reading.basis == "code" and (codes := re.findall(r"\b[ac]\d\b", " ".join(marks))):
        return tuple(codes)
    if marks and (annotation.name or reading.site):
        return marks
    names_a_level = without_level(name) != name
    return ("",) if reading.site and (names_a_level or not section.fingerprint) else ()


def _precedence(section: Section) -> tuple[object, ...]:
    """A biopsy takes the name and the site of its first section."""
    label = section.label
    bounds = section.annotation.geometry.bounds
    return not _given_name(section), _is_nameless(section), len(label), label, bounds


def _biopsies(sections: Sequence[Section], group_of: list[int]) -> dict[int, Biopsy]:
    groups: dict[int, list[Section]] = {}
    for section, group in zip(sections, group_of, strict=True):
        groups.setdefault(group, []).append(section)
    titles = {group: members[0].label for group, members in groups.items()}
    for telling in (_with_heading, _with_number):
        times = Counter(titles.values())
        for group, title in titles.items():
            if times[title] > 1:
                titles[group] = telling(title, groups[group][0], list(groups).index(group) + 1)
    return {group: Biopsy(members, titles[group]) for group, members in groups.items()}


def _with_heading(title: str, section: Section, number: int) -> str:
    label = Heading.of(section).label
    return title if title.casefold() == label.casefold() else f"{label}, {title}"


def _with_number(title: str, section: Section, number: int) -> str:
    return f"{title} ({number})"


def _place(biopsy: Biopsy) -> tuple[int, int, str]:
    return _SITE_ORDER.index(biopsy.site), len(biopsy.name), biopsy.name
