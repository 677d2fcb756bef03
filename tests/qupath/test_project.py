"""`project` on a real project, which was moved after it was saved."""

import errno
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import shapely
import tifffile

import gastropath
from gastropath import GastropathError
from gastropath.cases.pool import Pool
from gastropath.migrations.objects import upgraded
from gastropath.objects import PathObject
from gastropath.objects.vocabulary import Role, by_model, by_role
from gastropath.qupath.application import Application
from gastropath.qupath.entries import Entry, facts_of
from gastropath.qupath.projects import Project
from gastropath.sections.slide import CaseSlide

INCOMPLETE_LEICA = """<?xml version="1.0"?>
<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">
<collection name="c" sizeX="1500000" sizeY="1000000"><barcode></barcode><image name="i">
<pixels sizeX="1501" sizeY="1003"><dimension sizeX="1501" sizeY="1003" r="0" ifd="0"/></pixels>
<view sizeX="750500" sizeY="501500" offsetX="500000" offsetY="300000"/>
<scanSettings><illuminationSettings><illuminationSource>brightfield</illuminationSource>
</illuminationSettings></scanSettings></image></collection></scn>"""


def contents(folder):
    return {
        f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()
    }


@pytest.fixture(scope="module")
def moved(play, small_slide):
    def prepare(folder):
        small_slide(folder / "slides" / "first.tif")
        small_slide(folder / "slides" / "second.tif", 700, 2900)
        small_slide(folder / "slides" / "crashing.tif")

    folder, _ = play("study", prepare)
    pixels = tifffile.imread(crashing := folder / "slides" / "crashing.tif")
    tifffile.imwrite(crashing, pixels, tile=(256, 256), description=INCOMPLETE_LEICA, metadata=None)
    cut, garbled = (folder / "project" / "data" / entry / "data.qpdata" for entry in "36")
    cut.write_bytes(cut.read_bytes()[:-2000])
    garbled.write_bytes(garbled.read_bytes()[:-2000] + bytes(1900) + garbled.read_bytes()[-100:])
    return folder.rename(folder.with_name("moved ø.v3"))


@pytest.fixture
def project(moved, tmp_path):
    return shutil.copytree(moved, tmp_path / "copy é") / "project"


@pytest.fixture(scope="module")
def java(qupath):
    with Application() as application:
        yield application


@pytest.fixture
def pending(project, java):
    """Opens the project, and gives a function that adds a box to both slides of its first case."""

    def prepare():
        opened = stack.enter_context(Project(project, java))
        case, box = opened.entries[:2], PathObject(shapely.box(0, 0, 9, 9))
        before = [opened.read(entry) for entry in case]
        revisions = [opened.revise(e, b, [*b, box]) for e, b in zip(case, before, strict=True)]
        return revisions, lambda: opened.write(case, revisions)

    with ExitStack() as stack:
        yield prepare


def test_reading_changes_nothing_and_bad_images_fail_only_their_cases(project, own_model, tmp_path):
    before = contents(project)
    command = ["project", project, "--out", tmp_path / "out", "--only", "glands"]
    command += ["--model", own_model(tmp_path / "model").name, "--device", "cpu"]
    run = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "gastropath", *command],
        capture_output=True,
        encoding="utf-8",
        cwd=tmp_path,
    )
    assert contents(project) == before
    assert run.returncode == 1
    assert re.search("24/1: .*No OLGIM stage", run.stdout), run.stderr
    assert "The saved objects of cut off are cut off" in run.stderr
    assert "sheared cannot be read outside QuPath" in run.stderr
    assert "could not read the objects of garbled" in run.stderr
    assert "crashing failed" in run.stderr
    assert re.search("last: .*No OLGIM stage", run.stdout)
    assert "4 of 7 cases failed" in run.stderr
    (folder,) = (tmp_path / "out").glob("24*")
    assert len(list(folder.glob("objects-*.geojson"))) == 2
    assert "ours" in json.loads((folder / "result.json").read_bytes())["models"]["glands"]


def test_a_worker_that_dies_is_replaced():
    with Pool(1) as pool:
        ((_, died),) = pool.map(os._exit, [("jar 1", 1)], 1)
        assert "died" in str(died)
        assert list(pool.map(abs, [("jar 2", -2)], 1)) == [("jar 2", 2)]


def test_a_second_run_redoes_only_what_changed(project, tmp_path):
    def run(**options):
        outcomes = gastropath.project(project, tmp_path / "o", only="glands", workers=2, **options)
        return {outcome.name: outcome.unchanged for outcome in outcomes if not outcome.error}

    assert run() == {"24/1": False, "last": False, "26": False}
    assert run() == {"24/1": True, "last": True, "26": True}
    assert run(write=True) == {"24/1": False, "last": False}
    (project.parent / "slides" / "second.tif").touch()
    assert run(write=True) == {"24/1": False, "last": True}


