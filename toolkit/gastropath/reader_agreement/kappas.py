"""Agreement on one scale of categories."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from gastropath.reader_agreement.ratings import MODEL, Said
from gastropath.reader_agreement.statistics import Fleiss, Pair, ScaleAgreement
from gastropath.storage.pages import Estimate

Integers = NDArray[np.int_]

_MOST_BLOCKS = 40
_ONE_CATEGORY = Estimate(reason="every rating is in one category")


def compare(
    title: str, categories: Mapping[object, str], ordered: bool, said: Mapping[str, Said]
) -> ScaleAgreement:
    """`categories` has each value's name, in the scale's order."""
    keys = sorted({key for own in said.values() for key in own})
    position = {value: n for n, value in enumerate(categories)}
    rated = {r: np.array([position.get(own.get(k), -1) for k in keys]) for r, own in said.items()}
    cases = np.unique([key[0] for key in keys], return_inverse=True)[1]

    def shared(raters: Sequence[str]) -> tuple[Integers, Integers]:
        table = np.column_stack([rated[rater] for rater in raters])
        complete = (table >= 0).all(axis=1)
        return table[complete], np.unique(cases[complete], return_inverse=True)[1]

    readers = tuple(rater for rater in said if rater != MODEL)
    panels = [panel for panel in dict.fromkeys([readers, tuple(said)]) if len(panel) > 2]
    pairs = [_pair(two, *shared(two), len(categories), ordered) for two in combinations(said, 2)]
    return ScaleAgreement(
        title=title,
        categories=list(categories.values()),
        ordered=ordered,
        pairs=[pair for pair in pairs if pair],
        fleiss=[_fleiss(panel, *shared(panel), len(categories)) for panel in panels],
    )


def _pair(
    raters: Sequence[str], table: Integers, cases: Integers, size: int, ordered: bool
) -> Pair | None:
    if not len(table):
        return None
    blocks = np.zeros((min(cases.max() + 1, _MOST_BLOCKS), size, size), int)
    np.add.at(blocks, (cases % _MOST_BLOCKS, *table.T), 1)
    confusion = blocks.sum(axis=0)

    def kappa(weights: str | None) -> Estimate:
        if weights and not ordered:
            return Estimate(reason="the scale has no steps to weight")
        if not np.ptp(table):
            return _ONE_CATEGORY
        with np.errstate(all="ignore"):
            found = cohens_kappa(confusion, wt=weights)
        if cases.max() + 1 == len(table):
            return _estimate(found.kappa, found.kappa_upp - found.kappa)
        margin = _jackknife(
            lambda n: cohens_kappa(confusion - blocks[n], wt=weights, return_results=False), cases
        )
        return _estimate(found.kappa, margin)

    return Pair(
        first=raters[0],
        second=raters[1],
        rated=len(table),
        agreement=np.trace(confusion) / len(table),
        kappa=kappa(None),
        linear_kappa=kappa("linear"),
        quadratic_kappa=kappa("quadratic"),
        confusion=confusion.tolist(),
    )


def _fleiss(raters: Sequence[str], table: Integers, cases: Integers, size: int) -> Fleiss:
    if not len(table):
        kappa = Estimate(reason="nothing was rated by all")
    elif not np.ptp(table):
        kappa = _ONE_CATEGORY
    else:
        counts = (table[:, :, None] == np.arange(size)).sum(axis=1).astype(float)
        margin = _jackknife(lambda n: fleiss_kappa(counts[cases % _MOST_BLOCKS != n]), cases)
        kappa = _estimate(fleiss_kappa(counts), margin)
    return Fleiss(raters=list(raters), rated=len(table), kappa=kappa)


def _jackknife(without: Callable[[int], float], cases: Integers) -> float:
    """Half the 95% interval. Whole cases are left out in turn, as their biopsies are alike."""
    if (count := min(int(cases.max()) + 1, _MOST_BLOCKS)) < 2:
        return np.nan
    with np.errstate(all="ignore"):
        variance = np.var([without(n) for n in range(count)]) * (count - 1)
    return float(stats.t.ppf(0.975, count - 1) * np.sqrt(variance))


def _estimate(kappa: float, margin: float) -> Estimate:
    if not margin > 1e-7:
        return Estimate(value=kappa, reason="the ratings vary too little for an interval")
    return Estimate(value=kappa, low=max(kappa - margin, -1), high=min(kappa + margin, 1))
