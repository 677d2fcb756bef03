"""Kaplan-Meier estimates and log-rank tests."""

import numpy as np
from lifelines import KaplanMeierFitter
from lifelines.utils import median_survival_times, restricted_mean_survival_time
from scipy import stats
from statsmodels.duration.survfunc import survdiff

from gastropath.storage.pages import Estimate
from gastropath.survival_analysis.estimates import Group, Test
from gastropath.survival_analysis.table import Floats

NO_UNIT = "the unit of time is not known; give --unit"


def kaplan_meier(time: Floats, event: Floats) -> KaplanMeierFitter:
    return KaplanMeierFitter().fit(time, event)


def survival_at(curve: KaplanMeierFitter, time: float | None) -> Estimate:
    if time is None:
        return Estimate(reason=NO_UNIT)
    value = float(curve.survival_function_.loc[:time].iloc[-1, 0])
    if time > curve.timeline[-1] and value > 0:
        return Estimate(reason="follow-up is too short")
    if value in (0, 1):
        return Estimate(value=value, reason="no interval at 0% or 100%")
    low, high = curve.confidence_interval_.loc[:time].iloc[-1]
    return Estimate(value=value, low=low, high=high)


def describe(name: str, curve: KaplanMeierFitter, year: float | None, horizon: float) -> Group:
    return Group(
        name=name,
        patients=len(curve.durations),
        events=int(curve.event_observed.sum()),
        median=_median(curve),
        one_year=survival_at(curve, year),
        restricted_mean=restricted_mean_survival_time(curve, horizon),
    )


def _median(curve: KaplanMeierFitter) -> Estimate:
    limits = median_survival_times(curve.confidence_interval_).iloc[0]
    times = [curve.median_survival_time_, *limits]
    value, low, high = (float(time) if np.isfinite(time) else None for time in times)
    reason = "not reached" if None in (value, high) else None
    return Estimate(value=value, low=low, high=high, reason=reason)


def logrank(time: Floats, event: Floats, group: Floats, strata: Floats | None = None) -> Test:
    """The log-rank test of all groups, within `strata` if there are any."""
    df = len(np.unique(group)) - 1
    if df < 1:
        return Test(reason="there is only one group")
    if not event.any():
        return Test(reason="there are no events")
    try:
        with np.errstate(all="ignore"):
            chi2, _ = survdiff(time, event, group, strata=strata)
    except np.linalg.LinAlgError:
        chi2 = np.nan
    if not np.isfinite(chi2):
        return Test(reason="the groups are never at risk together when an event occurs")
    return Test(chi2=chi2, p=stats.chi2.sf(chi2, df), df=df)
