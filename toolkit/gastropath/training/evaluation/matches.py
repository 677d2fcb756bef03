"""How well found objects agree with labelled ones."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree
from scipy.stats.contingency import crosstab

Numbers = NDArray[np.int32]
"""For each place the number of the object that lies there, or 0."""


@dataclass(frozen=True)
class MatchCounts:
    """Counts of objects, or arrays with one count for each class. A figure of none is NaN."""

    matched: Any = 0
    found: Any = 0
    labelled: Any = 0

    def __add__(self, other: "MatchCounts") -> "MatchCounts":
        return MatchCounts(*np.add(astuple(self), astuple(other)))

    @property
    def precision(self) -> Any:
        return share(self.matched, self.found)

    @property
    def recall(self) -> Any:
        return share(self.matched, self.labelled)

    @property
    def f1(self) -> Any:
        return share(2 * self.matched, self.found + self.labelled)


def share(part: Any, whole: Any) -> Any:
    """Of numbers or arrays. It is NaN where both are 0."""
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)


def match_points(found: NDArray[Any], labelled: NDArray[Any], reach: float) -> MatchCounts:
    """The largest one-to-one matching of points that lie within `reach` of each other."""
    near = KDTree(found).sparse_distance_matrix(KDTree(labelled), reach, output_type="ndarray")
    pairs = csr_array((np.ones(len(near)), (near["i"], near["j"])), (len(found), len(labelled)))
    partners = maximum_bipartite_matching(pairs)
    return MatchCounts(int((partners >= 0).sum()), len(found), len(labelled))


def _overlaps(found: Numbers, labelled: Numbers) -> NDArray[np.int64]:
    """Places shared by each found object (rows) and each labelled one. Index 0 is background."""
    return np.asarray(crosstab(np.append(0, found), np.append(0, labelled)).count)


def match_objects(found: Numbers, labelled: Numbers) -> MatchCounts:
    """As GlaS counts: a found object matches the one it overlaps most, if it covers half of it."""
    table = _overlaps(found, labelled)
    shared = table[1:, 1:]
    if not shared.size:
        return MatchCounts(0, *shared.shape)
    best = shared.argmax(1)
    sizes = table[:, 1:].sum(0)
    covers_half = shared.max(1) >= sizes[best] / 2
    return MatchCounts(len(set(best[covers_half])), *shared.shape)


def object_dice(pairs: list[tuple[Numbers, Numbers]]) -> float:
    """GlaS's object Dice over pairs of found and labelled pictures, weighted by object area."""
    tables = [_overlaps(*pair) for pair in pairs]
    return (_dice_of_rows(tables) + _dice_of_rows([table.T for table in tables])) / 2


def _dice_of_rows(tables: list[NDArray[np.int64]]) -> float:
    total = area = 0.0
    for table in tables:
        shared = table[1:, 1:]
        sizes = table[1:].sum(1)
        area += sizes.sum()
        if shared.size:
            partner_sizes = table[:, 1:].sum(0)[shared.argmax(1)]
            total += (sizes * 2 * shared.max(1) / (sizes + partner_sizes)).sum()
    return total / max(area, 1)
