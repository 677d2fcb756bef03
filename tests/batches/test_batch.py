import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import gastropath
from builders import area
from gastropath import GastropathError
from gastropath.cases.pool import share_out
from gastropath.cases.slide_folder import cases_in_folder
from gastropath.cases.store import sole_run
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.storage.tables import read_sheet


def states(result):
    return {case.case: case.state for case in result.cases}


def test_a_sheet_gives_reports_and_tables_that_agreement_reads(sheet, slides, finds, tmp_path):
    (tmp_path / "broken.tif").write_bytes(b"no slide")
    odd, out = "=../<b>x", tmp_path / "out"
    cases = sheet(
        "day",
        case=["007", "007", odd, "3", "4", "5"],
        slide=[*slides("a.tif", "b.tif", "c.tif"), "broken.tif", "gone.tif", "colon.tif"],
        site=["antrum", "corpus", "antrm", "", "", ""],
        age=[70, "", "", "", "", ""],
        organ=["Stomach", "", "", "", "", "Sigmoid colon"],
    )
    result = gastropath.batch(cases, out, models=[finds["N"]])
    assert states(result) == {"007": "analysed", odd: "analysed", "3": "failed", "4": "failed"}
    assert [case.note[:10] for case in result.cases[1:]] == [
        "Row 4: “an",
        "broken.tif",
        "Row 6: The",
    ]
    assert result.left_out[0].rows == [7]
    assert {report.parent.parent for report in tmp_path.rglob("report.pdf")} == {out / "cases"}
    page = (out / "index.html").read_text(encoding="utf-8")
    assert "<b>x" not in page and 'href="cases/007/report.html"' in page
    assert b"'=../" in (out / "cases.csv").read_bytes()
    table = read_sheet(out / "cases.xlsx", ["case"])
    assert table.texts("case") == ["007", odd, "3", "4"]
    assert table.texts("suggested_class") == ["N", "N", "", ""]
    assert table.numbers("age") == [70, None, None, None]
    biopsies = read_sheet(out / "biopsies.csv", ["case"])
    assert biopsies.texts("site") == ["antrum", "corpus", ""]
    names = {column: biopsies.texts(column) for column in ("case", "biopsy")}
    reader = sheet("reader", **names, glands=[1, 2, 3], icd10=["K29.7"] * 3)
    model = [out / "biopsies.csv", out / "cases.csv"]
    agreed = gastropath.agreement(reader, tmp_path / "agreement", model=model)
    assert agreed.raters == ["reader", "model"]
    assert "reader.csv" not in [left.sheet for left in agreed.left_out]


def test_only_what_changed_is_redone(slides, finds, tmp_path):
    def run(label="N"):
        folder, out = tmp_path / "in", tmp_path / "in" / "out"
        return states(gastropath.batch(folder, out, only="lesions", models=[finds[label]]))

    slides("in/a.tif", "in/b.tif", "in/c.tif")
    assert set(run().values()) == {"analysed"}
    assert set(run().values()) == {"unchanged"}
    slides("in/a.tif")
    (tmp_path / "in/out/cases/b/report.pdf").unlink()
    assert run() == {"a": "analysed", "b": "analysed", "c": "unchanged"}
    assert set(run("M").values()) == {"analysed"}
    assert not list(tmp_path.rglob("earlier"))
    assert read_sheet(tmp_path / "in/out/biopsies.csv", ["case"]).texts("glands") == [""] * 3


@pytest.mark.parametrize("sign", ["Reviewer", None])
def test_a_pathologists_results_are_never_lost(slides, finds, tmp_path, sign):
    def run(label, **options):
        options |= {"only": "lesions", "models": [finds[label]]}
        return gastropath.batch(tmp_path / "in", tmp_path / "out", **options).cases[0]

    slides("in/a.tif")
    run("N")
    folder, corrected = tmp_path / "out/cases/a", tmp_path / "corrected.geojson"
    drawn = area(100, 100, 700, 500, "TACG2")
    corrected.write_bytes(to_geojson([*read_objects(folder / "objects.geojson"), drawn]))
    gastropath.report(corrected, folder, sign=sign)
    theirs = (folder / "objects.geojson").read_bytes()
    for label, state in (("N", "edited"), ("M", "held")):
        case = run(label)
        assert (case.state, case.figures["icd10"]) == (state, "C16.9")
        assert (case.figures["high_grade_percent"], case.figures["reviewer"]) == (0, sign)
    assert (folder / "objects.geojson").read_bytes() == theirs
    assert run("M", redo_edited=True).figures["icd10"] is None
    assert [kept.read_bytes() for kept in folder.glob("earlier/*/objects.geojson")] == [theirs]


@pytest.fixture
def lesions(slides, finds, tmp_path, monkeypatch):
    """A batch of two, whose worker is a thread of this process."""

    monkeypatch.setattr("gastropath.cases.pool.Pool._new_process", lambda _: ThreadPoolExecutor(1))
    slides("in/a.tif", "in/b.tif")
    options = {"only": "lesions", "models": [finds["N"]]}
    return lambda **more: gastropath.batch(tmp_path / "in", tmp_path / "out", **options | more)


