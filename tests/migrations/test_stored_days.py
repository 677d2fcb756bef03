"""A batch and its second reading as 0.1.0 and 0.2.0 wrote them, less their pages and pictures.

Case b was signed in its folder, and case a has a verdict.
"""

import zipfile
from pathlib import Path

import pytest

import gastropath


@pytest.fixture(params=["0.1.0", "0.2.0"])
def day(request, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "stored" / f"{request.param}-day.zip") as archive:
        for name in archive.namelist():
            content = archive.read(name).replace(b"{FOLDER}", tmp_path.as_posix().encode())
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
    return tmp_path


def test_a_batch_serves_an_audit_whose_verdict_still_counts(day):
    result = gastropath.audit(day / "cases.csv", day / "reading", batch=day / "day")
    reviewed, other = result.cases
    assert (reviewed.outcome, reviewed.verdict.comment) == ("diagnosis upheld", "Two glands")
    assert (reviewed.model_class, other.finding) == ("N", "agreeing")


def test_a_batch_resumes_and_leaves_its_signed_case_as_it_is(day, slides):
    slides("in/a.tif", "in/b.tif")
    objects = (day / "day/cases/b/objects.geojson").read_bytes()
    redone, signed = gastropath.batch(day / "cases.csv", day / "day", only="lesions").cases
    assert (redone.state, signed.state) == ("analysed", "held")
    assert (signed.figures["review"], signed.stages) == ("signed", "II to IV")
    assert (day / "day/cases/b/objects.geojson").read_bytes() == objects
    page = (day / "day/index.html").read_text("utf-8")
    assert ("a/biopsies.pdf" in page, "b/biopsies.pdf" in page) == (True, False)
