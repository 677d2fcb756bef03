from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock, Timeout
from PIL import Image

import gastropath
from builders import area, biopsy
from gastropath import GastropathError
from gastropath.cases.case_folder import safe_name
from gastropath.objects.geojson import to_geojson
from gastropath.storage.folder import publish

OLD, NEW = {"a": b"old a", "b": b"old b"}, {"a": b"new a", "b": b"new b"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def earlier(folder):
    return [contents(path) for path in sorted(folder.glob("earlier/*"))]


def test_a_file_that_is_open_in_another_program_leaves_the_earlier_results(tmp_path, monkeypatch):
    def replace(path, target, real=Path.replace):
        if path == tmp_path / "a":
            raise PermissionError(13, "In use")
        return real(path, target)

    publish(tmp_path, OLD, keep=True)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(GastropathError, match="no other program"):
        publish(tmp_path, NEW)
    assert (contents(tmp_path), earlier(tmp_path)) == (OLD, [])


def test_results_that_can_be_made_again_are_replaced(tmp_path):
    publish(tmp_path, OLD | {"c": b"no longer made"})
    (tmp_path / "notes").write_bytes(b"the user's")
    publish(tmp_path, NEW)
    assert (contents(tmp_path), earlier(tmp_path)) == (NEW | {"notes": b"the user's"}, [])


def test_signed_and_edited_results_are_kept(tmp_path):
    publish(tmp_path, OLD, keep=True)
    publish(tmp_path, NEW)
    (tmp_path / "a").write_bytes(b"corrected")
    publish(tmp_path, NEW)
    assert earlier(tmp_path) == [OLD, NEW | {"a": b"corrected"}]


def test_runs_at_once_leave_one_whole_set(tmp_path):
    sets = [dict.fromkeys("abcd", bytes([n])) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: publish(tmp_path, files), sets))
    assert contents(tmp_path) in sets
    assert earlier(tmp_path) == []


def test_unsigned_corrections_outlast_the_next_run(tmp_path):
    source, out = tmp_path / "in.geojson", tmp_path / "out"
    for drawn in ([], [area(10, 10, 500, 500, "TACG2")], []):
        source.write_bytes(to_geojson(biopsy("A1", glands=1) + drawn))
        gastropath.report(source, out, mpp=1)
    (kept,) = earlier(out)
    assert b"TACG2" in kept["objects.geojson"]


def test_a_case_never_replaces_another_commands_results(tmp_path):
    publish(tmp_path, files := {"result.json": b'{"command": "audit"}'}, command="audit")
    with pytest.raises(GastropathError, match="another command"):
        gastropath.analyze("slide.svs", tmp_path)
    with pytest.raises(GastropathError, match="another command"):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == files


def test_a_report_in_place_keeps_other_runs_from_its_objects(tmp_path):
    def intrude(stage, done):
        if done == 0:
            with pytest.raises(Timeout), FileLock(tmp_path / ".gastropath/lock", blocking=False):
                pass

    files = [tmp_path / f"objects-{n}-slide.geojson" for n in (1, 2)]
    publish(tmp_path, {f.name: to_geojson(biopsy(f"A{n}", glands=1)) for n, f in enumerate(files)})
    gastropath.report(files, tmp_path, mpp=1, progress=intrude)
    assert sorted(tmp_path.glob("*.geojson")) == files
    publish(tmp_path, NEW)
    assert contents(tmp_path) == NEW
    assert {file.name for file in files} < earlier(tmp_path)[0].keys()


def test_an_input_in_the_output_folder_is_never_changed(tmp_path):
    Image.new("RGB", (8, 8), "pink").save(slide := tmp_path / "slide.png")
    source = tmp_path / "objects.geojson"
    source.write_bytes(content := to_geojson(biopsy("A1", 40)))
    assert gastropath.report(source, tmp_path, mpp=1).biopsies[0].im_score == 2
    with pytest.raises(GastropathError, match="replace the input"):
        gastropath.report(source, tmp_path, mpp=1, sign="Reviewer")
    with pytest.raises(GastropathError, match="replace the input"):
        gastropath.analyze(slide, tmp_path, annotations=source, mpp=1)
    assert source.read_bytes() == content


@pytest.mark.parametrize(
    ("text", "name"), [("../../x", "x"), ("C:\\a b", "C_a_b"), ("..", "unnamed"), ("NUL", "NUL_")]
)
def test_names_cannot_steer_a_path(text, name):
    assert safe_name(text) == name
