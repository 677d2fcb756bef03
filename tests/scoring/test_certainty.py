"""A stage, code or point that could be wrong must not read as settled."""

import random
from dataclasses import replace

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import area, biopsy, cells, flags, found, gland, result_of, suspected, sydney
from gastropath.printing.plain_text import diagnosis_text

CORPUS = biopsy("C1", 0, 9000)
DUODENUM = [gland(50 * n, 900, True) for n in range(15)]


@pytest.mark.parametrize(
    "antrum",
    [biopsy("A1", 90), biopsy("A1") + biopsy("A1", 90, 2000), biopsy("A1") + DUODENUM],
    ids=["alone", "pooled", "in one outline"],
)
def test_a_wholly_intestinal_fragment_is_provisional_until_reviewed(antrum):
    result = result_of(antrum + CORPUS)
    assert (result.olgim.provisional, "A1" in flags(result, "intestinal")) == (True, True)
    assert "provisional.\nThe scores count a fragment that may be duod" in diagnosis_text(result)
    assert result_of(antrum + CORPUS, signed=True).olgim.provisional
    assert not result_of(antrum + CORPUS, enter={"Antrum.metaplasia": "accept"}).olgim.provisional
    assert not result_of([*antrum, *CORPUS, area(0, 0, 3000, 1000, "IM")]).olgim.provisional


def test_one_accepted_gland_is_no_review_of_its_fragment():
    objects = [*biopsy("A1", 90), gland(0, 250, True, Reviewed=1), *CORPUS]
    assert result_of(objects).olgim.provisional


def test_a_patch_of_metaplasia_is_a_fragment_only_where_the_outline_parts_it():
    outline, *glands = biopsy("A1") + [gland(50 * n, 300, True) for n in range(15)]
    assert not result_of([outline, *glands, *CORPUS]).olgim.provisional
    parted = replace(outline, geometry=outline.geometry - shapely.box(0, 260, 1000, 290))
    assert result_of([parted, *glands, *CORPUS]).olgim.provisional


@pytest.mark.parametrize(
    "second",
    [
        biopsy("A2", 0, 2000, area=500_000),
        biopsy("A2", 0, 2000, unfit="out of focus"),
        biopsy("A2", 0, 2000, glands=0),
        [*biopsy("A2", 0, 2000, glands=3), area(2000, 0, 200, 200, "IM")],
        biopsy("A2", 0, 2000, glands=0, found="x")
        + [area(2000 + 50 * n, 0, 50, 50, "Gland: IM") for n in range(12)],
    ],
    ids=["grown", "unfit", "not analysed", "scant but marked", "annotations alone"],
)
def test_a_biopsy_that_could_not_be_read_has_no_score_and_leaves_the_stage_provisional(second):
    result = result_of(biopsy("A1") + second + CORPUS)
    assert (result.biopsies[1].im_score, result.olgim.stage) == (None, "0")
    assert result.olgim.why_provisional == ["A biopsy without a score could change the stage (A2)."]
    ignored = area(1900, -100, 1200, 1200, "Ignore*")
    assert not result_of([*biopsy("A1"), *second, *CORPUS, ignored]).olgim.provisional


def test_a_biopsy_with_too_little_mucosa_leaves_the_stage_firm():
    assert not result_of(biopsy("A1") + biopsy("A2", 0, 2000, glands=3) + CORPUS).olgim.provisional


def test_a_pooled_section_that_was_not_analysed_is_named():
    objects = biopsy("A1", **{"model.glands": 1}) + biopsy("A1", 0, 2000, glands=0) + CORPUS
    assert result_of(objects).olgim.why_provisional == ["A pooled section was not analysed (A1)."]


