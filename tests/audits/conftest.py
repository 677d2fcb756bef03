import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

import gastropath


@pytest.fixture(scope="session")
def batched(small_slide, finds, tmp_path_factory):
    """A batch in which the model suspects carcinoma in each of the cases 1 and 2."""
    folder = tmp_path_factory.mktemp("batched")
    (folder / "in").mkdir()
    for name in "12":
        shutil.copy(small_slide, folder / "in" / f"{name}.tif")
    gastropath.batch(folder / "in", folder / "day", only="lesions", models=[finds["M"]])
    return folder / "day"


@pytest.fixture
def reading(batched, sheet, tmp_path):
    """Audits both cases, signed as benign, into `out`."""

    def run(diagnosis="Gastritis", **options):
        cases = sheet("signed", case=["1", "2"], diagnosis=[diagnosis, "Gastritis <i>"])
        return gastropath.audit(cases, tmp_path / "out", batch=batched, **options)

    run()
    return run


@pytest.fixture
def serve(reading, batched, tmp_path):
    """Starts `audit --serve`, and gives its process and its address."""
    command = [sys.executable, "-m", "gastropath", "audit", tmp_path / "signed.csv", "--serve"]
    command += ["--batch", batched, "--out", tmp_path / "out"]
    with ExitStack() as stack:

        def start():
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process, next(line.strip() for line in process.stdout if "http:" in line)

        yield start
