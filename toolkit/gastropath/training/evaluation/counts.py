"""Figures from counts that add up over patients, so that patients can be resampled."""

import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from gastropath.storage.pages import Estimate
from gastropath.training.evaluation.matches import MatchCounts, share

Floats = NDArray[np.float64]

LEVELS = 256
"""Scores are counted in as many steps as the maps have."""
_BY_CLASS = ("Dice (F1)", "precision", "recall", "AUC")
_RESAMPLES = 1000
_LEAST_PATIENTS = 5


@dataclass(frozen=True)
class CountLayout:
    """Packs one patient's counts into a row, and works figures out from a sum of rows."""

    classes: Sequence[str]
    with_objects: bool

    def row(
        self, truth: NDArray[np.intp], calls: NDArray[np.intp], scores: Floats, objects: MatchCounts
    ) -> Floats:
        """`truth` and `calls` are positions in `classes`, and `scores` has a column for each."""
        size = len(self.classes)
        row = np.zeros(3 + size * size + size * 2 * LEVELS)
        matches, confusion, levels = self.parts(row)
        matches += astuple(objects)
        np.add.at(confusion, (truth, calls), 1)
        for n in range(size):
            level = np.rint(scores[:, n].clip(0, 1) * (LEVELS - 1)).astype(int)
            np.add.at(levels[n], ((truth == n).astype(int), level), 1)
        return row

    def parts(self, row: Floats) -> tuple[Floats, Floats, Floats]:
        """Matches; labels by calls; and for each class the scores of the others and its own."""
        size = len(self.classes)
        matches, confusion, levels = np.split(row, [3, 3 + size * size])
        return matches, confusion.reshape(size, size), levels.reshape(size, 2, LEVELS)

    def figures(self, row: Floats) -> dict[str, float]:
        """The first is the headline. What the labels cannot show is NaN."""
        matches, confusion, levels = self.parts(row)
        figures = {}
        if self.with_objects:
            objects = MatchCounts(*matches)
            figures["Object F1"] = objects.f1
            figures["Object precision"] = objects.precision
            figures["Object recall"] = objects.recall
        calls = MatchCounts(confusion.diagonal(), confusion.sum(0), confusion.sum(1))
        present = calls.labelled > 0
        figures["Mean F1"] = share(calls.f1[present].sum(), present.sum())
        figures["Accuracy"] = share(calls.matched.sum(), calls.labelled.sum())
        others, own = levels[:, 0], levels[:, 1]
        outranked = (own * (others.cumsum(1) - others / 2)).sum(1)
        auc = share(share(outranked, own.sum(1)), others.sum(1))
        rows = zip(self.classes, calls.f1, calls.precision, calls.recall, auc, strict=True)
        for name, *values in rows:
            for title, value in zip(_BY_CLASS, values, strict=True):
                figures[f"{name}: {title}"] = value
        return figures

    def estimates(self, rows: Floats) -> dict[str, Estimate]:
        """With percentile intervals from a bootstrap of the patients, who are the rows."""
        values = self.figures(rows.sum(0))
        count = len(rows)
        limits = np.full((2, len(values)), np.nan)
        if count >= _LEAST_PATIENTS:
            draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
            resampled = [list(self.figures(row).values()) for row in draws @ rows]
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                limits = np.nanpercentile(resampled, (2.5, 97.5), axis=0)
        labelled = np.count_nonzero([self.parts(row)[1].sum(1) for row in rows], axis=0)
        patients = dict(zip(self.classes, labelled, strict=True))
        patients["Mean F1"] = labelled[labelled > 0].min()
        estimates = {}
        for name, (low, high) in zip(values, limits.T, strict=True):
            of_class = name.rsplit(": ", 1)[0]
            estimates[name] = _estimate(values[name], low, high, patients.get(of_class, count))
        return estimates

    def p_value(self, first: Floats, second: Floats) -> float | None:
        """Of the difference in the headline, swapping the two models' rows patient by patient."""
        count = len(first)
        if count < 2:
            return None
        change = second - first
        first_total, second_total = first.sum(0), second.sum(0)

        def difference(swapped: Floats, _: Floats) -> float:
            moved = swapped @ change
            one, *_others = self.figures(first_total + moved).values()
            other, *_others = self.figures(second_total - moved).values()
            return float(np.nan_to_num(one - other))

        test = stats.permutation_test(
            (np.zeros(count), np.ones(count)),
            difference,
            permutation_type="samples",
            vectorized=False,
            n_resamples=_RESAMPLES,
            rng=0,
        )
        return float(test.pvalue)


def _estimate(value: float, low: float, high: float, patients: int) -> Estimate:
    """`patients` have the labels that the figure rests on. A few would feign a narrow interval."""
    if np.isnan(value):
        return Estimate(reason="no such labels or calls")
    if patients < _LEAST_PATIENTS:
        reason = f"an interval needs {_LEAST_PATIENTS} patients with such labels"
        return Estimate(value=value, reason=reason)
    if np.isclose(low, high):
        return Estimate(value=value, reason="resampling gives no interval where all are alike")
    return Estimate(value=value, low=low, high=high)
