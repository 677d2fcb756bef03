"""The cut-off that best separates outcomes, with a p value that allows for the search."""

from dataclasses import dataclass

import numpy as np
from lifelines import NelsonAalenFitter
from scipy.stats import monte_carlo_test

from gastropath.errors import GastropathError
from gastropath.survival_analysis.table import Floats

PERMUTATIONS = 999
_LEAST_SHARE = 0.1


@dataclass(frozen=True)
class CutScan:
    cuts: Floats
    statistics: Floats
    p: float

    @property
    def best(self) -> float:
        return float(self.cuts[self.statistics.argmax()])


def scan(column: str, values: Floats, time: Floats, event: Floats) -> CutScan:
    """The largest standardised log-rank statistic, against that of shuffled outcomes."""
    cuts, counts = np.unique(values, return_counts=True)
    below = counts.cumsum()
    patients = len(values)
    usable = np.minimum(below, patients - below) >= _LEAST_SHARE * patients
    cuts, below = cuts[usable], below[usable]
    scores = _logrank_scores(time, event)[np.argsort(values, kind="stable")]
    if not len(cuts) or not scores.any():
        raise GastropathError(
            f"No cut-off of “{column}” can be searched for: that needs events, and a tenth of the "
            "patients on each side. Leave out --search."
        )
    spread = np.sqrt(below * (patients - below) / patients * scores.var(ddof=1))
    random = np.random.default_rng(0)

    def standardised(ordered: Floats) -> Floats:
        return np.asarray(np.abs(ordered.cumsum(-1)[..., below - 1]) / spread)

    test = monte_carlo_test(
        scores,
        lambda size: random.permuted(np.broadcast_to(scores, size), axis=-1),
        lambda ordered, axis: standardised(ordered).max(axis),
        vectorized=True,
        n_resamples=PERMUTATIONS,
        batch=20,
        alternative="greater",
    )
    return CutScan(cuts, standardised(scores), float(test.pvalue))


def _logrank_scores(time: Floats, event: Floats) -> Floats:
    fitted = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(time, event)
    hazard = fitted.cumulative_hazard_.to_numpy()[np.searchsorted(fitted.timeline, time), 0]
    return np.asarray(event - hazard)
