"""A carcinoma's type and grade, from the area of each lesion code."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from gastropath.objects.lesions import LESIONS, UNTYPED
from gastropath.rules.shares import percent

Areas = Mapping[str, float]
"""Of carcinoma codes, in any one unit."""
T = TypeVar("T")

ICD_O = {
    "mucinous": "8480/3",
    "mixed": "8255/3",
    "tubular": "8211/3",
    "papillary": "8260/3",
    "poorly cohesive": "8490/3",
}
_TYPED = [code for code, lesion in LESIONS.items() if lesion.family]
_DIFFERENTIATED = ("TACG1", "TACG2", "PACG1", "PACG2")
_GLANDULAR_G3 = ("TACG3", "PACG3")
_POORLY_COHESIVE = ("PCC", "PCC-NOS")


def settled(rule: Callable[[Areas], T], areas: Areas) -> T | None:
    """The rule's answer, if it is the same whatever the untyped carcinoma turns out to be."""
    typed = Counter({code: area for code, area in areas.items() if code != UNTYPED})
    if not (untyped := areas.get(UNTYPED, 0)):
        return rule(typed)
    answers = {rule(typed + Counter({code: untyped})) for code in _TYPED}
    return answers.pop() if len(answers) == 1 else None


def _total(areas: Areas, *codes: str) -> float:
    return sum(areas.get(code, 0) for code in codes)


def share(areas: Areas, *codes: str) -> float:
    return percent(_total(areas, *codes), sum(areas.values()))


def mucinous_percent(areas: Areas) -> float:
    return share(areas, "MAC1", "MAC2")


def high_grade_percent(areas: Areas) -> tuple[float, float]:
    """The least and the most that it can be."""
    high = [code for code in areas if LESIONS[code].high_grade]
    return share(areas, *high), share(areas, *high, UNTYPED)


def who_type(areas: Areas) -> str:
    """A lesion family, or `mixed`. Of equal parts, the one with more high grade names it."""
    if mucinous_percent(areas) > 50:
        return "mucinous"
    glandular = share(areas, *_DIFFERENTIATED, *_GLANDULAR_G3)
    if glandular >= 10 and share(areas, *_POORLY_COHESIVE) >= 10:
        return "mixed"

    def weight(family: str) -> tuple[float, float]:
        codes = [code for code in areas if LESIONS[code].family == family]
        return share(areas, *codes), share(areas, *(c for c in codes if LESIONS[c].high_grade))

    return max(sorted({LESIONS[code].family for code in _TYPED} - {"mucinous"}), key=weight)


def who_grade(areas: Areas) -> Literal["low", "high"]:
    return "high" if high_grade_percent(areas)[0] >= 1 else "low"


def poorly_cohesive_subtype(areas: Areas) -> Literal["signet-ring", "NOS", "combined"] | None:
    if not (whole := _total(areas, *_POORLY_COHESIVE)):
        return None
    signet = percent(_total(areas, "PCC"), whole)
    return "signet-ring" if signet >= 90 else "NOS" if signet <= 10 else "combined"


def lauren(areas: Areas) -> Literal["intestinal", "diffuse", "mixed", "indeterminate"]:
    match who_type(areas):
        case "mixed":
            return "mixed"
        case "poorly cohesive":
            return "diffuse"
        case "tubular" | "papillary" if who_grade(areas) == "low":
            return "intestinal"
    return "indeterminate"


def undifferentiated_percent(areas: Areas) -> float | None:
    """Of the parts that the Japanese classes cover."""
    undifferentiated = _total(areas, *_GLANDULAR_G3, *_POORLY_COHESIVE)
    whole = undifferentiated + _total(areas, *_DIFFERENTIATED)
    return percent(undifferentiated, whole) if whole else None


def japanese(areas: Areas) -> Literal["differentiated", "undifferentiated", "mixed"] | None:
    if (part := undifferentiated_percent(areas)) is None:
        return None
    return "differentiated" if part <= 30 else "undifferentiated" if part >= 70 else "mixed"


def notable_undifferentiated_part(areas: Areas) -> bool:
    return japanese(areas) == "differentiated" and (undifferentiated_percent(areas) or 0) > 10


def adequate_for_molecular_testing(tumour_cells: int, tumour_percent: float) -> bool:
    return tumour_cells >= 200 and tumour_percent > 20
