"""Batches whose processes get killed."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client

import gastropath


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.04)
    pytest.fail("It never happened.")


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(module, *arguments):
            command = [sys.executable, "-m", module, *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.kill)
            return process

        yield started


@pytest.fixture
def run(slides, finds, tmp_path):
    slides(*(f"in/{n}.tif" for n in range(5)))
    options = {"only": "lesions", "models": [finds["M"]]}
    return lambda out, **more: gastropath.batch(tmp_path / "in", tmp_path / out, **options, **more)


def contents(out):
    files = [out / "cases.csv", out / "biopsies.csv", *sorted(out.glob("cases/*/*.geojson"))]
    results = (json.loads(file.read_bytes()) for file in sorted(out.glob("cases/*/result.json")))
    return [file.read_bytes() for file in files], [r | {"created": None} for r in results]


def test_a_killed_batch_leaves_no_process_and_resumes(run, start, finds, tmp_path):
    options = ["--only", "lesions", "--model", finds["M"], "--workers", 1]
    process = start("gastropath", "batch", tmp_path / "in", "--out", tmp_path / "out", *options)
    wait_until((tmp_path / "out/cases/1/result.json").exists)
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    wait_until(lambda: not psutil.wait_procs(children, 0)[1])
    counts = run("out").counts()
    assert counts.keys() == {"unchanged", "analysed"} and counts.total() == 5


def test_a_crash_fails_one_case_only(run):
    before = psutil.Process().children()

    def crash(stage, done):
        if done == 0.2:
            for child in psutil.Process().children():
                if child not in before and "popen_loky" in " ".join(child.cmdline()):
                    child.kill()

    result = run("out", workers=1, progress=crash)
    assert result.counts() == {"analysed": 4, "failed": 1}
    assert "died" in result.in_state("failed")[0].note


def test_a_cluster_that_loses_a_worker_equals_a_local_run(run, start, tmp_path):
    file = tmp_path / "scheduler.json"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("dask", "scheduler", *quiet, "--port", 0, "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_bytes().endswith(b"}"))
    address = json.loads(file.read_bytes())["address"]
    quiet += ["--no-nanny", "--nthreads", 1, "--local-directory", tmp_path]
    workers = [start("dask", "worker", address, *quiet) for _ in range(2)]
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)

    def kill_one(stage, done):
        if done:
            workers[0].kill()

    assert run("cluster", scheduler=address, progress=kill_one).counts() == {"analysed": 5}
    assert workers[0].wait() != 0
    run("local")
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")
