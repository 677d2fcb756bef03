import json
import math

import pytest

import gastropath
from builders import area, biopsy, cells
from gastropath import GastropathError
from gastropath.objects.geojson import to_geojson
from gastropath.scoring.fitted import Fit, apply_fit

AGE = {"column": "Age", "measure": "age", "least": 40, "most": 90}
TIL = {"column": "TIL", "measure": "til_index", "cuts": [25], "levels": ["up to 25", "over 25"]}
COX = {
    "patients": 200,
    "c_index": 0.7,
    "terms": [{"variable": AGE, "coefficients": [0.05]}],
    "centre": 3,
    "baseline": {"3": 0.5},
}
FIT = {
    "cohort": "Ward <4>",
    "outcome": "Months",
    "patients": 200,
    "cut_off": {"variable": TIL, "one_year": [0.4, 0.8], "p": 0.01},
    "cox": COX,
}


@pytest.fixture
def report(tmp_path):
    objects = [*biopsy("A1"), area(0, 500, 900, 400, "PCC"), cells([(9, 600)], "Lymphocyte")]
    objects.append(cells([(20, 600), (30, 600), (40, 990)], "Other nucleus"))
    (tmp_path / "case.geojson").write_bytes(to_geojson(objects))

    def run(fit, **options):
        (tmp_path / "fit.json").write_text(json.dumps(fit))
        options |= {"mpp": 1, "fit": tmp_path / "fit.json"}
        return gastropath.report(tmp_path / "case.geojson", tmp_path / "out", **options)

    return run


def test_the_report_uses_the_fit_and_names_the_cohort(report, tmp_path):
    fitted = report(FIT, age=80, sign="Reviewer").prognosis.fitted
    assert (fitted.cut_off.value, fitted.cut_off.group) == (25, "up to 25")
    assert fitted.cox.survival == {3: pytest.approx(0.5**math.e)}
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "Ward &lt;4&gt;" in page
    assert "3-year survival <b>15%" in page


@pytest.mark.parametrize(
    ("variable", "age", "reason"),
    [(AGE, None, "not given"), (AGE, 30, "outside"), ({"column": "Depth"}, 60, "“Depth” is not")],
)
def test_a_covariate_that_the_case_lacks_gives_null(variable, age, reason):
    fit = Fit(**FIT | {"cox": COX | {"terms": [{"variable": variable, "coefficients": [1]}]}})
    fitted = apply_fit(fit, {"age": age, "til_index": None})
    assert (fitted.cox.survival, fitted.cut_off.group) == (None, None)
    assert reason in fitted.cox.reason


@pytest.mark.parametrize(
    "fit",
    [
        [],
        FIT | {"cohort": ""},
        FIT | {"cut_off": FIT["cut_off"] | {"variable": TIL | {"cuts": [9]}}},
    ],
)
def test_a_faulty_fit_is_refused(report, fit):
    with pytest.raises(GastropathError, match="not a saved fit"):
        report(fit)