@pytest.mark.parametrize(
    ("doubtful", "text"),
    [
        (gland(0, 250, False, 20, Doubt=0.4), "in A1 are metaplastic, the stage would be I."),
        (gland(0, 250, True, 99, Doubt=0.4), "in A1 are not metaplastic, the stage would be 0."),
    ],
)
def test_doubtful_glands_are_named_where_they_could_change_the_stage(doubtful, text):
    assert flags(result_of([*biopsy("A1"), doubtful, *CORPUS]), "doubtful-stage").endswith(text)
    assert not flags(result_of([*biopsy("A1", 20), doubtful, *CORPUS]), "doubtful-stage")
    reviewed = doubtful.measured({"Reviewed": 1})
    assert not flags(result_of([*biopsy("A1"), reviewed, *CORPUS]), "doubtful-stage")


def test_pooling_is_named_where_it_changes_the_stage():
    objects = biopsy("Antrum", 40) + biopsy("Antrum", 10, 2000) + CORPUS
    assert flags(result_of(objects), "pooled").endswith("would be II.")


def test_objects_imported_twice_count_once_and_a_corrected_copy_wins():
    objects = [*biopsy("A1"), cells([(5, 5)], "Lymphocyte"), cells([(9, 9)], "Other nucleus")]
    copies = [replace(item, id=f"copy of {item.id}") for item in objects]
    copies[1] = replace(copies[1], classification="Gland: IM")
    (only,) = result_of(objects + copies).biopsies
    assert (only.glands, only.im_percent, only.lymphocytes.nuclei) == (100, 1, 2)


@pytest.mark.parametrize(("drawn", "code"), [("GINL", None), ("PCC", "C16.9")])
def test_a_mark_that_may_be_worse_than_the_annotated_lesion_keeps_the_code_open(drawn, code):
    marks = [area(0, 400, 99, 99, drawn), area(200, 400, 99, 99, "Invasive carcinoma")]
    assert result_of(biopsy("A1") + marks).diagnosis.icd10 == code


def test_a_misspelt_class_neither_earns_nor_loses_a_point():
    objects = [*biopsy("A1"), area(0, 400, 300, 300, "PCC"), area(400, 400, 300, 300, "Fibrn")]
    prognosis = result_of(objects, age=50, enter={"dysplasia": "negative"}).prognosis
    assert (prognosis.points_min, prognosis.points_max, prognosis.risk) == (3, 4, None)


@pytest.mark.parametrize("facts", [{"area": 500_000}, {"unfit": "out of focus"}])
def test_glands_that_give_no_score_settle_no_point(facts):
    objects = [*biopsy("A1", 50 * ("unfit" in facts), **facts), area(0, 400, 300, 300, "PCC")]
    assert result_of(objects).prognosis.points[3].earned is None


def untidy(rng):
    """A case with lesions, findings and drawings strewn over it, overlapping as they fall."""

    def place():
        return *(rng.randrange(top) for top in (9000, 600)), *rng.sample(range(30, 500, 10), 2)

    classes = ("IM", "NG", "GINL", "Tumor", "PCC", "TACG2", "F", "Ignore*", "Gland: IM", "Gland")
    points = [(rng.randrange(9000) + 0.5, rng.randrange(1000) + 0.5) for _ in range(200)]
    return [
        *sydney(*(rng.randrange(101) for _ in range(4))),
        *biopsy("a1 level 2", rng.randrange(101), 8000),
        *(area(*place(), rng.choice(classes)) for _ in range(25)),
        *(suspected(*place()) for _ in range(4)),
        *(found(*place(), kind) for kind in ("Artefact", "Lymphoid follicle")),
        cells(points[:80], "Lymphocyte"),
        cells(points[80:], "Other nucleus"),
    ]


@settings(max_examples=10)
@given(st.integers(), st.integers(0, 10**5), st.integers(0, 10**5))
def test_a_result_does_not_depend_on_object_order_or_slide_offset(seed, x, y):
    objects = untidy(rng := random.Random(seed))
    moved = [replace(o, geometry=shapely.affinity.translate(o.geometry, x, y)) for o in objects]
    rng.shuffle(moved)
    before, after = (result_of(each).model_dump(exclude={"created"}) for each in (objects, moved))
    assert before == after
