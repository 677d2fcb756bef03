import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

import gastropath
from gastropath import GastropathError
from gastropath.cli import app
from gastropath.reader_agreement.kappas import compare

# Published examples, as the tests of statsmodels report them: a SAS printout, and Wikipedia's.
SAS = [[0, 4, 1], [0, 8, 0], [0, 1, 5]]
FLEISS = [
    [0, 0, 0, 0, 14],
    [0, 2, 6, 4, 2],
    [0, 0, 3, 5, 6],
    [0, 3, 9, 2, 0],
    [2, 2, 8, 1, 1],
    [7, 7, 0, 0, 0],
    [3, 2, 6, 3, 0],
    [2, 5, 3, 2, 2],
    [6, 5, 2, 1, 0],
    [0, 2, 2, 3, 7],
]
SAS_PAIRS = [(a, b) for a, row in enumerate(SAS) for b, n in enumerate(row) for _ in range(n)]


def pair_of(pairs, copies=1):
    said = {
        rater: {(str(n), str(c)): pair[side] for n, pair in enumerate(pairs) for c in range(copies)}
        for side, rater in enumerate("ab")
    }
    return compare("", {n: str(n) for n in range(4)}, True, said).pairs[0]


def interval(found):
    return pytest.approx((found.value, found.low, found.high), abs=5e-5)


def test_a_pathologists_corrections_do_not_count_as_the_models_figures(sheet, tmp_path):
    scores = {"case": [1, 2, 3, 4], "im_score": [0, 1, 2, 3]}
    model = sheet("biopsies", **scores, review=["not reviewed", "signed", "in review", ""])
    result = gastropath.agreement(sheet("reader", **scores), tmp_path / "out", model=model)
    assert result.scales["im_score"].pairs[0].rated == 2
    assert (result.left_out[0].sheet, result.left_out[0].rows) == ("biopsies.csv", [3, 4])


def test_cohens_kappas_equal_the_published_ones(sheet, tmp_path):
    scores = zip("ab", zip(*SAS_PAIRS, strict=True), strict=True)
    sheets = [sheet(name, case=range(19), im_score=own) for name, own in scores]
    (pair,) = gastropath.agreement(sheets, tmp_path / "out").scales["im_score"].pairs
    assert interval(pair.kappa) == (0.4842, 0.2137, 0.7547)
    assert interval(pair.linear_kappa) == (0.4701, 0.1845, 0.7558)
    assert [row[:3] for row in pair.confusion[:3]] == SAS


def test_fleiss_kappa_equals_the_published_one(sheet, tmp_path):
    stages = [stage for row in FLEISS for stage, n in enumerate(row) for _ in range(n)]
    readers = sheet("all", reader=[*range(14)] * 10, case=sorted([*range(10)] * 14), stage=stages)
    (panel,) = gastropath.agreement(readers, tmp_path / "out").scales["stage"].fleiss
    assert panel.kappa.low < panel.kappa.value == pytest.approx(0.210, abs=5e-4)


def test_alike_biopsies_of_a_case_do_not_narrow_the_interval():
    once, five_times = pair_of(SAS_PAIRS).kappa, pair_of(SAS_PAIRS, 5).kappa
    assert five_times.value == pytest.approx(once.value)
    assert 1 < (five_times.high - five_times.low) / (once.high - once.low) < 1.3


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=20))
def test_weights_follow_the_whole_scale_whichever_scores_occur(pairs):
    found = pair_of(pairs).quadratic_kappa
    if len({score for pair in pairs for score in pair}) == 1:
        assert (found.value, found.reason) == (None, "every rating is in one category")
    else:
        both = zip(*pairs, strict=True)
        expected = cohen_kappa_score(*both, labels=range(4), weights="quadratic")
        assert found.value == pytest.approx(expected, abs=1e-9)


def test_readers_against_the_models_tables(sheet, tmp_path):
    names = {"case": sorted(["01", "02", "03", "04"] * 2), "biopsy": ["A1", "C1"] * 4}
    first = sheet(
        "first",
        **names,
        im_percent=[0, 0, 30, 0, 60, 10, 90, 70],
        icd10=["K29.5", "", "D13.1", "K29.7", "D00.2", "", "K29.7", "c16.3"],
    )
    texts = ["no malignancy", "adenoma", "carcinoma", "carcinoid", "gastritis"]
    second = sheet("second", case=["01", "02", "03", "04", "5"], diagnosis=texts)
    figures = {"im_percent": [0.5, 0, 31, 0, 55, 8, 85, 62], "im_score": [0, 0, 2, 0, 2, 1, 3, 3]}
    biopsies = sheet("biopsies", **names, **figures, til_index=[2, 4, 8, 8, 15, 15, 30, 20])
    cases = sheet(
        "cases",
        case=["01", "02", "03", "04"],
        stage=["0", "II", "II", "IV"],
        icd10=["K29.7"] * 4,
        suggested_icd10=["K29.7", "C16.9", "D00.2", "C16.9"],
        suggested_class=[*"NMMM"],
    )
    arguments = [first, second, "--model", biopsies, "--model", cases, "--out", tmp_path / "out"]
    assert CliRunner().invoke(app, ["agreement", *map(str, arguments)]).exit_code == 0
    result = json.loads((tmp_path / "out" / "result.json").read_bytes())
    same = {name: scale["pairs"][0]["agreement"] for name, scale in result["scales"].items()}
    assert (same["im_bin"], same["im_score"], same["stage"]) == (7 / 8, 7 / 8, 3 / 4)
    assert {
        (one["finding"], one["rater"]): (one["sensitivity"]["value"], one["specificity"]["value"])
        for one in result["accuracy"]
    } == {
        ("cancer", "model"): (1, 2 / 3),
        ("malignant", "second"): (1, 1),
        ("malignant", "model"): (1, 0.5),
    }
    assert result["correlations"][0]["spearman"] > 0.95
    assert [group["name"] for group in result["im_by_stage"]["groups"]] == ["0", "I", "II", "IV"]
    assert [group["median"] for group in result["til_by_grade"]["groups"]] == [3, 8, 15, 25]
    assert result["til_by_grade"]["h"] == pytest.approx(3)
    assert [(left["sheet"], left["rows"]) for left in result["left_out"]] == [("second.csv", [6])]


def test_users_text_stays_text(sheet, tmp_path):
    readers = ["<script>$\\x$"] * 3 + ["b"] * 3
    both = sheet("all", reader=readers, case=[1, 2, 3] * 2, til_index=[5] * 6, grade=readers)
    result = gastropath.agreement(both, tmp_path / "out")
    assert result.correlations[0].pearson is None
    assert "<script" not in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"case": ["01", "02"], "stage": ["I", "V"]}, "row 3 has “V”"),
        ({"case": ["01", "01"], "stage": ["I", "I"]}, "row 2 has “01”, row 3"),
        ({"case": ["01"] * 2, "biopsy": ["A1", "C1"], "stage": ["I", "II"]}, "another value"),
        ({"case": ["1", "2"], "stage": ["I", "II"]}, "leading zeros"),
        ({"case": ["01"], "im_percent": [120]}, "up to 100"),
        ({"case": ["01"], "im_percent": [0.3]}, "fractions"),
        ({"case": ["01"], "colour": ["red"]}, "nothing to compare"),
    ],
)
def test_bad_input_is_refused(sheet, tmp_path, columns, cause):
    good = sheet("good", case=["01", "02"], stage=["I", "II"])
    with pytest.raises(GastropathError, match=cause):
        gastropath.agreement([good, sheet("bad", **columns)], tmp_path / "out")
