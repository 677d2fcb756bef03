"""A study, from the table to the folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gastropath.cases.fit_file import FIT_FILE
from gastropath.errors import GastropathError
from gastropath.scoring.fitted import Cox, CutOff, Fit
from gastropath.storage.pages import publish_result, render_page
from gastropath.storage.tables import LeftOut, read_sheet
from gastropath.survival_analysis import plots
from gastropath.survival_analysis.curves import describe, kaplan_meier, logrank
from gastropath.survival_analysis.estimates import CutSearch, SurvivalResult, Test
from gastropath.survival_analysis.regression import regress
from gastropath.survival_analysis.search import PERMUTATIONS, CutScan, scan
from gastropath.survival_analysis.table import Factor, Patients, Study, patients_of


def report_study(table: Path, out: Path, study: Study, cohort: str | None) -> SurvivalResult:
    sheet = read_sheet(table, study.columns)
    patients, scanned = _grouped(patients_of(sheet, study), study)
    group = patients.group
    curves = {}
    for n, name in enumerate(group.variable.levels):
        own = group.values == n
        curves[name] = kaplan_meier(patients.time[own], patients.event[own])
    horizon = _horizon(study.horizon, min(curve.timeline[-1] for curve in curves.values()))
    test, search = _corrected(logrank(patients.time, patients.event, group.values), scanned)
    regression, cox = regress(patients)
    roles = {"event": study.event, "group": study.group, "strata": study.strata}
    columns = {"time": " or ".join(map(sheet.heading, study.times))}
    columns |= {role: sheet.heading(column) for role, column in roles.items() if column}
    result = SurvivalResult(
        table=sheet.name,
        cohort=cohort,
        columns=columns,
        unit=patients.unit,
        patients=len(patients.time),
        events=int(patients.event.sum()),
        horizon=horizon,
        groups=[describe(n, curve, patients.time_of(1), horizon) for n, curve in curves.items()],
        logrank=test,
        stratified_logrank=_stratified(patients),
        search=search,
        cox=regression,
        left_out=_left_out(sheet.name, patients),
    )
    files = {} if cohort is None else {FIT_FILE: _fit(cohort, result, group, cox)}
    calibrated = [years for years in regression.calibration if years.points]
    pictures = {
        "curves": plots.curves(curves, result.columns["time"]),
        "search": scanned and plots.search(scanned, group.variable.column),
        "forest": cox and plots.forest(regression.effects),
        "nomogram": cox and plots.nomogram(cox),
        "calibration": plots.calibration(calibrated) if calibrated else None,
    }
    files["report.html"] = render_page("survival.html", result, plots=pictures)
    publish_result(out, result, files, [table], keep=cohort is not None)
    return result


def _grouped(patients: Patients, study: Study) -> tuple[Patients, CutScan | None]:
    group = patients.group
    if study.search:
        scanned = scan(group.variable.column, group.values, patients.time, patients.event)
        return replace(patients, group=group.split([scanned.best])), scanned
    return replace(patients, group=group.split(study.cuts) if study.cuts else group), None


def _horizon(wanted: float | None, followed: float) -> float:
    if wanted is not None and not 0 < wanted <= followed:
        raise GastropathError(
            f"One group is followed only up to {followed:g}. Give a --horizon between 0 and that."
        )
    return wanted or followed


def _corrected(test: Test, scanned: CutScan | None) -> tuple[Test, CutSearch | None]:
    if scanned is None:
        return test, None
    search = CutSearch(
        cut=scanned.best,
        tried=len(scanned.cuts),
        permutations=PERMUTATIONS,
        p=max(scanned.p, test.p or 0),
        p_uncorrected=test.p,
    )
    return test if test.p is None else test.model_copy(update={"p": search.p}), search


def _stratified(patients: Patients) -> Test:
    if patients.strata is None:
        return Test(reason="no --strata was given")
    known = ~np.isnan(patients.strata.values)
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
