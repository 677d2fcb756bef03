import numpy as np
import pytest

from gastropath.training.evaluation.matches import (
    MatchCounts,
    match_objects,
    match_points,
    object_dice,
)


def row(*labels):
    return np.array([labels], np.int32)


def test_points_are_paired_one_to_one_and_as_many_as_can_be():
    found, labelled = np.array([(1, 0), (-2, 0), (50, 50)]), np.array([(0, 0), (3.5, 0)])
    assert match_points(found, labelled, 3) == MatchCounts(2, 3, 2)
    assert match_points(found[:0], labelled, 3) == MatchCounts(0, 0, 2)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (row(7, 7, 7, 7, 0, 9, 9), MatchCounts(2, 2, 2)),
        (row(1, 1, 1, 1, 1, 1, 1), MatchCounts(1, 1, 2)),
        (row(1, 1, 2, 2, 0, 0, 0), MatchCounts(1, 2, 2)),
        (row(1, 0, 0, 0, 0, 0, 0), MatchCounts(0, 1, 2)),
        (row(0, 0, 0, 0, 0, 0, 0), MatchCounts(0, 0, 2)),
    ],
    ids=["exact", "merged", "split", "under half", "none"],
)
def test_an_object_matches_once_if_it_covers_half(found, expected):
    assert match_objects(found, row(1, 1, 1, 1, 0, 2, 2)) == expected


def test_object_dice_weights_by_area_both_ways():
    labelled = row(1, 1, 1, 1, 0, 2, 2)
    assert object_dice([(labelled, labelled)]) == 1
    assert object_dice([(row(1, 1, 1, 1, 0, 0, 0), labelled)]) == pytest.approx((1 + 4 / 6) / 2)
    assert (MatchCounts(1, 1, 2) + MatchCounts(1, 2, 3)).f1 == 0.5
