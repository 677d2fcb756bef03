from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="the `train` extra is not installed")

from gastropath.errors import GastropathError  # noqa: E402
from gastropath.models import gpu  # noqa: E402
from gastropath.models.model import Model  # noqa: E402
from gastropath.models.networks import new_network  # noqa: E402
from gastropath.training import loop  # noqa: E402
from gastropath.training.export import export  # noqa: E402
from gastropath.training.fields import Field, FieldPool, everywhere  # noqa: E402
from gastropath.training.subjects import SUBJECTS  # noqa: E402

RECIPE = replace(SUBJECTS["til"].recipe, steps=30, batch=2, side=32, learning_rate=0.02)
MARKS = np.kron(np.random.default_rng(0).integers(2, size=(8, 8)), np.full((8, 8), 255))
PIXELS = np.dstack([230 - MARKS * share for share in (0.5, 0.7, 0.3)]).astype(np.uint8)
POOLS = [FieldPool(1, [Field(PIXELS, np.dstack([MARKS] * 2).astype(np.uint8), everywhere(PIXELS))])]


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY", 4)
    recipe, checkpoint = replace(RECIPE, steps=6), tmp_path / "checkpoint.pt"
    first, second, third = (new_network(RECIPE.manifest) for _ in range(3))
    steps = []
    loop.fit(recipe, first, POOLS, checkpoint, lambda step: step == 5)
    loop.fit(recipe, second, POOLS, checkpoint, steps.append)
    assert steps == [5, 6]
    assert torch.load(checkpoint)["optimiser"]["state"][0]["step"] == 6
    loop.fit(recipe, third, POOLS, checkpoint)
    torch.testing.assert_close(third.state_dict(), second.state_dict())


def test_the_int8_export_agrees_with_torch_and_changed_weights_are_refused(tmp_path):
    torch.manual_seed(0)
    loop.fit(RECIPE, network := new_network(RECIPE.manifest), POOLS, None)
    export(RECIPE.manifest, network, RECIPE.sampler(POOLS, 0), tmp_path)
    model = Model(tmp_path)
    exact = gpu.load(tmp_path, model.manifest, "cpu")(PIXELS)
    assert exact.std() > 0.15
    assert np.abs(model.load()(PIXELS) - exact).mean() < 0.02
    (tmp_path / "weights.safetensors").write_bytes(b"other")
    with pytest.raises(GastropathError, match="does not match its manifest"):
        gpu.load(tmp_path, model.manifest, "cpu")
