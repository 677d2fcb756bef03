import logging

import pypdf
import pytest
from PIL import Image

import gastropath
from builders import biopsy
from gastropath import GastropathError, log
from gastropath.lab_settings import read_settings
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson

OWN = """
paper = "letter"
[laboratory]
name = "Institut für Pathologie"
logo = "logo.png"
[[diagnoses]]
name = "Xanthoma"
icd10 = "K31.8"
severity = "Benign"
"""


@pytest.fixture
def objects(tmp_path):
    (tmp_path / "case.geojson").write_bytes(to_geojson(biopsy("A1", 40, mpp=1)))
    return tmp_path / "case.geojson"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_file_sets_the_letterhead_the_diagnoses_and_the_paper(objects, tmp_path, encoding):
    Image.new("RGB", (300, 100), "navy").save(tmp_path / "logo.png")
    (file := tmp_path / "own.toml").write_text(OWN, encoding)
    result = gastropath.report(objects, tmp_path / "out", settings=file, diagnosis="xanthoma")
    (page,) = pypdf.PdfReader(tmp_path / "out" / "report.pdf").pages
    assert (result.diagnosis.icd10, round(page.mediabox.width)) == ("K31.8", 612)
    assert "Institut für Pathologie" in page.extract_text()
    assert len(page.images) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN, "The logo .* cannot be read"),
        ('paper = "A5"', "must be A4 or Letter"),
        ("paper = “A4”", "straight quotation marks"),
        ('[labratory]\nname = "x"', "labratory"),
        ('[[diagnoses]]\nname = "x"', "diagnoses 1 severity"),
    ],
)
def test_a_slip_in_the_settings_is_named(tmp_path, text, message):
    (file := tmp_path / "own.toml").write_text(text, "utf-8")
    with pytest.raises(GastropathError, match=message):
        read_settings(file)


def test_the_settings_file_is_made_once_and_then_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("GASTROPATH_SETTINGS", str(tmp_path / "new" / "settings.toml"))
    file = gastropath.settings()
    assert read_settings().listed("H pylori gastritis").severity == "benign"
    file.write_text('paper = "Letter"')
    assert (gastropath.settings(), read_settings().paper) == (file, "Letter")


def test_a_refusal_to_sign_loses_nothing_that_was_entered(objects, tmp_path):
    entries = {"atrophy": 0, "stains": "Giemsa"}
    with pytest.raises(GastropathError, match=r"raise the atrophy.*holds all that you entered"):
        gastropath.report(
            objects, tmp_path / "out", diagnosis="Own words", entries=entries, sign="X"
        )
    draft = tmp_path / "out" / "objects.geojson"
    assert not any("gastropath.sign_off" in item.metadata for item in read_objects(draft))
    result = gastropath.report(draft, tmp_path / "signed", entries={"atrophy": 2}, sign="X")
    entered = result.specimens[0].entered
    assert (entered.diagnosis, entered.stains) == ("Own words", "Giemsa")
    assert result.review.status == "signed"


def test_an_unexpected_error_leaves_its_traceback_without_the_patient(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "user_log_path", lambda *_, **__: tmp_path)
    patient = "Patient " + "Name"
    with pytest.raises(KeyError) as raised:
        {}[patient]
    assert str(tmp_path / "errors.log") in log.in_words(raised.value)
    written = (tmp_path / "errors.log").read_text()
    assert "KeyError" in written
    assert "test_an_unexpected_error" in written
    assert patient not in written


def test_the_steps_are_logged_without_the_patient(small_slide, tmp_path, caplog):
    with caplog.at_level(logging.DEBUG, "gastropath"):
        gastropath.analyze(small_slide, tmp_path, only="glands", patient_name="Secret", case="S77")
    assert "Finding glands" in caplog.text
    assert not {"Secret", "S77", small_slide.name} & set(caplog.text.split())


def test_signing_over_a_signed_report_is_an_amendment(objects, tmp_path):
    def sign(diagnosis, **options):
        return gastropath.report(
            objects, tmp_path / "out", diagnosis=diagnosis, sign="X", **options
        )

    with pytest.raises(GastropathError, match="never signed"):
        sign("Chronic gastritis", reason="None")
    assert sign("Chronic gastritis").review.version == sign("Chronic gastritis").review.version == 1
    with pytest.raises(GastropathError, match=r"reason for the amendment.*stays as it is"):
        sign("Lymphoma")
    assert sign("Lymphoma", reason="Immunostains").review.version == 2
