import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import multivariate_logrank_test
from typer.testing import CliRunner

import gastropath
from gastropath import GastropathError
from gastropath.cases.fit_file import read_fit
from gastropath.cli import app
from gastropath.scoring.fitted import apply_fit
from gastropath.survival_analysis.plots import nomogram_scales
from gastropath.survival_analysis.search import scan

SMALL = {"months": [2, 4, 14, 20, 1, 3, 5, 16], "dead": [1, 1, 1, 0] * 2, "arm": [*"aaaabbbb"]}


@pytest.fixture
def survival(sheet, tmp_path):
    def run(columns=SMALL, **options):
        options = {"time": "months", "event": "dead", "group": "arm"} | options
        return gastropath.survival(sheet("patients", **columns), tmp_path / "out", **options)

    return run


def cohort(size=300):
    random = np.random.default_rng(1)
    age, til = random.integers(40, 90, size), random.uniform(0, 50, size).round(1)
    death = random.exponential(25 * np.exp((65 - age) / 30 + 1.2 * (til > 28)))
    seen = random.uniform(20, 100, size)
    months, dead = np.minimum(death, seen).round(1), (death < seen).astype(int)
    arm = random.choice([*"abc"], size)
    return pd.DataFrame({"months": months, "dead": dead, "age": age, "til_index": til, "arm": arm})


def test_the_tcga_figure(data, tmp_path):
    options = ["--time", "Overall Survival (Months)", "--event", "Overall Survival Status"]
    options += ["--group", "Diagnosis Age", "--cut", "65", "--out", str(tmp_path)]
    done = CliRunner().invoke(app, ["survival", str(data / "survival/tcga-stad.tsv"), *options])
    assert "432 patients, 168 events" in done.output
    result = json.loads((tmp_path / "result.json").read_bytes())
    assert result["logrank"]["chi2"] == pytest.approx(5.710, abs=5e-4)
    assert result["logrank"]["p"] == pytest.approx(0.0169, abs=5e-5)
    assert sum(len(left["rows"]) for left in result["left_out"]) == 8


def test_figures_worked_out_by_hand(survival):
    result = survival()
    first, second = result.groups
    assert (first.one_year.value, second.one_year.value) == pytest.approx((0.5, 0.25))
    assert result.horizon == 16
    assert (first.restricted_mean, second.restricted_mean) == pytest.approx((9, 6.25))
    assert [one.reason for one in result.cox.calibration] == ["follow-up is too short"] * 2


def test_three_groups_agree_with_lifelines_and_strata_remove_confounding(survival):
    table = cohort()
    table["old"], table["arm"] = table.age > 65, np.where(table.age > 75, "c", table.arm)
    result = survival(table.to_dict("list"), strata="old")
    expected = multivariate_logrank_test(table.months, table.arm, table.dead)
    assert (result.logrank.chi2, result.logrank.df) == (pytest.approx(expected.test_statistic), 2)
    assert result.stratified_logrank.chi2 < result.logrank.chi2 / 2


def test_a_saved_model_and_its_nomogram_predict_what_lifelines_does(survival, tmp_path):
    table = cohort()
    options = {"group": "til_index", "search": True, "covariates": ["age"], "cohort": "Ward 4"}
    result = survival(table.to_dict("list"), **options)
    assert 24 < result.search.cut < 32
    assert result.logrank.p == result.search.p > result.search.p_uncorrected
    frame = table[["months", "dead", "age"]].assign(high=table.til_index > result.search.cut)
    patient = pd.DataFrame({"age": [70], "high": [True]})
    fitter = CoxPHFitter().fit(frame, "months", "dead")
    expected = fitter.predict_survival_function(patient).loc[:36].iloc[-1, 0]

    fit = read_fit(tmp_path / "out" / "fit.json")
    fitted = apply_fit(fit, {"age": 70, "til_index": 40})
    assert fitted.cox.survival[3] == pytest.approx(expected)
    assert fitted.cut_off.group == result.groups[1].name

    scales = {n: {text: at for at, text in ticks} for n, ticks in nomogram_scales(fit.cox)}
    points = scales["age"]["70"] + scales["til_index"][fitted.cut_off.group]
    at, chances = np.array([(at, int(t[:-1])) for t, at in scales["3-year survival"].items()]).T
    read_off = np.interp(points * scales["Total points"]["100"] / 100, at, chances)
    assert read_off == pytest.approx(100 * expected, abs=0.5)
    for point in result.cox.calibration[0].points:
        assert point.observed.value == pytest.approx(point.predicted, abs=0.15)


def test_the_search_finds_no_more_in_noise_than_chance():
    random = np.random.default_rng(0)
    found = [scan("x", *random.random((2, 80)), np.ones(80)).p < 0.1 for _ in range(60)]
    assert 1 <= sum(found) <= 11


def test_what_cannot_be_worked_out_is_null_with_a_reason(survival):
    result = survival(SMALL | {"dead": [0] * 8, "t": SMALL["months"]}, time="t")
    assert (result.logrank.p, result.logrank.reason) == (None, "there are no events")
    assert "--unit" in result.groups[0].one_year.reason
    assert (result.cox.c_index, result.groups[0].median.value) == (None, None)
    assert "converge" in survival(SMALL | {"dead": [1] * 4 + [0] * 4}).cox.reason
    assert survival(SMALL | {"arm": ["a"] * 8}).logrank.reason == "there is only one group"
    assert "never at risk" in survival(strata="arm").stratified_logrank.reason


