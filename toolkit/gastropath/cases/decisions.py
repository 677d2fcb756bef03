"""A pathologist's decisions on what the models found: suspected areas and glands."""

import re
from collections.abc import Mapping
from dataclasses import replace

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.lesions import LESIONS, UNTYPED, lesion_named
from gastropath.objects.vocabulary import Role
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import CaseTissue, Placed

ACCEPT = "Accept"
_SYNONYMS = {"reject": names.REJECTED, "accepted": ACCEPT}


def decisions_on(item: PathObject) -> list[str]:
    """What can be decided of the object: `ACCEPT`, or a class."""
    if names.role_of(item) is Role.GLAND or names.was_gland(item):
        return [ACCEPT, names.GLAND, names.GLAND_IM, names.REJECTED]
    return [names.REJECTED, *LESIONS] if names.was_suspected(item) else []


def decided(item: PathObject, decision: str) -> PathObject:
    """The object as the pathologist's own. Accepting a dysplasia takes a grade."""
    possible = {choice.casefold(): choice for choice in decisions_on(item)}
    if names.has_class(item, names.SUSPECTED_CARCINOMA):
        possible[ACCEPT.casefold()] = UNTYPED
    if names.GLAND in possible.values():
        possible |= {"im": names.GLAND_IM, "ng": names.GLAND}
    word = _SYNONYMS.get(decision.strip().casefold(), decision.strip())
    lesion = lesion_named(word)
    choice = possible.get((lesion.code if lesion else word).casefold())
    if choice is None:
        raise GastropathError(
            f"“{decision}” is no decision on {item.classification}. "
            f"Choose one of {', '.join(decisions_on(item))}."
        )
    reviewed = item.measured({names.REVIEWED: 1})
    return reviewed if choice == ACCEPT else replace(reviewed, classification=choice)


def with_decisions(case: Case, tissue: CaseTissue, decisions: Mapping[str, str]) -> Case:
    """`decisions` go by the report's numbers. "rest" stands for every other open suspicion."""
    chosen: dict[tuple[int, str], PathObject] = {}
    for numbers, decision in sorted(decisions.items(), key=lambda pair: not _is_rest(pair[0])):
        for on, item in _meant(numbers, tissue, decisions):
            chosen[tissue.slides.index(on), item.id] = decided(item, decision)
    slides = []
    for index, slide in enumerate(case.slides):
        objects = [chosen.get((index, item.id), item) for item in slide.objects]
        slides.append(replace(slide, objects=objects))
    return replace(case, slides=slides)


def _is_rest(numbers: str) -> bool:
    return numbers.strip().casefold() in ("rest", "all")


def _meant(numbers: str, tissue: CaseTissue, decisions: Mapping[str, str]) -> list[Placed]:
    if _is_rest(numbers):
        named = {number for key in decisions for number in _listed(key)}
        opened = [(on, each.item) for on in tissue.slides for each in on.suspicions]
        return [(on, item) for on, item in opened if tissue.numbers[on, item.id] not in named]
    wanted = _listed(numbers)
    if not wanted or not tissue.numbered.keys() >= set(wanted):
        raise GastropathError(
            f"The report has no finding “{numbers}”. Give numbers such as S1 or G2, or “rest”."
        )
    return [tissue.numbered[number] for number in wanted]


def _listed(numbers: str) -> list[str]:
    return re.findall(r"[^\s,;]+", numbers.upper())
