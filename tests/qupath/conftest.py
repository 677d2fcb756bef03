"""A real headless QuPath. Starting it is slow, so each start serves many tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import gastropath
from gastropath.models.manifest import SHIPPED
from gastropath.resources import bundled
from gastropath.slides import Window, open_slide
from qupath_window import environment_at

HERE = Path(__file__).parent
LAUNCHERS = {"win32": "QuPath*console*.exe", "darwin": "Contents/MacOS/QuPath*"}


@pytest.fixture(scope="session")
def qupath(tmp_path_factory):
    """Runs `QuPath script` with the given arguments. By default it has no extension."""
    if not (folder := os.environ.get("PAQUO_QUPATH_DIR")):
        pytest.skip("PAQUO_QUPATH_DIR does not name a QuPath installation")
    launcher = min(Path(folder).glob(LAUNCHERS.get(sys.platform, "bin/QuPath")))

    bare_home = tmp_path_factory.mktemp("home")

    def run(*arguments, home=bare_home):
        return subprocess.run(
            [launcher, "script", *map(str, arguments)],
            env=environment_at(home),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )

    return run


@pytest.fixture(scope="session")
def play(qupath, tmp_path_factory):
    """Runs a scenario in a folder of its own, and gives that and what the scenario noted."""

    def run(scenario, prepare):
        folder = tmp_path_factory.mktemp(scenario) / "Gewebe é ü.v2"
        gastropath.install(folder=folder / "scripts")
        prepare(folder)
        parts = (HERE / "scenarios" / f"{name}.groovy" for name in ("common", scenario))
        script = folder / "scenario.groovy"
        script.write_bytes(b"".join(part.read_bytes() for part in parts) + b"\nprintln 'The end'\n")
        finished = qupath(script)
        assert "The end" in finished.stdout, finished.stdout
        return folder, json.loads((folder / "noted.json").read_bytes())

    return run


@pytest.fixture(scope="session")
def own_model():
    """Copies the shipped gland model to a folder, under a version of its own."""

    def copy(folder):
        manifest = shutil.copytree(SHIPPED / "glands", folder) / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": "ours"}))
        return folder

    return copy


@pytest.fixture(scope="session")
def small_slide():
    """Writes part of a biopsy of the drawn sample as a slide of 0.5 µm/px."""

    def write(path, x=4300, y=600):
        pixels = np.full((1003, 1501, 3), 245, np.uint8)
        with open_slide(bundled("sample_projects") / "metaplasia" / "slide.tif") as sample:
            pixels[60:-43, 80:-121] = sample.read(Window(x, y, 1300, 900, 1))
        path.parent.mkdir(parents=True, exist_ok=True)
        resolution = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}
        tifffile.imwrite(path, pixels, tile=(256, 256), metadata=None, **resolution)

    return write