def test_rows_left_out_are_counted(survival):
    gaps = {"arm": ["", *"aAabbbb"], "size": [1, None, 3, 1, 5, 2, 4, 4], "dead": [*"22212221"]}
    result = survival(SMALL | gaps, covariates=["size"], event_value="2")
    assert [left.rows for left in result.left_out] == [[2], [3]]
    assert (result.patients, result.events, result.cox.patients) == (7, 5, 6)


TWO_TIMES = [
    ["P1", "Dead", "[Not Available]", "100"],
    ["P2", "Dead", "50", "300"],
    ["P3", "Alive", "500", "[Not Applicable]"],
    ["P4", "Dead", "20", "[Not Available]"],
    ["P5", "Alive", "200", "'--"],
    ["P6", "Dead", "", "400"],
]
NAMES = ["bcr_patient_barcode", "vital_status", "days_to_last_contact", "days_to_death"]
OTHER_NAMES = ["bcr_patient_barcode", "vital", "last_contact_days_to", "death_days_to"]
ELEMENTS = ["CDE_ID:2003301", "CDE_ID:5", "CDE_ID:3008273", "CDE_ID:3165475"]
TYPES = [["#STRING", "STRING", "NUMBER", "NUMBER"], ["#1", "1", "1", "1"]]


@pytest.fixture
def tcga(tmp_path):
    def run(rows, time=NAMES[2:]):
        (tmp_path / "t.tsv").write_text("\n".join(map("\t".join, rows)))
        table = tmp_path / "t.tsv"
        return gastropath.survival(table, tmp_path / "out", time=time, event="vital_status")

    return run


@pytest.mark.parametrize(
    ("rows", "extra"),
    [
        ([NAMES, *TWO_TIMES], 0),
        ([NAMES, OTHER_NAMES, ELEMENTS, *TWO_TIMES], 2),
        ([OTHER_NAMES, NAMES, ELEMENTS, *TWO_TIMES], 1),
        (
            [["#Patient ID", *NAMES[1:]], ["#Its", "a", "b", "c"], *TYPES, OTHER_NAMES, *TWO_TIMES],
            4,
        ),
        ([["#Name", "a", "b", "c"], ["#Its", "a", "b", "c"], *TYPES, NAMES, *TWO_TIMES], 0),
        ([NAMES, *sorted(TWO_TIMES * 2)], 6),
    ],
    ids=["plain", "biotab", "biotab's second", "cbioportal", "cbioportal's last", "gdc"],
)
def test_tcgas_tables_give_one_curve_as_they_come(tcga, rows, extra):
    result = tcga(rows)
    assert (result.patients, result.events, result.unit) == (5, 3, "days")
    assert [(group.name, group.median.value) for group in result.groups] == [("All patients", 400)]
    assert sum(len(left.rows) for left in result.left_out) == extra + 1


@pytest.mark.parametrize(
    ("time", "cause"),
    [(NAMES[2], "3 of the 5 events have no time"), (NAMES[3], "2 of the 2 patients without")],
)
def test_one_of_two_time_columns_is_refused(tcga, time, cause):
    with pytest.raises(GastropathError, match=cause):
        tcga([NAMES, *TWO_TIMES, ["P7", "Dead", "", "9"]], time)


def test_covariates_need_no_group(survival):
    result = survival(cohort().to_dict("list"), group=None, covariates=["age"])
    assert [effect.name for effect in result.cox.effects] == ["age, per unit"]


def test_total_gastrectomies_are_patients_and_a_sum_is_counted(survival):
    operations = {"operation": ["Distal"] * 4 + ["Total"] * 4}
    assert survival(operations | SMALL).patients == 8
    summed = {"name": [*"abc", "Total"], "months": [1, 2, 3, 6], "dead": [1, 0, 0, 1]}
    (left,) = survival(summed, group=None).left_out
    assert (left.rows, left.reason) == ([5], "taken for a sum")


def test_users_text_stays_text(survival, tmp_path):
    names = ["_$\\x$<script>", "胃\x01&"]
    survival(SMALL | {"arm": names * 4}, cohort="<script>")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert page.count("src=") == page.count('src="data:')
    curves = base64.b64decode(re.search('base64,([^"]+)', page)[1])
    assert list(ElementTree.fromstring(curves).itertext()).count(names[0]) == 2


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"dead": [1, 2] * 4}, {}, "row 3 has “2”.*--event-value"),
        ({"dead": [*"abcabcab"]}, {"event_value": "a"}, "one other value"),
        ({"censored": [1, 0] * 4}, {"event": "censored"}, "an event or none.*--event-value"),
        ({"months": [-1] * 8}, {}, "row 2 has “-1”"),
        ({"patient": [*"12345677"]}, {}, "row 8 has “7”, row 9"),
        ({}, {"group": "months", "cuts": [99]}, "no group empty"),
        ({}, {"cuts": [1], "search": True}, "either"),
        ({"arm": [1] * 8}, {"search": True}, "No cut-off"),
        ({"arm": ["", "", "", "a", "", "b", "b", "b"]}, {}, "4 of the 6 events"),
        ({}, {"group": None, "cuts": [1]}, "need a --group"),
        ({"days": [1] * 8}, {"time": ["months", "days"]}, "different units"),
        ({}, {"horizon": 17}, "only up to 16"),
        ({}, {"measures": {"arm": "height"}}, "not a figure"),
        (cohort(40).to_dict("list"), {"group": "age"}, "--cut X or --search"),
    ],
)
def test_bad_input_is_refused(survival, tmp_path, columns, options, cause):
    with pytest.raises(GastropathError, match=cause):
        survival(SMALL | columns, **options)
    assert not (tmp_path / "out").exists()


def test_other_results_are_not_replaced(survival, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "result.json").write_text('{"biopsies": []}')
    with pytest.raises(GastropathError, match="another command"):
        survival()
