import json

import pytest

import gastropath
from builders import area
from gastropath import GastropathError
from gastropath.audits.comparison import finding_of
from gastropath.cases.organs import organ_of, organ_of_site
from gastropath.cases.screening import ModelClass
from gastropath.objects.geojson import to_geojson

ODD = "=</script><b>007"


def findings(result):
    return [(case.case, case.finding) for case in result.cases]


@pytest.fixture
def day(sheet, slides, finds, tmp_path):
    """The stomach's model always finds carcinoma, and the colorectum's never."""
    rows = [
        ("1", "a.tif", "stomach", "C16.3"),
        ("2", "b.tif", "Rectum, biopsy", "Adenocarcinoma"),
        ("2", "c.tif", "Duodenum", "Normal"),
        ("3", "gone.tif", "colon", "Normal"),
        (ODD, "d.tif", "Gastric antrum", "Gastritis <i>; negative for malignancy"),
        ("4", "e.tif", "", "Normal"),
        ("5", "f.tif", "stomach", ""),
    ]
    slides("a.tif", "b.tif", "d.tif")
    columns = zip(("case", "slide", "organ", "diagnosis"), zip(*rows, strict=True), strict=True)
    cases, models = sheet("day", **dict(columns)), {"stomach": finds["M"], "colon": finds["N"]}
    return lambda **more: gastropath.audit(cases, tmp_path / "out", **{"models": models} | more)


def test_missed_cancers_come_first_and_unchecked_cases_never_agree(day, tmp_path):
    result = day()
    assert findings(result) == [
        (ODD, "possible missed cancer"),
        ("2", "model found less"),
        *((case, "not checked") for case in "5234"),
        ("1", "agreeing"),
    ]
    assert [case.case for case in result.cases if case.failed] == ["3"]
    assert result.left_out[0].rows == [4, 5, 7, 8]
    assert b"'=</script>" in (tmp_path / "out/worklist.csv").read_bytes()
    assert day(progress=lambda *_: pytest.fail("The model ran again.")).cases == result.cases


@pytest.mark.parametrize(
    ("signed", "model", "gap", "finding"),
    [
        ("U", "M", None, "possible missed cancer"),
        ("D", "M", "blurred", "possible missed cancer"),
        ("N", "D", None, "possible missed dysplasia"),
        ("D", "D", "blurred", "not checked"),
        ("N", None, "blurred", "not checked"),
        ("U", "N", None, "diagnosis uncategorised"),
    ],
)
def test_findings(signed, model, gap, finding):
    assert finding_of(signed, ModelClass(label=model, model="1", gap=gap)) == finding


def test_organs():
    headings = ("Corpus", "Uterine corpus", "Cecum", "Stomach and duodenum")
    organs = ["stomach", "uterine corpus", "colorectum", "stomach and duodenum"]
    assert list(map(organ_of, headings)) == organs
    gastric = ("Antrum, biopsy x2", "Body, greater curvature", "Antrum and corpus", "Cardia")
    assert set(map(organ_of, gastric)) == set(map(organ_of_site, gastric)) == {"stomach"}
    assert set(map(organ_of_site, ("A1", "Maxillary antrum", "Polyp"))) == {""}


def test_a_verdict_holds_however_the_sheets_path_is_spelt(sheet, tmp_path):
    cases = sheet("day", case=["1"], slide=["a.tif"], organ=["skin"], icd10=["K29.7"])
    verdict = {"case": "1", "organ": "skin", "verdict": "N", "signed_class": "N", "reviewer": "R"}
    verdict |= {"time": "2026-01-01T00:00Z", "slides": [{"path": str(tmp_path / "a.tif")}]}
    (out := tmp_path / "out").mkdir()
    (out / "verdicts.json").write_text(json.dumps({"verdicts": [verdict]}))
    assert gastropath.audit(out / ".." / cases.name, out).cases[0].settled


def test_a_batch_serves_only_with_the_models_own_word(sheet, slides, finds, tmp_path):
    slides("in/plain.tif", "in/marked.tif", "in/more.tif", "extra.tif")
    drawn = [area(0, 0, 1000, 700, name="A1"), area(100, 100, 500, 500, "TACG2")]
    (tmp_path / "in/marked.geojson").write_bytes(to_geojson(drawn))
    gastropath.batch(tmp_path / "in", tmp_path / "batch", only="lesions", models=[finds["N"]])
    cases = sheet(
        "signed",
        case=["PLAIN", "marked", "more", "more", "absent"],
        slide=["", "", "in/more.tif", "extra.tif", ""],
        diagnosis=["Gastritis", "Carcinoma", "Gastritis", "Adenoma", "Gastritis"],
    )
    options = {"batch": tmp_path / "batch", "models": {"stomach": finds["N"]}}
    assert findings(gastropath.audit(cases, tmp_path / "out", **options)) == [
        ("marked", "model found less"),
        ("more", "model found less"),
        ("absent", "not checked"),
        ("PLAIN", "agreeing"),
    ]
    assert {folder.name for folder in (tmp_path / "out/cases").iterdir()} == {"marked", "more"}


def test_bad_input_is_refused(sheet, day, tmp_path):
    twice = sheet("twice", case=["1", "1"], icd10=["K29.7", "C16.9"])
    with pytest.raises(GastropathError, match="--batch"):
        gastropath.audit(twice, tmp_path / "out")
    with pytest.raises(GastropathError, match="row 2 has “1”, row 3"):
        gastropath.audit(twice, tmp_path / "out", batch=tmp_path)
    with pytest.raises(GastropathError, match="no finished batch"):
        day(batch=tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/verdicts.json").write_text("{")
    with pytest.raises(GastropathError, match="no readable verdicts"):
        day()
    assert (tmp_path / "out/verdicts.json").read_text() == "{"


@pytest.mark.parametrize("from_batch", [False, True])
def test_a_specimen_without_an_he_slide_never_agrees(sheet, slides, finds, tmp_path, from_batch):
    slides("a.tif", "c.tif")
    columns = {"site": ["antrum", "corpus", "A antrum L2", "antrum"], "stain": ["", "PAS"] * 2}
    files = [f"{name}.tif" for name in "abcd"]
    cases = sheet("day", case=list("1122"), slide=files, diagnosis=["Gastritis"] * 4, **columns)
    options = {"models": {"stomach": finds["N"]}}
    if from_batch:
        gastropath.batch(cases, tmp_path / "batch", only="lesions", models=[finds["N"]])
        cases = sheet("signed", case=["1", "2"], diagnosis=["Gastritis"] * 2)
        options = {"batch": tmp_path / "batch"}
    result = gastropath.audit(cases, tmp_path / "out", **options)
    assert findings(result) == [("1", "not checked"), ("2", "agreeing")]
    assert "“corpus” has no H&E slide" in result.cases[0].reason
