"""A writer is killed, or finds the disk full, at each of its file operations in turn."""

import errno
import os
import random
import shutil
import signal
import sys
from itertools import count

import pytest

import gastropath
from builders import biopsy
from gastropath import GastropathError
from gastropath.audits.verdict_store import store_verdicts
from gastropath.cases.store import CaseStore, Note
from gastropath.cases.verdicts import Verdict, Verdicts, read_verdicts
from gastropath.objects.geojson import to_geojson
from gastropath.resources import bundled
from gastropath.storage.folder import DiskFullError, publish, settle

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]

OLD = {"result.json": b"old result", "objects.geojson": b"old objects", "gone": b"old extra"}
NEW = {"result.json": b"new result", "objects.geojson": b"new objects", "added": b"new extra"}
OPERATIONS = {"open", "os.rename", "os.mkdir", "os.remove", "os.rmdir"}


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def press_ctrl_c():
    raise KeyboardInterrupt


def struck(job, number, blow=kill):
    """Runs `job` in a child process. False if it ended before its operation of that `number`."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 1, -signal.SIGKILL), "The error was not put in words."
        return status != 0
    operations, status = count(), 2
    sys.addaudithook(lambda event, _: event in OPERATIONS and next(operations) == number and blow())
    try:
        job()
        status = int(next(operations) > number)
    except (DiskFullError, KeyboardInterrupt):
        status = 1
    finally:
        os._exit(status)


def after_each_blow(start, job, blow=kill):
    """Copies of the folder `start`, in which `job` was struck ever later."""
    for number in count():
        folder = shutil.copytree(start, start.with_name(f"struck-{number}"))
        if not struck(lambda folder=folder: job(folder), number, blow):
            assert number > 5
            return
        yield folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def earlier(folder):
    return [contents(path) for path in sorted(folder.glob("earlier/*"))]


@pytest.mark.parametrize(
    ("blow", "keep"), [(kill, False), (kill, True), (fill, True), (press_ctrl_c, True)]
)
def test_a_folder_holds_one_runs_files_and_is_whole_for_the_next_command(tmp_path, blow, keep):
    publish(start := tmp_path / "start", OLD, keep=keep)
    chance = random.Random(0)
    for folder in after_each_blow(start, lambda out: publish(out, NEW), blow):
        for _ in range(2):
            seen = contents(folder)
            assert seen.items() <= OLD.items() or seen.items() <= NEW.items()
            assert seen in (OLD, NEW) or (blow is kill and "result.json" not in seen)
            if blow is kill:
                struck(lambda folder=folder: settle(folder), chance.randrange(20))
        settle(folder)
        assert (contents(folder), earlier(folder)) in ((OLD, []), (NEW, [OLD] * keep))
        publish(folder, NEW)
        assert (contents(folder), earlier(folder)) == (NEW, [OLD] * keep)
        assert {path.name for path in folder.glob(".gastropath/*")} <= {"lock", "written.json"}


def test_a_correction_saved_after_a_kill_is_not_undone(tmp_path):
    publish(start := tmp_path / "start", OLD, keep=True)
    for folder in after_each_blow(start, lambda out: publish(out, NEW)):
        (folder / "objects.geojson").write_bytes(b"corrected")
        settle(folder)
        assert contents(folder)["objects.geojson"] == b"corrected"


def test_report_reads_the_objects_that_a_killed_run_had_moved_aside(tmp_path):
    publish(start := tmp_path / "start", OLD | {"objects.geojson": to_geojson(biopsy("A1", 40))})
    folders = after_each_blow(start, lambda out: publish(out, NEW))
    emptied = next(folder for folder in folders if not contents(folder))
    result = gastropath.report(emptied / "objects.geojson", tmp_path / "out", mpp=1)
    assert result.biopsies[0].im_percent == 40


def test_a_batch_never_takes_its_own_files_for_a_pathologists(tmp_path):
    CaseStore.of(start := tmp_path / "start", "a").save(Note(fingerprint="old"), OLD)
    new = Note(fingerprint="new")
    for out in after_each_blow(start, lambda out: CaseStore.of(out, "a").save(new, NEW)):
        store = CaseStore.of(out, "a")
        assert store.whole() and not store.edited()
        assert contents(store.folder) == {"old": OLD, "new": NEW}[store.note.fingerprint]


def test_stored_verdicts_are_there_at_every_moment(tmp_path):
    def saved(case):
        verdict = Verdict(case=case, organ="", verdict="M", reviewer="R", time="2026-01-01T00:00Z")
        return [Verdicts(verdicts=[verdict])]

    store_verdicts(start := tmp_path / "start", saved("1"))
    second = saved("2")
    for out in after_each_blow(start, lambda out: store_verdicts(out, second)):
        cases = [verdict.case for verdict in read_verdicts([out / "verdicts.json"]).verdicts]
        assert cases in (["1"], ["1", "2"])


def test_an_export_leaves_no_cut_file_and_can_be_run_again(tmp_path, monkeypatch):
    slide = bundled("sample_projects") / "carcinoma" / "slide.tif"
    monkeypatch.setattr("gastropath.cases.export._thumbnail", lambda *_: b"picture")
    (objects := tmp_path / "in.geojson").write_bytes(to_geojson(biopsy("A1", glands=0)))
    gastropath.export(objects, slide, tmp_path / "whole")
    whole = contents(tmp_path / "whole")

    def export(out):
        try:
            gastropath.export(objects, slide, out)
        except GastropathError as error:
            assert "slide.xml exists already" in str(error)

    (tmp_path / "start").mkdir()
    for out in after_each_blow(tmp_path / "start", export):
        assert contents(out).items() <= whole.items()
        export(out)
        assert contents(out) == whole
