from dataclasses import replace

import pytest

from builders import area, cells, gland, suspected
from gastropath.analysis.pipeline import STEPS
from gastropath.analysis.rerun import merge
from gastropath.objects.biopsies import fragments_of

BIOPSIES = [area(0, 0, 1000, 1000, name="A1"), area(2000, 0, 1000, 1000, name="C1")]


def findings(shift=0):
    glands = [gland(x + shift, 0) for x in (0, 100, 200, 2000)]
    return [*glands, suspected(500 + shift, 500, 300, 300), cells([(5 + shift, 5)], "Lymphocyte")]


def rerun(old, new=None, steps=STEPS):
    return merge(old, findings(2) if new is None else new, fragments_of(old), steps, True)


def lefts(objects, classification):
    return sorted(o.geometry.bounds[0] for o in objects if o.classification == classification)


@pytest.fixture
def first():
    return rerun(BIOPSIES, findings())


def test_the_same_findings_change_nothing(first):
    assert rerun(first, findings()) == first


def test_unreviewed_objects_are_replaced(first):
    again = rerun(first)
    assert (lefts(again, "Gland"), lefts(again, "Lymphocyte")) == ([2, 102, 202, 2002], [7])


@pytest.mark.parametrize(
    "edit",
    [
        lambda item: replace(item, classification="Gland: IM"),
        lambda item: replace(item, classification=""),
        lambda item: item.measured({"Reviewed": 1}),
        lambda item: area(0, 0, 50, 50, "Gland"),
    ],
)
def test_a_pathologists_gland_stays_and_is_not_doubled(first, edit):
    first[2] = edit(first[2])
    again = rerun(rerun(first))
    assert first[2] in again
    assert len(again) == len(first)


@pytest.mark.parametrize("classification", ["Rejected", "TACG2"])
def test_a_judged_suspicion_does_not_come_back(first, classification):
    first[6] = replace(first[6], classification=classification)
    again = rerun(first)
    assert (first[6] in again, lefts(again, "Suspected: Carcinoma")) == (True, [])


def test_deletions_hold_through_several_runs(first):
    again = rerun(rerun(first[:3] + first[4:6] + first[7:]), findings(3))
    assert (lefts(again, "Gland"), lefts(again, "Suspected: Carcinoma")) == ([3, 203, 2003], [])


def test_a_deleted_speck_does_not_hide_a_large_new_lesion():
    first = rerun(BIOPSIES, [gland(0, 0), suspected(600, 600, 60, 60)])
    assert lefts(rerun(first[:-1]), "Suspected: Carcinoma") == [502]


def test_clearing_all_findings_starts_afresh(first):
    assert len(rerun(first[:2])) == len(first)


def test_other_steps_other_biopsies_and_the_users_objects_are_untouched(first):
    own = area(900, 900, 9, 9, "Tumor", kind="cell")
    assert lefts(rerun([*first, own], [], ["lesions"]), "Gland") == [0, 100, 200, 2000]
    selected = merge([*first, own], [gland(2004, 0)], fragments_of(first)[1:], STEPS, False)
    assert (lefts(selected, "Gland"), own in selected) == ([0, 100, 200, 2004], True)
