"""Accuracy against the reference, correlations, and figures across groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from gastropath.reader_agreement.ratings import Said
from gastropath.reader_agreement.statistics import Accuracy, Comparison, Correlation, Spread
from gastropath.storage.pages import Estimate

Groups = dict[str, list[float]]


def paired(first: Said, second: Said) -> NDArray[Any]:
    """Two rows, with a column for everything that both rated."""
    return np.array([(v, second[k]) for k, v in first.items() if k in second]).reshape(-1, 2).T


def accuracies(finding: str, said: Mapping[str, Said], reference: str) -> Iterator[Accuracy]:
    for rater, own in said.items():
        truth, called = paired(said.get(reference, {}), own)
        if rater != reference and len(truth):
            yield Accuracy(
                finding=finding,
                rater=rater,
                positives=int(truth.sum()),
                negatives=int((~truth).sum()),
                sensitivity=_proportion(called[truth], "the reference has no positive case"),
                specificity=_proportion(~called[~truth], "the reference has no negative case"),
            )


def _proportion(hits: NDArray[np.bool_], if_empty: str) -> Estimate:
    if not len(hits):
        return Estimate(reason=if_empty)
    low, high = proportion_confint(hits.sum(), len(hits), method="wilson")
    return Estimate(value=hits.mean(), low=low, high=high)


def correlation(figure: str, first: str, second: str, values: NDArray[Any]) -> Correlation:
    x, y = values
    bare = Correlation(
        figure=figure, first=first, second=second, rated=len(x), mean_difference=(y - x).mean()
    )
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return bare.model_copy(update={"reason": "it needs three values that vary"})
    found = {"pearson": stats.pearsonr(x, y)[0], "spearman": stats.spearmanr(x, y)[0]}
    return bare.model_copy(update={name: float(value) for name, value in found.items()})


def grouped(values: Said, labels: Said, order: Sequence[str] = ()) -> Groups:
    """A case counts once in a group, with the mean of its biopsies there."""
    cases: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for key, value in values.items():
        if (label := labels.get(key, labels.get(key[:1]))) is not None:
            cases[label][key[0]].append(value)
    names = [name for name in dict.fromkeys([*order, *labels.values()]) if name in cases]
    return {name: [fmean(biopsies) for biopsies in cases[name].values()] for name in names}


def comparison(rater: str, groups: Groups) -> Comparison:
    spreads = [_spread(name, values) for name, values in groups.items()]
    if len(groups) < 2 or not np.ptp(np.concatenate(list(groups.values()))):
        return Comparison(rater=rater, groups=spreads, reason="it needs two groups that vary")
    h, p = stats.kruskal(*groups.values())
    return Comparison(rater=rater, groups=spreads, h=h, p=p)


def _spread(name: str, values: list[float]) -> Spread:
    low, median, high = np.percentile(values, (25, 50, 75))
    return Spread(
        name=name, cases=len(values), median=median, lower_quartile=low, upper_quartile=high
    )