def test_the_tables_follow_objects_that_were_saved_over_the_batchs(lesions, tmp_path):
    lesions()
    first, second = sorted(tmp_path.glob("out/cases/*/objects.geojson"))
    first.write_bytes(to_geojson([*read_objects(first), area(100, 100, 700, 500, "TACG2")]))
    second.write_bytes(b"{")
    edited, damaged = lesions().cases
    assert (edited.state, edited.figures["icd10"]) == ("edited", "C16.9")
    assert "after its report" in edited.note
    assert (damaged.state, damaged.figures, second.read_bytes()) == ("failed", {}, b"{")


def test_a_folder_of_the_first_release_resumes(lesions, finds, tmp_path):
    reading = lesions().cases[0].reading
    for name in "ab":
        record = tmp_path / f"out/cases/{name}/.gastropath/written.json"
        saved = json.loads(record.read_bytes())
        record.write_text(json.dumps({"files": saved["files"], "keep": False}))
        apart = json.loads(saved["note"]) | {"files": saved["files"], "replaced": []}
        (tmp_path / f"out/.gastropath/cases/{name}.json").write_text(json.dumps(apart))
    objects = shutil.copy(tmp_path / "out/cases/b/objects.geojson", tmp_path)
    gastropath.report(objects, tmp_path / "out/cases/b", age=50)
    result = lesions()
    assert (states(result), result.cases[0].reading) == ({"a": "unchanged", "b": "edited"}, reading)
    assert states(lesions(models=[finds["M"]])) == {"a": "analysed", "b": "held"}
    assert not list(tmp_path.rglob("earlier"))


def test_a_full_disk_stops_a_batch_at_once(lesions, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(GastropathError, match="disk is full"):
        lesions(progress=lambda stage, done: done and pytest.fail("It went on."))


def test_batch_and_audit_run_on_the_device_that_is_asked_for(lesions, sheet, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(GastropathError, match="cuda is not available"):
        lesions(device="cuda")
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr("gastropath.models.gpu.find_device", lambda name: torch.device("cpu"))
    assert lesions(device="cuda", models=[]).cases[0].reading.model.endswith(" on cuda")
    assert lesions(models=[]).counts() == {"unchanged": 2}
    signed = sheet("signed", case=["a"], slide=["in/a.tif"], icd10=["K29.7"])
    (case,) = gastropath.audit(signed, tmp_path / "audit", device="mps").cases
    assert case.model.endswith(" on mps")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"slide": ["a.tif", "./a.tif"]}, "row 2 has “a.tif”, row 3 .* one row for each slide"),
        ({"case": ["1", ""]}, "row 3 is empty"),
        ({"age": [50, "old"]}, "row 3 has “old”"),
        ({"age": [500, 50]}, "row 2 has “500”"),
        ({"case": ["a1", "A1"], "age": [50, 60]}, "row 2 has “50”, row 3 has “60”"),
        ({"case": ["1", "1"], "organ": ["stomach", "Stomch"]}, "row 3: “stomch” is no known"),
        ({"organ": ["colon", "skin"]}, "no slide of the stomach"),
    ],
)
def test_a_bad_sheet_is_refused_by_row(sheet, tmp_path, columns, message):
    cases = sheet("day", **{"case": ["1", "2"], "slide": ["a.tif", "b.tif"]} | columns)
    with pytest.raises(GastropathError, match=message):
        gastropath.batch(cases, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_folder_for_results_is_checked_first(sheet, tmp_path):
    cases = sheet("cases", case=["1"], slide=["a.tif"])
    with pytest.raises(GastropathError, match="would replace the input"):
        gastropath.batch(cases, tmp_path)
    with sole_run(tmp_path / "out"), pytest.raises(GastropathError, match="Another run"):
        gastropath.batch(cases, tmp_path / "out")


def test_a_folder_names_its_cases_and_what_it_passes_over(tmp_path):
    for name in ("001.svs", "001.geojson", "x/s.mrxs", "x/s/part.tif", "y.isyntax", "._001.svs"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    listed, unused = cases_in_folder(tmp_path, None, tmp_path / "out")
    drawn = [(one.case, bool(one.slides[0].annotations)) for one in listed]
    assert (drawn, unused) == ([("001", True), ("x/s", False)], ["y.isyntax"])
    (tmp_path / "001-label.jpg").touch()
    with pytest.raises(GastropathError, match="both scans and PNG or JPEG"):
        cases_in_folder(tmp_path, 0.5, tmp_path / "out")
    shutil.copy(tmp_path / "001.svs", tmp_path / "001.tif")
    with pytest.raises(GastropathError, match="same case number"):
        cases_in_folder(tmp_path, None, tmp_path / "out")


@pytest.mark.parametrize(
    ("cores", "gigabytes", "cases", "expected"),
    [(1, 1, 9, (1, 1)), (16, 64, 99, (8, 2)), (16, 5, 99, (2, 8)), (16, 64, 4, (4, 4))],
)
def test_neither_cores_nor_memory_are_oversubscribed(cores, gigabytes, cases, expected):
    assert share_out(cores, gigabytes * 10**9, cases, None) == expected
