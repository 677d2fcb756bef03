"""Figures from counts that add up over patients, so that patients can be resampled."""

import warnings
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from gastropath.storage.pages import Estimate
from gastropath.training.metrics import Matches

Floats = NDArray[np.float64]

LEVELS = 256
"""Scores are counted in as many steps as the maps have."""
_RESAMPLES = 1000
_LEAST_PATIENTS = 5


@dataclass(frozen=True)
class Scale:
    """Packs one patient's counts into a row, and works figures out from a sum of rows."""

    classes: Sequence[str]
    with_objects: bool

    def row(
        self, truth: NDArray[np.intp], calls: NDArray[np.intp], scores: Floats, objects: Matches
    ) -> Floats:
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
        (matched, found, labelled), confusion, levels = self.parts(row)
        right, true, called = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
        others, own = levels[:, 0], levels[:, 1]
        with np.errstate(invalid="ignore"):
            objects = {
                "Object F1": 2 * matched / (found + labelled),
                "Object precision": matched / found,
                "Object recall": matched / labelled,
            }
            f1 = 2 * right / (true + called)
            by_class = {
                "Dice (F1)": f1,
                "precision": right / called,
                "recall": right / true,
                "AUC": (own * (others.cumsum(1) - others / 2)).sum(1) / own.sum(1) / others.sum(1),
            }
            overall = {
                "Mean F1": f1[true > 0].sum() / np.count_nonzero(true),
                "Accuracy": right.sum() / true.sum(),
            }
        each = {f"{c}: {k}": v[n] for n, c in enumerate(self.classes) for k, v in by_class.items()}
        return (objects if self.with_objects else {}) | overall | each

    def estimates(self, rows: Floats) -> dict[str, Estimate]:
        """With percentile intervals from a bootstrap of the patients, who are the rows."""
        values, count = self.figures(rows.sum(0)), len(rows)
        limits = np.full((2, len(values)), np.nan)
        if count >= _LEAST_PATIENTS:
            draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
            resampled = [list(self.figures(row).values()) for row in draws @ rows]
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                limits = np.nanpercentile(resampled, (2.5, 97.5), axis=0)
        labelled = np.count_nonzero([self.parts(row)[1].sum(1) for row in rows], axis=0)
        patients = dict(zip(self.classes, labelled, strict=True))
        patients |= {"Mean F1": labelled[labelled > 0].min()}
        return {
            name: _estimate(value, low, high, patients.get(name.rsplit(": ", 1)[0], count))
            for (name, value), (low, high) in zip(values.items(), limits.T, strict=True)
        }

    def p_value(self, first: Floats, second: Floats) -> float | None:
        """Of the difference in the headline, swapping the two models' rows patient by patient."""
        count, totals, change = len(first), (first.sum(0), second.sum(0)), second - first

        def difference(swapped: Floats, _: Floats) -> float:
            moved = swapped @ change
            one, other = (self.figures(row) for row in (totals[0] + moved, totals[1] - moved))
            return float(np.nan_to_num(next(iter(one.values())) - next(iter(other.values()))))

        if count < 2:
            return None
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
