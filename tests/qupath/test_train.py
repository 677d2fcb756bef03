"""Training from a real QuPath project. `scenarios/train.groovy` has the steps."""

import json

import pytest

import gastropath

pytest.importorskip("torch", reason="the `train` extra is not installed")


@pytest.fixture(scope="module")
def played(play, small_slide):
    def prepare(folder):
        for n, name in enumerate(("first", "second", "third")):
            small_slide(folder / "slides" / f"{name}.tif", 4300 + 50 * n)

    return play("train", prepare)


def test_the_script_learns_from_the_project_and_the_unsaved_open_image(played):
    folder, noted = played
    assert "Nothing was replaced" in noted["trained"]["output"]
    result = json.loads((folder / "project" / "ours" / "result.json").read_bytes())
    assert result["patients"] == ["B-2"]
    assert result["trained_on"] == {"Lymphocyte": 16, "Other nucleus": 16}
    assert noted["no labels"]["failed"]
    assert "No labels for lesions" in noted["no labels"]["output"]


def test_the_command_reads_the_project_as_saved(played, tmp_path):
    result = gastropath.evaluate(played[0] / "project", tmp_path, task="til")
    assert (result.patients, result.unlabelled) == (["B-0", "B-1"], ["third"])
