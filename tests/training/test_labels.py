"""Which pixels are labels. One pixel is 1 µm."""

import numpy as np
import pytest
import shapely

from builders import area, cells, gland, suspected
from gastropath import GastropathError
from gastropath.objects import PathObject
from gastropath.slides.files import picture_slide
from gastropath.training.lab.labels import Reviewed
from gastropath.training.lab.lesion_classes import allowed
from gastropath.training.lab.places import quotas
from gastropath.training.lab.sources import Reading, materials

pytest.importorskip("torch", reason="the `train` extra is not installed")

from gastropath.training.subjects import SUBJECTS, lesions

SLIDE = picture_slide(np.zeros((1000, 1000, 3), np.uint8), 1.0)
ANALYSED = {"gastropath.model.glands": "1", "gastropath.model.metaplasia": "1"}


@pytest.fixture(autouse=True)
def all_is_tissue(monkeypatch):
    monkeypatch.setattr(lesions, "find_tissue", lambda slide: slide.outline)


def labels_of(task, *objects, signed=False, notes=ANALYSED):
    biopsy = area(0, 0, 800, 800, name="A1", metadata=notes)
    return SUBJECTS[task].labels(Reviewed(SLIDE, [biopsy, *objects], signed, whole=False))


def label_at(found, x, y):
    return next((k for k, r in found.regions.items() if r.intersects(shapely.Point(x, y))), None)


def test_unreviewed_findings_and_other_programs_detections_are_no_labels():
    foreign = area(300, 300, 50, 50, "Gland", kind="detection")
    objects = (gland(0, 0), foreign, suspected(0, 0, 99, 99), cells([(5, 5)], "Lymphocyte"))
    for task in ("glands", "metaplasia", "til", "lesions"):
        found = labels_of(task, *objects)
        assert found.area.is_empty
        assert not any(found.counts.values())


def test_a_drawn_gland_labels_itself_and_a_rim_but_not_its_neighbour():
    rejected = area(400, 400, 50, 50, "Rejected", measurements=gland(0, 0).measurements)
    found = labels_of("glands", area(100, 100, 50, 50, "Gland"), gland(151, 100), rejected)
    places = [(120, 120), (97, 120), (153, 120), (80, 120), (420, 420)]
    assert [label_at(found, *xy) for xy in places] == [
        "Gland",
        "Not gland",
        None,
        None,
        "Not gland",
    ]


def test_a_sign_off_confirms_only_the_glands_that_were_scored():
    objects = (gland(0, 0), area(200, 0, 99, 99, "Tumor"), area(400, 0, 99, 99, "Ignore*"))
    found = labels_of("glands", *objects, signed=True)
    places = [(20, 20), (100, 100), (220, 20), (420, 20), (900, 900)]
    assert [label_at(found, *xy) for xy in places] == ["Gland", "Not gland", None, None, None]
    assert labels_of("glands", *objects, signed=True, notes={}).area.is_empty
    unfit = ANALYSED | {"gastropath.unfit": "blurred"}
    assert labels_of("metaplasia", *objects, signed=True, notes=unfit).area.is_empty


def test_metaplasia_follows_reclassified_accepted_and_annotated_glands():
    found = labels_of(
        "metaplasia",
        gland(0, 0, True, call=False),
        gland(100, 0, Reviewed=1),
        gland(200, 0),
        area(190, 0, 70, 70, "IM"),
        gland(300, 0, True),
    )
    assert [label_at(found, x, 20) for x in (20, 120, 220, 320)] == ["IM", "Not IM", "IM", None]


def test_a_signed_biopsy_is_negative_only_without_a_neoplasm_or_an_open_question():
    assert label_at(labels_of("lesions", signed=True), 500, 500) == "Negative"
    for item in (area(0, 0, 99, 99, "GINL"), area(0, 0, 99, 99, "Tumr"), suspected(0, 0, 99, 99)):
        assert label_at(labels_of("lesions", item, signed=True), 500, 500) is None


def test_a_checked_area_and_a_rejected_suspicion_are_negative():
    rejected = area(500, 500, 99, 99, "Rejected", measurements=suspected(0, 0, 1, 1).measurements)
    found = labels_of(
        "lesions", area(0, 0, 300, 300, "Checked"), area(0, 0, 99, 99, "PCC"), rejected
    )
    labelled = [label_at(found, at, at) for at in (50, 200, 400, 550)]
    assert labelled == ["PCC", "Negative", None, "Negative"]


def test_only_drawn_cells_count_even_after_a_sign_off():
    drawn = PathObject(shapely.MultiPoint([(10, 10), (30, 30)]), "annotation", "Lymphocyte")
    found = labels_of("til", drawn, cells([(50, 50)], "Other nucleus"), signed=True)
    assert found.counts == {"Lymphocyte": 2, "Other nucleus": 0}
    assert found.area.area < 60


def test_a_rare_label_gets_as_many_pieces_as_a_common_one():
    shares = quotas([["common", "rare"], *[["common"]] * 99], 20)
    assert shares[0]["rare"] == sum(own.get("common", 0) for own in shares) == 20


def test_a_classifier_without_a_benign_class_is_not_offered_for_analysis():
    assert "no benign class" in SUBJECTS["lesions"].caution(["PCC", "TACG1"])
    assert "ADI" in SUBJECTS["lesions"].caution(["ADI", "Tumor"])
    assert SUBJECTS["lesions"].caution(["NG", "Tumor"]) is None


def patients(root, names, pattern=None):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [(m.label, m.patient) for m in materials([root], Reading(patient_pattern=pattern))]


def test_size_folders_are_not_taken_for_classes(tmp_path):
    names = [f"{size}/{kind}/{kind}-1.png" for size in (80, 160) for kind in ("Normal", "Abnormal")]
    with pytest.raises(GastropathError, match=r"each hold Abnormal, Normal\. .*160"):
        patients(tmp_path, names)
    assert patients(tmp_path / "80", ["Normal/.cache/1.png"]) == [("Abnormal", ""), ("Normal", "")]


def test_patients_folders_are_read_and_a_pattern_may_not_span_folders(tmp_path):
    names = [f"{kind}/{patient}/x_1.png" for kind in "AB" for patient in ("p1", "p2")]
    assert patients(tmp_path, names, "^([^/]+)/")[:2] == [("A", "p1"), ("A", "p2")]
    with pytest.raises(GastropathError, match="could count as several"):
        patients(tmp_path, names, "^([^_]+)_")


def test_a_patient_named_on_one_slide_is_that_of_the_whole_case(tmp_path):
    (sheet := tmp_path / "a.csv").write_text("case,slide,patient\nC1,1.svs,P\nC1,2.svs,\nC2,3.svs,")
    assert [m.patient for m in materials([sheet], Reading())] == ["P", "P", "C2"]
    sheet.write_text("case,slide,patient\nC1,1.svs,P\nC1,2.svs,Q")
    with pytest.raises(GastropathError, match="patients P and Q"):
        materials([sheet], Reading())


def test_a_label_allows_the_classes_that_would_be_right():
    classes = ["Negative", "GINL", "Differentiated", "Undifferentiated"]
    assert allowed("Tumor", classes) == ("Differentiated", "Undifferentiated")
    found = [allowed(label, classes) for label in ("TACG2", "PCC", "GT", "GINL", "Stroma")]
    assert found == [("Differentiated",), ("Undifferentiated",), ("Negative",), ("GINL",), ()]
