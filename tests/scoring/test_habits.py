"""What pathologists do in QuPath that must not give a wrong stage or code."""

from dataclasses import replace

import pytest
import shapely

from builders import area, biopsy, flags, result_of, sydney
from gastropath.objects import PathObject
from gastropath.printing.plain_text import diagnosis_text

SEARCHED = {"model.glands": 1, "model.lesions": 1, "area": 1_000_000, "whole_slide": "yes"}


@pytest.mark.parametrize(("old", "new"), [("Gland: IM", "IM"), ("Gland", "NG")])
def test_a_gland_given_a_lesion_code_for_its_kind_stays_a_gland(old, new):
    objects = [
        replace(o, classification=new) if o.classification == old else o for o in biopsy("A1", 40)
    ]
    (only,) = result_of(objects).biopsies
    assert (only.glands, only.im_percent) == (100, 40)


@pytest.mark.parametrize(
    "mark",
    [
        area(100, 400, 300, 300, name="Adenocarcinoma, antrum"),
        area(100, 400, 300, 300, "Antrum: Tumor"),
        area(100, 400, 300, 300, "Invasive carcinoma"),
        area(100, 400, 300, 300, "Region*", "TACG2"),
        PathObject(shapely.LineString([(0, 0), (90, 90)]), "annotation", "TACG2"),
    ],
)
def test_a_mark_that_may_be_a_neoplasm_keeps_the_code_open(mark):
    result = result_of([*biopsy("A1", **SEARCHED), mark], diagnosis="Chronic gastritis")
    assert (result.diagnosis.icd10, result.diagnosis.suggested_icd10) == (None, None)
    assert (len(result.biopsies), mark.label in result.diagnosis.reason) == (1, True)
    assert "counts as no lesion" in diagnosis_text(result)


@pytest.mark.parametrize(
    "extra",
    [
        area(-500, -2000, 12000, 5000),
        area(0, 200, 1000, 60, name="normal antral glands"),
        area(0, 0, 1000, 100, name="foreign body reaction"),
    ],
)
def test_boxes_and_notes_are_not_biopsies(extra):
    objects = sydney(70, None, None, 0, 0)
    result = result_of([*objects, extra])
    assert result.biopsies == result_of(objects).biopsies
    assert "not used" in flags(result, "unknown-class")


def test_biopsies_inside_a_box_for_their_jar_keep_their_glands():
    result = result_of([*sydney(70, 10), area(-100, -100, 4000, 1500, name="Antrum")])
    assert [b.im_percent for b in result.biopsies] == [70, 10, None]


def test_a_biopsy_with_a_lesion_class_is_both():
    outline, *glands = biopsy("C1")
    (only,) = result_of([replace(outline, classification="IM"), *glands]).biopsies
    assert (only.site, only.im_score) == ("corpus", 3)


@pytest.mark.parametrize("classification", ["", "Corpus"])
def test_a_fragment_lettered_f_is_not_fibrin(classification):
    (only,) = result_of([area(0, 0, 1000, 1000, classification, "F")]).biopsies
    assert only.lesions == []


def test_a_name_types_a_tumor_and_is_flagged_where_it_contradicts_the_class():
    typed = result_of([*biopsy("A1"), area(0, 400, 99, 99, "Tumor", "PCC")])
    assert typed.diagnosis.carcinoma.composition == {"PCC": 100}
    assert flags(
        result_of([*biopsy("A1"), area(0, 400, 99, 99, "GINL", "Adenocarcinoma")]), "conflict"
    )


def test_a_duplicated_drawn_gland_counts_once():
    drawn = [area(0, 500, 200, 200, "Gland: IM", name) for name in ("one", "copy")]
    assert result_of(biopsy("A1", glands=64) + drawn).biopsies[0].im_percent == 20


def test_missing_detections_and_grown_outlines_suggest_no_code():
    outline, *glands = biopsy("A1", found="x", **SEARCHED)
    assert result_of([outline, *glands]).diagnosis.suggested_icd10 == "K29.7"
    for objects in ([outline], [replace(outline, geometry=shapely.box(0, 0, 3000, 1000)), *glands]):
        result = result_of(objects)
        assert (result.diagnosis.suggested_icd10, "A1" in flags(result, "stale")) == (None, True)


def test_outlines_copied_from_another_case_bring_no_findings():
    copied = biopsy("A1", case="old", score_override=3, override_reason="x", h_pylori=3)
    (only,) = result_of(copied, case="new").biopsies
    assert (only.im_score, only.entered.h_pylori) == (0, None)
    assert "A1 (score override" in flags(result_of(copied, case="new"), "conflict")
    assert result_of(copied, case="OLD").biopsies[0].im_score == 3


def test_four_antral_biopsies_are_not_five_sites():
    objects = [o for n in range(4) for o in biopsy(f"Antrum {n}", 0, 2000 * n)]
    assert "3 of the five" in flags(result_of(objects + biopsy("Corpus", 0, 9000)), "few-sites")
