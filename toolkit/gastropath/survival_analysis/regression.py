"""Cox regression, its check of proportional hazards, and its calibration."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from lifelines.statistics import proportional_hazard_test

from gastropath.scoring.fitted import Cox, Term
from gastropath.storage.pages import Estimate
from gastropath.survival_analysis.curves import NO_UNIT, kaplan_meier, survival_at
from gastropath.survival_analysis.estimates import Calibration, CalibrationPoint, Effect, Regression
from gastropath.survival_analysis.table import Factor, Floats, Patients

_YEARS = (1, 3, 5)
_CALIBRATED_YEARS = (3, 5)
_PATIENTS_A_POINT = 30
_LARGEST_ERROR = 10
_UNSTABLE = (
    "the model does not converge: a level has no events, or one variable follows from others"
)


def regress(patients: Patients) -> tuple[Regression, Cox | None]:
    """On the group and the covariates. A group that is a covariate too enters as the covariate."""
    by_column = {own.variable.column: own for own in (patients.group, *patients.covariates)}
    missing = np.isnan([factor.values for factor in by_column.values()])
    by_column.pop("", None)  # the one group of all patients
    complete = np.asarray(~missing.any(axis=0))
    factors = [factor.among(complete) for factor in by_column.values()]
    time = patients.time[complete]
    event = patients.event[complete]
    bare = Regression(patients=len(time), events=int(event.sum()))
    columns = dict(column for factor in factors for column in _columns(factor))
    if reason := _obstacle(factors, len(columns), bare.events):
        return bare.model_copy(update={"reason": reason}), None
    design = np.column_stack(list(columns.values()))
    frame = pd.DataFrame(design).rename(columns=str).assign(time=time, event=event)
    fitter = _fitted(frame, design)
    if fitter is None:
        return bare.model_copy(update={"reason": _UNSTABLE}), None
    predictor = design @ fitter.params_.to_numpy()
    cox = Cox(
        patients=len(time),
        c_index=fitter.concordance_index_,
        terms=list(_terms(factors, fitter.params_.tolist())),
        centre=predictor.mean(),
        baseline={
            years: fitter.baseline_survival_.loc[:end].to_numpy().min(initial=1)
            for years in _YEARS
            if (end := patients.time_of(years)) and end <= time.max()
        },
    )
    calibration = [
        _calibration(cox, years, patients.time_of(years), predictor, time, event)
        for years in _CALIBRATED_YEARS
    ]
    effects = list(_effects(list(columns), fitter, frame))
    found = {"c_index": cox.c_index, "effects": effects, "calibration": calibration}
    return bare.model_copy(update=found), cox


def _columns(factor: Factor) -> list[tuple[str, Floats]]:
    name = factor.variable.column
    levels = factor.variable.levels
    if not levels:
        return [(f"{name}, per unit", factor.values)]
    return [
        (f"{name}: {level} against {levels[0]}", (factor.values == n).astype(float))
        for n, level in enumerate(levels[1:], 1)
    ]


def _obstacle(factors: Sequence[Factor], coefficients: int, events: int) -> str | None:
    if not factors:
        return "no --group or --covariate was given"
    if events <= coefficients:
        return "there are too few events"
    constant = (factor.variable.column for factor in factors if not np.ptp(factor.values))
    return next((f"“{column}” is the same for all patients" for column in constant), None)


def _fitted(frame: Any, design: Floats) -> CoxPHFitter | None:
    if np.linalg.matrix_rank(design - design.mean(axis=0)) < design.shape[1]:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Newton", ConvergenceWarning)
        try:
            fitter = CoxPHFitter().fit(frame, "time", "event")
        except (ConvergenceError, ConvergenceWarning):
            return None
        limits = np.exp(fitter.confidence_intervals_.to_numpy())
    errors = fitter.standard_errors_.to_numpy() * design.std(axis=0)
    return fitter if (errors < _LARGEST_ERROR).all() and np.isfinite(limits).all() else None


def _terms(factors: Sequence[Factor], coefficients: list[float]) -> Iterator[Term]:
    remaining = iter(coefficients)
    for factor in factors:
        variable = factor.variable
        if variable.levels:
            own = [0, *(next(remaining) for _ in variable.levels[1:])]
        else:
            own = [next(remaining)]
            span = {"least": float(factor.values.min()), "most": float(factor.values.max())}
            variable = variable.model_copy(update=span)
        yield Term(variable=variable, coefficients=own)


def _effects(names: list[str], fitter: CoxPHFitter, frame: Any) -> Iterator[Effect]:
    with np.errstate(all="ignore"):
        checks = proportional_hazard_test(fitter, frame, time_transform="km").p_value
    figures = fitter.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]]
    for name, (ratio, low, high, p), check in zip(names, figures.to_numpy(), checks, strict=True):
        yield Effect(
            name=name,
            hazard_ratio=Estimate(value=ratio, low=low, high=high),
            p=p,
            proportional_hazards_p=check if np.isfinite(check) else None,
        )


def _calibration(
    cox: Cox, years: int, end: float | None, predictor: Floats, time: Floats, event: Floats
) -> Calibration:
    """Predicted against observed survival, in up to five groups of like risk."""
    if years not in cox.baseline:
        return Calibration(years=years, reason="follow-up is too short" if end else NO_UNIT)
    predicted = np.array([cox.survival(effects, years) for effects in predictor.tolist()])
    count = int(np.clip(len(time) // _PATIENTS_A_POINT, 1, 5))
    edges = np.unique(predicted)
    if len(edges) > count:
        edges = np.quantile(predicted, np.arange(1, count) / count)
    groups = np.searchsorted(edges, predicted)
    points = [
        CalibrationPoint(
            patients=int(chosen.sum()),
            predicted=predicted[chosen].mean(),
            observed=survival_at(kaplan_meier(time[chosen], event[chosen]), end),
        )
        for chosen in (groups == n for n in np.unique(groups))
    ]
    return Calibration(years=years, points=points)
