from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gastropath
from builders import biopsy
from gastropath import GastropathError
from gastropath.objects.geojson import to_geojson
from gastropath.workflow.folder import publish
from gastropath.workflow.issuing import safe_name

OLD, NEW = {"a": b"old a", "b": b"old b"}, {"a": b"new a", "b": b"new b"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def earlier(folder):
    return [contents(path) for path in sorted(folder.glob("earlier/*"))]


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_the_second_file_leaves_the_earlier_results(
    tmp_path, monkeypatch, method, failure
):
    publish(tmp_path, OLD)
    real = getattr(Path, method)

    def failing(path, *arguments):
        if path.name == "b":
            raise failure
        return real(path, *arguments)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises((GastropathError, KeyboardInterrupt)):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == OLD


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


def test_an_input_in_the_output_folder_is_never_changed(tmp_path):
    source = tmp_path / "objects.geojson"
    source.write_bytes(content := to_geojson(biopsy("A1", 40)))
    assert gastropath.report(source, tmp_path, mpp=1).biopsies[0].im_score == 2
    with pytest.raises(GastropathError, match="replace the input"):
        gastropath.report(source, tmp_path, mpp=1, sign="Reviewer")
    with pytest.raises(GastropathError, match="replace the input"):
        gastropath.analyze("slide.svs", tmp_path, annotations=source)
    assert source.read_bytes() == content


@pytest.mark.parametrize(
    ("text", "name"), [("../../x", "x"), ("C:\\a b", "C_a_b"), ("..", "unnamed"), ("NUL", "NUL_")]
)
def test_names_cannot_steer_a_path(text, name):
    assert safe_name(text) == name
