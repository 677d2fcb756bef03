"""How well found objects agree with labelled ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree


@dataclass(frozen=True)
class Matches:
    matched: int = 0
    found: int = 0
    labelled: int = 0

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(
            self.matched + other.matched, self.found + other.found, self.labelled + other.labelled
        )

    @property
    def recall(self) -> float:
        return self.matched / max(self.labelled, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.found + self.labelled, 1)


def match_points(found: NDArray[np.number], labelled: NDArray[np.number], reach: float) -> Matches:
    """The largest one-to-one matching of points that lie within `reach` of each other."""
    near = KDTree(found).sparse_distance_matrix(KDTree(labelled), reach, output_type="ndarray")
    pairs = csr_array((np.ones(len(near)), (near["i"], near["j"])), (len(found), len(labelled)))
    partners = maximum_bipartite_matching(pairs)
    return Matches(int((partners >= 0).sum()), len(found), len(labelled))


def _overlaps(found: NDArray[np.int32], labelled: NDArray[np.int32]) -> NDArray[np.int64]:
    """Pixels shared by each found object (rows) and each labelled one. Index 0 is background."""
    rows, columns = (
        np.unique(np.append(0, labels), return_inverse=True)[1][1:] for labels in (found, labelled)
    )
    shape = (rows.max() + 1, columns.max() + 1)
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def match_objects(found: NDArray[np.int32], labelled: NDArray[np.int32]) -> Matches:
    """As GlaS counts: a found object matches the one it overlaps most, if it covers half of it."""
    table = _overlaps(found, labelled)
    shared, sizes = table[1:, 1:], table[:, 1:].sum(0)
    if not shared.size:
        return Matches(0, *shared.shape)
    best = shared.argmax(1)
    return Matches(len(set(best[shared.max(1) >= sizes[best] / 2])), *shared.shape)


def object_dice(pairs: list[tuple[NDArray[np.int32], NDArray[np.int32]]]) -> float:
    """GlaS's object Dice over pairs of found and labelled pictures, weighted by object area."""
    tables = [_overlaps(*pair) for pair in pairs]

    def one_way(tables: list[NDArray[np.int64]]) -> float:
        total = 0.0
        for table in (table for table in tables if min(table.shape) > 1):
            shared, own, other = table[1:, 1:], table[1:].sum(1), table[:, 1:].sum(0)
            total += (own * 2 * shared.max(1) / (own + other[shared.argmax(1)])).sum()
        return total / max(sum(int(table[1:].sum()) for table in tables), 1)

    return (one_way(tables) + one_way([table.T for table in tables])) / 2
