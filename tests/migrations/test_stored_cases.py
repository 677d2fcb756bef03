"""`stored/` holds what releases 0.1.0 and 0.2.0 wrote for the drawn samples, signed."""

import gzip
import json
import shutil
from pathlib import Path

import pypdf
import pytest

import gastropath
from gastropath import GastropathError
from gastropath.migrations.folders import read_result
from gastropath.models.manifest import ONNX_FILE, SHIPPED, read_manifest
from gastropath.objects.files import read_objects
from gastropath.resources import bundled

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def stored(request, tmp_path):
    """Unpacks a case, and gives its objects file, its slide and its result."""

    def unpack(sample):
        for kind in ("geojson", "result.json"):
            packed = STORED / f"{request.param}-{sample}.{kind}.gz"
            (tmp_path / f"stored.{kind}").write_bytes(gzip.decompress(packed.read_bytes()))
        slide = bundled("sample_projects") / sample / "slide.tif"
        return tmp_path / "stored.geojson", slide, read_result(tmp_path / "stored.result.json")

    return unpack


@pytest.mark.parametrize("sample", ["metaplasia", "carcinoma"])
@pytest.mark.parametrize("with_slide", [True, False])
def test_a_signed_case_opens_whole_with_the_figures_that_were_signed(
    stored, tmp_path, sample, with_slide
):
    objects, slide, signed = stored(sample)
    first = gastropath.report(objects, tmp_path / "out", slide=slide if with_slide else ())
    again = gastropath.report(tmp_path / "out" / "objects.geojson", tmp_path / "again", slide=slide)
    for result in (first, again):
        assert (result.review.status, result.review.time) == ("signed", signed.review.time)
        assert result.olgim == signed.olgim
        assert result.diagnosis.icd10 == signed.diagnosis.icd10
        assert result.diagnosis.carcinoma == signed.diagnosis.carcinoma
        assert result.prognosis.points_min == signed.prognosis.points_min
        assert result.prognosis.points_max == signed.prognosis.points_max
    kept = read_objects(tmp_path / "again" / "objects.geojson")
    assert [item.id for item in kept] == [item.id for item in read_objects(objects)]


def test_the_report_says_what_the_corrected_rules_would_change(stored, tmp_path):
    objects, slide, _ = stored("carcinoma")
    result = gastropath.report(objects, tmp_path / "out", slide=slide)
    assert result.review.differences == [
        "Lauren type: was “intestinal”, now “indeterminate”.",
        "Prognostic points: was “3”, now “2 to 3”.",
    ]
    page = pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages[0].extract_text()
    assert "stands as it was signed" in page
    assert "To amend it" in page


def test_an_amendment_brings_a_stored_case_under_the_corrected_rules(stored, tmp_path):
    objects, slide, signed = stored("metaplasia")
    options = {"slide": slide, "diagnosis": "all=Chronic gastritis", "sign": "Reviewer"}
    with pytest.raises(GastropathError, match="reason for the amendment"):
        gastropath.report(objects, tmp_path / "out", **options)
    result = gastropath.report(objects, tmp_path / "out", reason="Junction, not antrum", **options)
    assert (signed.olgim.stage, result.olgim.stage, result.review.version) == ("III", "II", 2)
    assert "ICD-10: was “K29.7”, now “K29.5”." in result.review.changes


def test_stored_objects_are_checked_against_the_tissue(stored, tmp_path):
    objects, _, _ = stored("carcinoma")
    other = bundled("sample_projects") / "metaplasia" / "slide.tif"
    with pytest.raises(GastropathError, match="another slide"):
        gastropath.report(objects, tmp_path / "out", slide=other)


def test_a_model_folder_of_the_first_release_runs(small_slide, tmp_path):
    """Its network is replaced by today's, which has the same inputs and outputs."""
    manifest = json.loads((STORED / "0.1.0-manifest.json").read_bytes())
    manifest["sha256"] = read_manifest(SHIPPED / "glands").sha256
    (folder := tmp_path / "model").mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    shutil.copy(SHIPPED / "glands" / ONNX_FILE, folder)
    result = gastropath.analyze(small_slide, tmp_path / "out", only="glands", models=[folder])
    assert result.models["glands"].startswith(f"{manifest['version']} ")
    assert result.biopsies[0].glands > 0