def test_write_backs_up_and_stores_the_objects_beside_the_users(project, java, tmp_path):
    (project.parent / "slides" / "crashing.tif").unlink()
    before = contents(project)
    outcome, *_, renumbered = gastropath.project(project, tmp_path / "o", write=True, only="glands")
    assert outcome.error is None
    assert "Entries on A1 (atrophy)" in renumbered.error
    assert [biopsy.site for biopsy in outcome.result.biopsies] == ["antrum", "corpus"]
    assert outcome.result.case.age == 70
    (backup,) = (project / "gastropath-backups").iterdir()
    assert contents(backup)["data/1/data.qpdata"] == before["data/1/data.qpdata"]
    after = contents(project)
    assert {name[:6] for name in before if before[name] != after[name]} <= {"data/1", "data/2"}

    with Project(project, java) as opened:
        first, second = (opened.read(entry) for entry in opened.entries[:2])
        glands = [len(by_role(objects)[Role.GLAND]) for objects in (first, second)]
        assert glands == [biopsy.glands for biopsy in outcome.result.biopsies]
        assert [item.nucleus.area for item in first if item.kind == "cell"] == [64]

        (project.parent / "slides" / "first.tif").unlink()
        with pytest.raises(GastropathError, match="could not change the objects of jar"):
            opened.revise(opened.entries[0], first, [])
        assert opened.entries[0].data_file.read_bytes() == after["data/1/data.qpdata"]

    shutil.copytree(backup / "data", project / "data", dirs_exist_ok=True)
    with Project(project, java) as opened:
        assert [len(opened.read(entry)) for entry in opened.entries[:2]] == [2, 0]


@pytest.mark.parametrize("file", ["project.qpproj", "data/2/data.qpdata"])
def test_what_qupath_saved_meanwhile_is_not_overwritten(project, pending, file):
    _, write = pending()
    (project / file).parent.mkdir(exist_ok=True)
    shutil.copy(project / "data/1/data.qpdata", project / file)
    before = contents(project / "data")
    with pytest.raises(GastropathError, match="changed during the analysis"):
        write()
    assert contents(project / "data") == before


def test_of_two_runs_at_once_one_writes_and_the_other_is_refused(pending):
    runs = [pending(), pending()]
    with ThreadPoolExecutor() as threads:
        errors = [future.exception() for future in [threads.submit(write) for _, write in runs]]
    winner = errors.index(None)
    assert "changed during the analysis" in str(errors[1 - winner])
    for revision in runs[winner][0]:
        assert revision.entry.saved_data() == revision.new["data.qpdata"]


def test_a_disk_that_fills_at_any_point_leaves_the_case_as_it_was(project, pending, monkeypatch):
    (revisions, write), before, opener = pending(), contents(project / "data"), Path.open

    def open_while_there_is_room(path, mode="r", *args, **kwargs):
        if "w" in mode and next(opened) == room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return opener(path, mode, *args, **kwargs)

    monkeypatch.setattr(Path, "open", open_while_there_is_room)
    for room in range(sum(len(r.old) + len(r.new) for r in revisions)):  # noqa: B007
        opened = itertools.count()
        with pytest.raises(GastropathError, match="disk is full"):
            write()
        assert contents(project / "data") == before


def killed_at(step, action):
    """Whether `action` came to its rename number `step`, where it dies without tidying."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    renames, rename = itertools.count(), Path.replace
    Path.replace = lambda *paths: os._exit(9) if next(renames) == step else rename(*paths)
    try:
        action()
    finally:
        os._exit(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_kill_at_any_point_leaves_each_image_and_backup_whole(project, pending):
    revisions, write = pending()
    before = [revision.entry.saved_data() for revision in revisions]
    for step in itertools.count():
        if not killed_at(step, write):
            break
        for revision, old in zip(revisions, before, strict=True):
            assert revision.entry.saved_data() in (old, revision.new["data.qpdata"])
            for backup in project.glob(f"gastropath-backups/*/data/{revision.entry.id}/*"):
                assert backup.read_bytes() == revision.old[backup.name]
            revision.entry.data_file.unlink(missing_ok=True)
            if old:
                revision.entry.data_file.write_bytes(old)
    assert step > len(revisions)
    assert all(r.entry.saved_data() == r.new["data.qpdata"] for r in revisions)


def test_an_image_whose_save_qupath_did_not_finish_is_not_taken_as_empty(tmp_path):
    (tmp_path / "data.qpdata.bkp").touch()
    with pytest.raises(GastropathError, match=r"from data\.qpdata\.bkp"):
        Entry("1", "jar", tmp_path, {}).saved_data()


def test_unmarked_sets_of_cells_are_the_models_but_drawn_points_are_not():
    points = shapely.MultiPoint([(0, 0), (5, 5)])
    stored = [PathObject(points, kind, "Lymphocyte") for kind in ("detection", "annotation")]
    (slide,) = upgraded([CaseSlide("slide", 0.5, stored)])
    assert list(map(by_model, slide.objects)) == [True, False]


def test_the_demo_makes_a_project_with_its_objects_and_the_scripts(qupath, tmp_path):
    results = gastropath.demo(tmp_path)
    with Project(tmp_path / "qupath-project") as opened:
        assert [entry.stated["case"] for entry in opened.entries] == [
            "DEMO-metaplasia",
            "DEMO-carcinoma",
        ]
        glands = by_role(opened.read(opened.entries[0]))[Role.GLAND]
    assert len(glands) == sum(b.glands + b.glands_left_out for b in results[tmp_path].biopsies)
    assert (tmp_path / "qupath-project/scripts/Gastropath/2_Analyse.groovy").is_file()


def test_slides_that_disagree_on_the_age_are_refused():
    with pytest.raises(GastropathError, match="case 7 give the ages 60 and 66"):
        facts_of([Entry("1", "", Path(), {"case": "7", "age": age}) for age in ("66", "", "60")])
