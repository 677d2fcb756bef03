"""OLGIM: from a biopsy's share of metaplasia to its score, and from scores to the stage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

Stage = Literal["0", "I", "II", "III", "IV"]
Averaging = Literal["scores", "percentages"]

GRID: tuple[tuple[Stage, ...], ...] = (
    ("0", "I", "II", "II"),
    ("I", "I", "II", "III"),
    ("II", "II", "III", "IV"),
    ("III", "III", "IV", "IV"),
)
"""By antrum score, then corpus score. OLGA uses the same grid."""

TRACE_PERCENT = 1.0
LEAST_GLANDS = 10
LEAST_GLAND_AREA_MM2 = 0.02
_BANDS = ((0.0, 0.0), (0.0, 30.0), (math.nextafter(30, 100), 60.0), (math.nextafter(60, 100), 100))


def biopsy_score(percent: float, marked: bool = False) -> int:
    """`marked` says that a pathologist marked metaplasia in the biopsy."""
    if percent < TRACE_PERCENT:
        return int(marked)
    return 1 if percent <= 30 else 2 if percent <= 60 else 3


@dataclass(frozen=True)
class Graded:
    """A biopsy's score, and the share behind it if there is one."""

    score: int
    percent: float | None = None

    @property
    def consistent_percent(self) -> float:
        """The nearest share that gives the score, which a pathologist may have overridden."""
        low, high = _BANDS[self.score]
        return (low + high) / 2 if self.percent is None else min(max(self.percent, low), high)


def compartment_score(biopsies: Sequence[Graded], averaging: Averaging = "scores") -> int | None:
    if not biopsies:
        return None
    if averaging == "scores":
        score = math.floor(fmean(biopsy.score for biopsy in biopsies) + 0.5)
    else:
        score = biopsy_score(fmean(biopsy.consistent_percent for biopsy in biopsies))
    return max(score, int(any(biopsy.score for biopsy in biopsies)))


def stage(antrum: int | None, corpus: int | None) -> Stage | None:
    return None if antrum is None or corpus is None else GRID[antrum][corpus]


def stage_range(antrum: int | None, corpus: int | None) -> tuple[Stage, Stage]:
    """The lowest and highest stage that the missing scores allow."""
    highest = GRID[3 if antrum is None else antrum][3 if corpus is None else corpus]
    return GRID[antrum or 0][corpus or 0], highest


def risk(stage: Stage) -> Literal["low", "high"]:
    return "high" if stage in ("III", "IV") else "low"
