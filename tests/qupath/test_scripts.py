"""The installed Groovy scripts in a real QuPath. `scenarios/case.groovy` has the steps."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from gastropath.objects.files import read_objects
from gastropath.objects.vocabulary import COLOURS, Role, by_model, by_role
from gastropath.scoring.result import Result


@dataclass
class Played:
    folder: Path
    noted: dict

    def objects(self, step):
        return read_objects(self.folder / f"{step}.geojson")

    def glands(self, step):
        return by_role(self.objects(step))[Role.GLAND]

    def one(self, step, key):
        key = self.noted["ids"].get(key, key)
        (item,) = (item for item in self.objects(step) if key in (item.id, item.name))
        return item

    def result(self, step):
        assert not self.noted[step]["failed"], self.noted[step]["output"]
        return Result.model_validate_json(self.noted[step]["results"]["B-24"])


@pytest.fixture(scope="module")
def case(play, small_slide, own_model):
    def prepare(folder):
        own_model(folder / "model")
        small_slide(folder / "slides" / "first.tif")
        small_slide(folder / "slides" / "second.tif", 700, 2900)

    return Played(*play("case", prepare))


def test_set_up_outlines_names_and_adds_the_classes(case):
    assert "A1 (antrum)" in case.noted["set-up"]["output"]
    assert case.one("set-up", "A1").geometry.area > 500_000
    added = {
        name: tuple(rgb.to_bytes(4, signed=True)[1:]) for name, rgb in case.noted["classes"].items()
    }
    assert {"Gland", "GINH", "Ignore*"} < added.keys() < COLOURS.keys() - {"TACG2"}
    assert added["Gland: IM"] == COLOURS["Gland: IM"]


def test_analyse_nests_its_findings_under_the_unsaved_biopsy_and_measures_it(case):
    glands, step = case.glands("analysed"), case.noted["analysed"]
    assert {step["parents"][gland.id] for gland in glands} == {"A1"}
    assert case.one("analysed", "A1").measurements["Glands"] == len(glands)
    assert "Finding glands" in step["output"]


def test_no_report_leaves_out_a_slide_of_its_case(case):
    for step in (case.noted["analysed"], case.noted["slide left out"]):
        assert "No biopsy is outlined on jar 2" in step["output"]
        assert not step["results"]
    assert case.noted["slide left out"]["failed"]


def test_only_the_selected_biopsy_is_analysed_and_the_whole_case_is_printed(case):
    assert {case.noted["selected"]["parents"][g.id] for g in case.glands("selected")} == {"left"}
    result = case.result("selected")
    assert "ours" in result.models["glands"]
    assert (result.slides, result.case.age) == (["jar 1", "jar 2"], 71)
    assert [(b.name, b.site, bool(b.glands)) for b in result.biopsies] == [
        ("A1", "antrum", True),
        ("left", "corpus", True),
        ("right", "corpus", False),
    ]


def test_review_goes_from_suspicions_to_the_most_doubtful_glands(case):
    visited = [case.noted[step]["selected"] for step in ("next", "graded", "accepted")]
    assert visited == [case.noted["ids"][key] for key in ("suspect", "first", "second")]
    assert case.one("graded", "suspect").classification == "GINL"
    assert case.one("accepted", "first").measurements["Reviewed"] == 1


def test_the_report_follows_reclassified_glands_and_entered_findings(case):
    result = case.result("signed")
    assert case.result("selected").biopsies[0].im_percent < 100
    assert (result.biopsies[0].im_percent, result.biopsies[0].im_score) == (100, 3)
    assert case.one("signed", "A1").measurements["IM %"] == 100
    assert result.biopsies[0].entered.comment == '<b>"${1}", é</b>'
    assert (result.olga.antrum, result.diagnosis.icd10) == (3, "D13.1")
    corpus = result.specimens[1].entered
    assert (corpus.diagnosis, corpus.h_pylori, corpus.activity) == ("Chronic gastritis", 0, None)


def test_a_refusal_to_sign_loses_nothing_that_was_entered(case):
    assert case.one("refused", "A1").metadata["gastropath.atrophy"] == "2"
    assert case.result("signed").case.patient_id == "0042"


@pytest.mark.parametrize("step", ["reopened", "imported", "re-run"])
def test_a_sign_off_survives_qupath(case, step):
    assert case.result(step).review == case.result("signed").review
    assert case.result(step).review.status == "signed"


def test_a_change_after_sign_off_makes_an_amended_version(case):
    result = case.result("amended")
    assert (result.review.status, result.review.version) == ("signed", 2)
    assert (result.biopsies[0].im_score, result.biopsies[0].computed_score) == (1, 3)
    assert result.case.patient_id == ""


def test_a_rerun_after_reopening_keeps_the_users_work_and_duplicates_nothing(case):
    def calls(step):
        return sorted((g.classification, round(g.geometry.area)) for g in case.glands(step))

    assert calls("re-run") == calls("signed")
    assert len(case.noted["re-run"]["parents"]) == len(case.objects("re-run"))
    deleted = case.one("accepted", "deleted").geometry.point_on_surface()
    assert not any(gland.geometry.contains(deleted) for gland in case.glands("re-run"))
    assert case.one("re-run", "suspect").classification == "GINL"
    assert case.noted["mine"] == [["Ask a colleague", "Ellipse", 300.123]]


def test_an_analysis_is_one_step_to_undo(case):
    assert case.noted["events"] == 1


def test_a_rerun_replaces_the_sets_of_cells(case):
    (goblets,) = by_role(case.objects("re-run"))[Role.GOBLET_CELL]
    assert by_model(goblets)


def test_entries_outlast_a_change_of_case_number_until_the_user_removes_them(case):
    for step in ("number unexplained", "number respelt", "number corrected", "number edited"):
        assert case.one(step, "A1").metadata["gastropath.score_override"] == "1"
    assert case.one("number corrected", "A1").metadata["gastropath.case"] == "B-42"
    assert not case.noted["number respelt"]["failed"]
    assert "gastropath.atrophy" not in case.one("copied", "A1").metadata


def test_cancelling_stops_python_and_stores_nothing(case):
    assert case.noted["python"]["before"] > 0
    assert case.noted["python"]["after"] == 0
    assert "cancelled" in case.noted["cancelled"]["output"]
    assert not any(map(by_model, case.objects("cancelled")))


def test_edits_made_during_an_analysis_are_not_overwritten(case):
    assert not case.glands("redrawn meanwhile")
    assert case.one("redrawn meanwhile", "left").geometry.area == 600 * 900
    assert case.glands("renamed meanwhile")
    assert case.one("renamed meanwhile", "renamed").measurements["Glands"]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("ungraded", "Choose one of Rejected"),
        ("refused", "Corpus: give a diagnosis"),
        ("refused", "atrophy is moderate, below the measured metaplasia"),
        ("unexplained amendment", "Give the reason for the amendment"),
        ("no reason", "overridden without a reason"),
        ("number unexplained", "keep=all"),
        ("number edited", "Run Set up on jar 1"),
        ("redrawn meanwhile", "edited while Gastropath was working"),
        ("bad model", "nowhere is not a model folder"),
        ("bad argument", "does not take “agee=7”"),
        ("cut off", "The saved objects of jar 1 are cut off"),
        ("no python", 'Run "gastropath install"'),
    ],
)
def test_errors_arrive_in_words(case, step, words):
    assert case.noted[step]["failed"]
    assert words in case.noted[step]["output"]
    assert "Traceback" not in case.noted[step]["output"]


def test_a_script_can_run_any_subcommand(case):
    assert not case.noted["doctor"]["failed"]
    assert "ok   Scripts" in case.noted["doctor"]["output"]


def test_qupaths_command_line_runs_a_script_for_the_project_and_saves_only_when_told(
    case, qupath, tmp_path
):
    project = shutil.copytree(case.folder / "project", tmp_path / "project")
    saved = [file.read_bytes() for file in sorted(project.glob("data/*/data.qpdata"))]
    script = case.folder / "scripts" / "Gastropath" / "4_Report.groovy"
    run = qupath(script, "-p", project / "project.qpproj", "--args", "case_comment=One, two")
    assert run.stdout.count("OLGIM stage III") == 2, run.stdout
    assert run.returncode == 0
    result = Result.model_validate_json((project / "gastropath/B-24/result.json").read_bytes())
    assert result.case.case_comment == "One, two"
    assert saved == [file.read_bytes() for file in sorted(project.glob("data/*/data.qpdata"))]


def test_a_script_that_fails_on_a_projects_images_makes_qupath_exit_with_1(case, qupath):
    script = case.folder / "scripts" / "Gastropath" / "3_Review.groovy"
    run = qupath(script, "-p", case.folder / "project" / "project.qpproj", "--args", "wrong=1")
    assert "does not take" in run.stdout
    assert run.returncode == 1
