"""`survival`, from the table to the folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gastropath.cases.fit_file import FIT_FILE
from gastropath.errors import GastropathError
from gastropath.scoring.fitted import Cox, CutOff, Fit
from gastropath.storage.pages import LeftOut, publish_result, render_page
from gastropath.storage.tables import read_sheet
from gastropath.survival_analysis import plots
from gastropath.survival_analysis.curves import describe, kaplan_meier, logrank
from gastropath.survival_analysis.estimates import Regression, Search, SurvivalResult, Test
from gastropath.survival_analysis.regression import regress
from gastropath.survival_analysis.search import PERMUTATIONS, Scan, scan
from gastropath.survival_analysis.table import Factor, Mask, Patients, Question, patients_of


def run(table: Path, out: Path, question: Question, cohort: str | None) -> SurvivalResult:
    sheet = read_sheet(table, question.columns)
    patients, scanned = _grouped(patients_of(sheet, question), question)
    time, event, group = patients.time, patients.event, patients.group
    curves = {
        name: kaplan_meier(time[group.values == n], event[group.values == n])
        for n, name in enumerate(group.variable.levels)
    }
    horizon = _horizon(question.horizon, min(curve.timeline[-1] for curve in curves.values()))
    test, search = _corrected(logrank(time, event, group.values), scanned)
    regression, cox = regress(patients, _factors(patients), _known(patients, _factors(patients)))
    roles = {role: getattr(question, role) for role in ("time", "event", "group", "strata")}
    result = SurvivalResult(
        table=sheet.name,
        cohort=cohort,
        columns={role: sheet.heading(column) for role, column in roles.items() if column},
        unit=patients.unit,
        patients=len(time),
        events=int(event.sum()),
        horizon=horizon,
        groups=[describe(n, curve, patients.time_of(1), horizon) for n, curve in curves.items()],
        logrank=test,
        stratified_logrank=_stratified(patients),
        search=search,
        cox=regression,
        left_out=_left_out(sheet.name, patients),
    )
    files = {} if cohort is None else {FIT_FILE: _fit(cohort, result, group, cox)}
    pictures = {
        "curves": plots.curves(curves, result.columns["time"]),
        "search": scanned and plots.search(scanned, group.variable.column),
        **_regression_plots(regression, cox),
    }
    files["report.html"] = render_page("survival.html", result, plots=pictures)
    publish_result(out, result, files, [table], keep=cohort is not None)
    return result


def _grouped(patients: Patients, question: Question) -> tuple[Patients, Scan | None]:
    group, cuts, scanned = patients.group, question.cuts, None
    if question.search:
        scanned = scan(group.variable.column, group.values, patients.time, patients.event)
        cuts = [scanned.best]
    return replace(patients, group=group.split(cuts) if cuts else group), scanned


def _horizon(wanted: float | None, followed: float) -> float:
    if wanted is not None and not 0 < wanted <= followed:
        raise GastropathError(
            f"One group is followed only up to {followed:g}. Give a --horizon between 0 and that."
        )
    return wanted or followed


def _corrected(test: Test, scanned: Scan | None) -> tuple[Test, Search | None]:
    if scanned is None:
        return test, None
    search = Search(
        cut=scanned.best,
        tried=len(scanned.cuts),
        permutations=PERMUTATIONS,
        p=max(scanned.p, test.p or 0),
        p_uncorrected=test.p,
    )
    return test if test.p is None else test.model_copy(update={"p": search.p}), search


def _factors(patients: Patients) -> list[Factor]:
    """The group and the covariates. A group that is a covariate too enters as the covariate."""
    return list({f.variable.column: f for f in (patients.group, *patients.covariates)}.values())


def _known(patients: Patients, factors: list[Factor]) -> Mask:
    return np.asarray(~np.isnan([patients.time, *(f.values for f in factors)]).any(axis=0))


def _stratified(patients: Patients) -> Test:
    if patients.strata is None:
        return Test(reason="no --strata was given")
    known = _known(patients, [patients.strata])
    columns = (patients.time, patients.event, patients.group.values, patients.strata.values)
    return logrank(*(column[known] for column in columns))


def _left_out(sheet: str, patients: Patients) -> list[LeftOut]:
    uses = [(factor, "Cox model") for factor in patients.covariates]
    uses += [(patients.strata, "stratified test")] if patients.strata else []
    return patients.left_out + [
        LeftOut(sheet=sheet, rows=rows, reason=f"no “{factor.variable.column}” ({use} only)")
        for factor, use in uses
        if (rows := patients.rows[np.isnan(factor.values)].tolist())
    ]


def _regression_plots(regression: Regression, cox: Cox | None) -> dict[str, str | None]:
    calibrated = [years for years in regression.calibration if years.points]
    return {
        "forest": plots.forest(regression.effects) if cox else None,
        "nomogram": plots.nomogram(cox) if cox else None,
        "calibration": plots.calibration(calibrated) if calibrated else None,
    }


def _fit(cohort: str, result: SurvivalResult, group: Factor, cox: Cox | None) -> bytes:
    if not cohort.strip():
        raise GastropathError("--cohort is empty. Give the name that reports should print.")
    cut_off = None
    if group.variable.cuts:
        one_year = [level.one_year.value for level in result.groups]
        cut_off = CutOff(variable=group.variable, one_year=one_year, p=result.logrank.p)
    elif cox is None:
        raise GastropathError(
            f"There is no cut-off or Cox model to save, as {result.cox.reason}. Leave out --cohort."
        )
    outcome = result.columns["time"]
    fit = Fit(cohort=cohort, outcome=outcome, patients=result.patients, cut_off=cut_off, cox=cox)
    return fit.model_dump_json(indent=2).encode() + b"\n"
