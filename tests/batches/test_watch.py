"""Slides that arrive while a batch watches their folder."""

import os
import queue
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tifffile

import gastropath
from gastropath.batches.arrivals import Arrivals
from gastropath.batches.watch import Watch
from gastropath.cases.listed_case import ListedCase, ListedSlide


@pytest.fixture
def scan(small_slide, tmp_path):
    """The bytes of a slide whose tiles come last, so that half of it still opens."""
    size = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}
    pixels = tifffile.imread(small_slide)
    tifffile.imwrite(tmp_path / "whole.tif", pixels, tile=(256, 256), compression="zlib", **size)
    return (tmp_path / "whole.tif").read_bytes()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
@pytest.mark.parametrize("is_reserved", [False, True])
def test_a_stalled_copy_has_not_arrived(scan, tmp_path, share, is_reserved):
    file, arrivals = tmp_path / "a.tif", Arrivals(quiet_seconds=0)
    case = ListedCase("a", "stomach", [ListedSlide(str(file))])
    part = scan[: int(share * len(scan))]
    file.write_bytes(part.ljust(len(scan), b"\0") if is_reserved else part)
    assert arrivals.awaited(case)
    file.write_bytes(scan)
    assert arrivals.awaited(case) is None


def test_a_copy_that_lacks_a_level_of_its_pyramid_has_not_arrived(small_slide, tmp_path):
    file, pixels = tmp_path / "a.ome.tif", tifffile.imread(small_slide)
    with tifffile.TiffWriter(file) as tiff:
        tiff.write(pixels, subifds=1, tile=(256, 256), compression="zlib")
        tiff.write(pixels[::2, ::2], subfiletype=1, tile=(256, 256), compression="zlib")
    with tifffile.TiffFile(file) as tiff:
        level = tiff.pages[0].pages[0]
        start, length = level.dataoffsets[-1], level.databytecounts[-1]
    with file.open("r+b") as copy:
        copy.seek(start)
        copy.write(bytes(length))
    case = ListedCase("a", "stomach", [ListedSlide(str(file), 0.5)])
    assert "not complete" in Arrivals(quiet_seconds=0).awaited(case)


def test_an_old_time_of_change_shortens_no_wait(scan, tmp_path):
    os.utime(file := tmp_path / "whole.tif", (0, 0))
    case = ListedCase("a", "stomach", [ListedSlide(str(file))])
    assert "still be being written" in Arrivals(quiet_seconds=60).awaited(case)


def test_cases_are_analysed_as_their_slides_are_finished(scan, finds, tmp_path):
    rounds = queue.SimpleQueue()
    watch = Watch(quiet_seconds=0.2, on_round=rounds.put)
    options = {"only": "lesions", "models": [finds["M"]], "cases_by_folder": True, "watch": watch}

    def next_with(**states):
        while True:
            result = rounds.get(timeout=120)
            assert not result.in_state("failed")
            if {case.case: case.state for case in result.cases} == states:
                return result

    for name in "ab":
        (tmp_path / "in" / name).mkdir(parents=True)
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(gastropath.batch, tmp_path / "in", tmp_path / "out", **options)
        try:
            (tmp_path / "in/b/antrum.tif").write_bytes(scan[: len(scan) // 2])
            (tmp_path / "in/a/antrum.tif").write_bytes(scan)
            next_with(a="analysed", b="waiting")
            assert not (tmp_path / "out/cases/b").exists()
            (tmp_path / "in/a/corpus.tif").write_bytes(scan[:100])
            (tmp_path / "in/b/antrum.tif").write_bytes(scan)
            growing = next_with(a="waiting", b="analysed").cases[0]
            assert (growing.urgency, growing.reading) == ("carcinoma", None)
            (tmp_path / "in/a/corpus.tif").write_bytes(scan)
            assert len(next_with(a="analysed", b="unchanged").cases[0].slides) == 2
        finally:
            watch.stop.set()
    assert len(ended.result().cases) == 2
    assert 'id="watched"' not in (tmp_path / "out/index.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_an_empty_folder_is_watched_until_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "gastropath", "batch", tmp_path, "--out", tmp_path / "out"]
    with subprocess.Popen([*command, "--watch"], stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    assert "holds no slides" in said
