"""`project` on a real project, which was moved after it was saved."""

import pickle
import shutil
import subprocess
import sys

import pytest

import gastropath
from gastropath import GastropathError
from gastropath.objects.vocabulary import Role, by_role
from gastropath.qupath.projects import Project
from gastropath.workflow.cases import CaseJob, SlideFile, SlideJob, run_case, shared_facts


def contents(folder):
    return {
        f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()
    }


@pytest.fixture(scope="module")
def moved(play, small_slide):
    def prepare(folder):
        small_slide(folder / "slides" / "first.tif")
        small_slide(folder / "slides" / "second.tif", 700, 2900)

    folder, _ = play("study", prepare)
    cut, garbled = (folder / "project" / "data" / entry / "data.qpdata" for entry in "36")
    cut.write_bytes(cut.read_bytes()[:-2000])
    garbled.write_bytes(garbled.read_bytes()[:-2000] + bytes(1900) + garbled.read_bytes()[-100:])
    return folder.rename(folder.with_name("moved ø.v3"))


@pytest.fixture
def project(moved, tmp_path):
    return shutil.copytree(moved, tmp_path / "copy é") / "project"


def test_reading_changes_nothing_and_bad_images_fail_only_their_cases(project, tmp_path):
    before = contents(project)
    command = ["project", project, "--out", tmp_path / "out", "--only", "metaplasia"]
    run = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "gastropath", *command],
        capture_output=True,
        encoding="utf-8",
    )
    assert contents(project) == before
    assert run.returncode == 1
    assert "24/1: OLGIM stage" in run.stdout, run.stderr
    assert "The saved objects of cut off are cut off" in run.stderr
    assert "sheared cannot be read outside QuPath" in run.stderr
    assert "could not read the objects of garbled" in run.stderr
    assert "3 of 4 cases failed" in run.stderr
    (folder,) = (tmp_path / "out").iterdir()
    assert len(list(folder.glob("objects-*.geojson"))) == 2


def test_write_backs_up_and_stores_the_objects_beside_the_users(project, tmp_path):
    before = contents(project)
    outcome, *_ = gastropath.project(project, tmp_path / "out", write=True, only="glands")
    assert outcome.error is None
    assert [biopsy.site for biopsy in outcome.result.biopsies] == ["antrum", "corpus"]
    assert outcome.result.case.age == 70
    (backup,) = (project / "gastropath-backups").iterdir()
    assert contents(backup)["data/1/data.qpdata"] == before["data/1/data.qpdata"]
    after = contents(project)
    assert {name[:6] for name in before if before[name] != after[name]} <= {"data/1", "data/2"}

    with Project(project) as opened:
        first, second = (opened.read(entry) for entry in opened.entries[:2])
        glands = [len(by_role(objects)[Role.GLAND]) for objects in (first, second)]
        assert glands == [biopsy.glands for biopsy in outcome.result.biopsies]
        assert [item.nucleus.area for item in first if item.kind == "cell"] == [64]

        (project.parent / "slides" / "first.tif").unlink()
        with pytest.raises(GastropathError, match="could not change the objects of jar"):
            opened.write([(opened.entries[0], first, [])])
        assert opened.entries[0].data_file.read_bytes() == after["data/1/data.qpdata"]


def test_a_project_that_changed_meanwhile_is_not_overwritten(project, tmp_path):
    theirs = project / "data" / "2" / "data.qpdata"
    saved = (project / "data" / "1" / "data.qpdata").read_bytes()

    def save_meanwhile(stage, done):
        theirs.parent.mkdir(exist_ok=True)
        theirs.write_bytes(saved)

    outcome, *_ = gastropath.project(
        project, tmp_path / "out", write=True, only="glands", progress=save_meanwhile
    )
    assert "changed during the analysis" in outcome.error
    assert theirs.read_bytes() == saved == (project / "data" / "1" / "data.qpdata").read_bytes()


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


def test_jobs_and_outcomes_can_be_pickled_and_a_bad_slide_fails_its_case(small_slide, tmp_path):
    small_slide(tmp_path / "a.tif")
    good, bad = (SlideJob(SlideFile(tmp_path / name), site="body") for name in ("a.tif", "b.tif"))
    jobs = [
        CaseJob("1", [good], tmp_path / "1", only="glands"),
        CaseJob("2", [good, bad], tmp_path / "2"),
    ]
    done, failed = pickle.loads(
        pickle.dumps([run_case(job) for job in pickle.loads(pickle.dumps(jobs))])
    )
    assert done.result.biopsies[0].site == "corpus"
    assert failed.result is None
    assert "b.tif" in failed.error
    assert not failed.out.exists()


def test_slides_that_disagree_on_the_age_are_refused():
    with pytest.raises(GastropathError, match="case 7 give the ages 60 and 66"):
        shared_facts([{"case": "7", "age": "66"}, {"case": "7"}, {"case": "7", "age": "60"}])
