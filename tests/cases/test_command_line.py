import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pypdf
import pytest

from builders import sydney
from gastropath.objects.geojson import to_geojson
from gastropath.resources import bundled
from gastropath.scoring.result import Result

SLIDE = bundled("sample_projects") / "metaplasia" / "slide.tif"
SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "result.schema.json").read_bytes())


def run(folder, *arguments):
    command = [sys.executable, "-X", "utf8", "-m", "gastropath", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Fall ä.geojson").write_bytes(to_geojson(sydney(70, 65, 40, 20, 45)))
    (tmp_path / "broken.geojson").write_text('{"features": [')
    (tmp_path / "cut.tif").write_bytes(SLIDE.read_bytes()[:1_000_000])
    return tmp_path


def test_report_writes_a_result_that_fits_the_published_schema(folder):
    done = run(folder, "report", "Fall ä.geojson", "--mpp", 1, "--paper", "letter", "--out", "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert "OLGIM stage IV" in done.stdout
    result = json.loads((folder / "out" / "result.json").read_bytes())
    jsonschema.validate(result, SCHEMA)
    assert (result["format"], result["olgim"]["stage"]) == (2, "IV")


def test_the_pdf_has_text_on_a_computer_without_fonts(folder, monkeypatch):
    (folder / "fonts.conf").write_text("<fontconfig></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(folder / "fonts.conf"))
    name = "Şule Иванова 王"
    run(folder, "report", "Fall ä.geojson", "--mpp", 1, "--patient-name", name, "--out", "out")
    text = pypdf.PdfReader(folder / "out" / "report.pdf").pages[0].extract_text()
    assert "OLGIM stage IV" in text
    assert "research use only" in text
    assert "Şule Иванова [U+738B]" in text
    assert "has no font" in text
    assert name in (folder / "out" / "report.html").read_text(encoding="utf-8")


def test_the_published_schema_is_current():
    assert Result.model_json_schema(mode="serialization") == SCHEMA


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["report", "Fall ä.geojson"], "pixel size"),
        (["report", "Fall ä.geojson", "--mpp", 250], "implausible"),
        (["report", "Fall ä.geojson", "--mpp", 1, "--age", 300], "300"),
        (["analyze", SLIDE, "--annotations", "broken.geojson"], "not valid JSON"),
        (["analyze", "cut.tif"], "incomplete"),
        (["analyze", "absent.svs"], "no slide file"),
        (["report", SLIDE], "Give the GeoJSON file"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(folder, arguments, cause):
    done = run(folder, *arguments, "--out", "out")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line
    assert not (folder / "out").exists()
