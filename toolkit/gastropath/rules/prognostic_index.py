"""The five-point prognostic index. A point is True, False, or None where it is unknown."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

T = TypeVar("T")


def age_point(age: int | None) -> bool | None:
    return None if age is None else age > 65


def high_grade_point(least_percent: float, most_percent: float) -> bool | None:
    return True if least_percent > 70 else False if most_percent <= 70 else None


def ulceration_point(percent: float | None) -> bool | None:
    return None if percent is None else percent > 1


def absence_point(percent: float | None) -> bool | None:
    """For having no metaplasia, and for having no dysplasia."""
    return None if percent is None else percent <= 1


def point_range(points: Iterable[bool | None]) -> tuple[int, int]:
    known = list(points)
    return known.count(True), known.count(True) + known.count(None)


def two_tiers(points: int) -> Literal["low", "high"]:
    return "high" if points >= 4 else "low"


def three_tiers(points: int) -> Literal["low", "intermediate", "high"]:
    return "intermediate" if points == 3 else two_tiers(points)


def risk_group(tiers: Callable[[int], T], least: int, most: int) -> T | None:
    """The group, if the whole range lies in it."""
    return tiers(least) if tiers(least) == tiers(most) else None
