import numpy as np
import pytest

from gastropath.training.evaluation.counts import CountLayout
from gastropath.training.evaluation.matches import MatchCounts

metrics = pytest.importorskip("sklearn.metrics", reason="the `train` extra is not installed")
LAYOUT = CountLayout(["a", "b", "c"], with_objects=False)


def patient(right, wrong):
    calls = np.array([0] * right + [1] * wrong)
    return LAYOUT.row(np.zeros_like(calls), calls, np.eye(3)[calls], MatchCounts())


def test_figures_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    scores = (rng.integers(150, size=(300, 3)) + 60 * np.eye(3)[truth]) / 255
    calls = scores.argmax(1)
    found = LAYOUT.figures(LAYOUT.row(truth, calls, scores, MatchCounts()))
    assert found["Mean F1"] == pytest.approx(metrics.f1_score(truth, calls, average="macro"))
    assert found["b: AUC"] == pytest.approx(metrics.roc_auc_score(truth == 1, scores[:, 1]))
    assert found["c: precision"] == pytest.approx(metrics.precision_score(truth == 2, calls == 2))


def test_intervals_resample_patients_and_not_their_many_tiles():
    rows = np.array([patient(1000, 0)] * 3 + [patient(0, 1000)] * 3)
    found = LAYOUT.estimates(rows)
    assert (found["Accuracy"].low, found["Accuracy"].high) == pytest.approx((1 / 6, 5 / 6))
    assert found["b: recall"].value is None
    assert LAYOUT.estimates(rows[2:4])["Accuracy"].low is None


def test_a_class_that_one_patient_has_gets_no_interval():
    other = LAYOUT.row(np.array([1, 1]), np.array([1, 0]), np.eye(3)[[1, 0]], MatchCounts())
    found = LAYOUT.estimates(np.array([*(patient(9, n) for n in range(6)), other]))
    assert found["a: recall"].low < found["a: recall"].high
    assert (found["b: recall"].value, found["b: recall"].low) == (0.5, None)
    assert found["Mean F1"].low is None
    assert LAYOUT.estimates(np.array([patient(9, 0)] * 6))["Accuracy"].low is None


def test_the_permutation_test_is_exact_for_few_patients():
    better, worse = np.array([patient(9, 1)] * 6), np.array([patient(5, 5)] * 6)
    assert LAYOUT.p_value(better, worse) == pytest.approx(2 / 2**6)
    assert LAYOUT.p_value(better, better) == 1
    assert LAYOUT.p_value(better[:1], worse[:1]) is None
