"""Held-out patients and slides must teach nothing."""

import pytest

pytest.importorskip("torch", reason="the `train` extra is not installed")

from gastropath.training import atlas, public_sets
from gastropath.training.subjects import lesions


def test_each_patient_of_the_second_laboratory_is_in_one_split(data):
    train, val, test = (public_sets.digestpath(data, split) for split in ("train", "val", "test"))
    patients = [{picture.path.stem[:3] for picture in split} for split in (train, val, test)]
    assert all(patients)
    assert sum(map(len, patients)) == len(set.union(*patients))
    outlined = {field.slide for field in atlas.labelled(data, "lesions-digestpath")}
    assert outlined <= {f"digestpath/{picture.path.name}" for picture in train}


def test_no_held_out_slide_gives_benign_training_fields(tmp_path):
    mimics = {field.slide for field in atlas.labelled(tmp_path, "carcinoma-mimics")}
    held = public_sets.in_split("atlas", "val") + public_sets.in_split("atlas", "test")
    assert mimics.isdisjoint(held)
    assert lesions._BENIGN_SLIDES.keys().isdisjoint(held)
