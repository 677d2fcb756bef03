import numpy as np

from gastropath.findings import gland_shapes


def test_growing_in_bands_equals_growing_at_once(monkeypatch):
    rng = np.random.default_rng(0)
    cores = rng.integers(1, 99, (90, 60), np.int32) * (rng.random((90, 60)) < 0.01)
    allowed = rng.random((90, 60)) < 0.9
    at_once = gland_shapes._grown(cores, allowed, 6)
    monkeypatch.setattr(gland_shapes, "_BAND_ROWS", 16)
    assert np.count_nonzero(at_once) > 20 * np.count_nonzero(cores)
    assert (gland_shapes._grown(cores, allowed, 6) == at_once).all()
