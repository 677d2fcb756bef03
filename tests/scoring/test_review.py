import json
from dataclasses import replace

import pytest

from builders import area, assessed, biopsy, case_of, cells, found, result_of
from gastropath import GastropathError
from gastropath.objects.geojson import from_geojson, to_geojson
from gastropath.scoring.assess import assess
from gastropath.scoring.sign_off import sign_off


@pytest.fixture
def signed():
    (slide,) = assess(case_of(biopsy("A1", 20), signed=True, age=70, case="7")).measured_slides()
    return from_geojson(json.loads(to_geojson(slide.objects)), "file")


def test_sign_off_and_facts_travel_with_the_objects(signed):
    result = result_of(signed[::-1])
    assert (result.review.status, result.review.reviewer) == ("signed", "Reviewer")
    assert (result.case.age, result.diagnosis.icd10) == (70, "K29.5")


@pytest.mark.parametrize(
    "edit",
    [
        lambda objects: objects[:-1],
        lambda objects: [*objects, area(0, 900, 50, 50, "LT")],
        lambda objects: [*objects[:-1], replace(objects[-1], classification="Gland: IM")],
        lambda objects: [*objects[:-1], replace(objects[-1], geometry=objects[1].geometry)],
        lambda objects: [replace(objects[0], name="C1"), *objects[1:]],
        lambda objects: [objects[0].noted({"gastropath.atrophy": "2"}), *objects[1:]],
    ],
)
def test_any_edit_voids_the_sign_off_and_starts_an_amended_version(signed, edit):
    result = result_of(edit(signed))
    assert (result.review.status, result.review.version) == ("changed since sign-off", 2)
    assert result.review.reviewer is None
    again = sign_off(
        assessed(edit(signed), enter={"atrophy": 2}), "Reviewer", "Levels"
    ).result.review
    assert (again.status, again.version) == ("signed", 2)


def test_a_changed_fact_voids_the_sign_off(signed):
    assert result_of(signed, age=71).review.status == "changed since sign-off"


def test_outlines_copied_to_another_case_bring_no_facts_along(signed):
    result = result_of(signed, case="8")
    assert (result.case.age, result.review.reviewer) == (None, None)


def test_a_sign_off_needs_a_name():
    with pytest.raises(GastropathError, match="name"):
        sign_off(assessed(biopsy("A1")), " ")


def test_slides_that_disagree_on_the_age_are_refused_until_it_is_given():
    slides = biopsy("A1", age=60), biopsy("C1", age=70)
    with pytest.raises(GastropathError, match="disagree on the age"):
        result_of(*slides)
    assert result_of(*slides, age=60).case.age == 60


def test_lymphocyte_figures_leave_follicles_apart():
    def row(count, y):
        return [(1.5 + n, y) for n in range(count)]

    objects = [
        *biopsy("A1"),
        area(0, 500, 1000, 100, "GINL"),
        found(0, 750, 1000, 250, "Lymphoid follicle"),
        cells(row(25, 20) + row(275, 550) + row(900, 800), "Lymphocyte"),
        cells(row(675, 30) + row(25, 560) + row(50, 810), "Other nucleus"),
    ]
    (only,) = result_of(objects).biopsies
    assert only.lymphocytes.model_dump() == {
        "count": 300,
        "nuclei": 1000,
        "til_index": 30,
        "per_mm2": 400,
        "in_epithelium_per_mm2": 100,
        "outside_epithelium_per_mm2": 550,
        "follicles": 1,
        "in_follicles": 900,
    }
    assert only.lesions[0].lymphocytes.per_mm2 == 2750
    assert result_of(biopsy("A1")).biopsies[0].lymphocytes is None
