"""Cases as laboratories receive them, put together from pieces of the reference slide."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
import tifffile

import gastropath
from builders import area, flags
from gastropath import GastropathError
from gastropath.migrations.folders import read_result
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.slides import Window, open_slide

MPP = 0.5056
SIDE = 2560
STEP = 3328
"""From one piece to the next, with glass between them."""
CORNERS = {
    "metaplasia": (18100, 2600),
    "benign": (20700, 8600),
    "corpus": (5200, 7900),
    "carcinoma": (17300, 11200),
}
SCORES = "glands,metaplasia"


@pytest.fixture(scope="module")
def pieces(data):
    with open_slide(data / "slides" / "stomach-metaplasia-carcinoma.svs") as slide:
        cut = {name: slide.read(Window(*at, SIDE, SIDE, 1)) for name, at in CORNERS.items()}
    glass = ((384, 384), (384, 384), (0, 0))
    return {name: np.pad(pixels, glass, constant_values=243) for name, pixels in cut.items()}


def scan(path, *pictures, compression="jpeg"):
    size = {"resolution": (1e4 / MPP, 1e4 / MPP), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite(path, np.hstack(pictures), tile=(256, 256), compression=compression, **size)
    return path


def level(picture, degrees, strength):
    """The piece as another section shows it: turned, and stained more weakly."""
    turn = cv2.getRotationMatrix2D((STEP / 2, STEP / 2), degrees, 1)
    turned = cv2.warpAffine(picture, turn, (STEP, STEP), borderValue=(243, 243, 243))
    return (243 * (turned / np.float32(243)) ** strength).clip(0, 255).astype(np.uint8)


def outline(name, first, last=None):
    return area(
        first * STEP + 50, 50, ((last or first) + 1 - first) * STEP - 100, STEP - 100, "", name
    )


def saved(path, objects):
    path.write_bytes(to_geojson(objects))
    return path


def only_result(folder):
    (file,) = (path for path in folder.rglob("result.json") if path.parent != folder)
    return read_result(file)


@pytest.fixture(scope="module")
def pair(pieces, tmp_path_factory):
    """Metaplasia beside benign mucosa: the slide, and its objects with a stray point."""
    folder = tmp_path_factory.mktemp("pair")
    slide = scan(folder / "pair.tif", pieces["metaplasia"], pieces["benign"])
    stray = PathObject(shapely.Point(2 * STEP + 80, 50))
    drawn = saved(folder / "drawn.geojson", [outline("Antrum", 0), outline("Corpus", 1), stray])
    result = gastropath.analyze(slide, folder / "out", annotations=drawn, patient_name="First")
    return slide, folder / "out" / "objects.geojson", result


def test_levels_of_one_biopsy_do_not_lower_the_stage(pieces, sheet, tmp_path):
    benign = pieces["benign"]
    scan(tmp_path / "levels.tif", benign, level(benign, 8, 1), level(benign, -14, 0.75))
    scan(tmp_path / "incisura.tif", pieces["metaplasia"])
    scan(tmp_path / "corpus.tif", pieces["corpus"])
    slides = ["levels.tif", "incisura.tif", "corpus.tif"]
    cases = sheet("cases", case=[1] * 3, slide=slides, site=["antrum", "incisura", "corpus"])
    gastropath.batch(cases, tmp_path / "out", only=SCORES, workers=1)
    result = only_result(tmp_path / "out")
    assert [(biopsy.sections, biopsy.im_score) for biopsy in result.biopsies] == [
        (3, 0),
        (1, 3),
        (1, 0),
    ]
    assert (result.olgim.stage, result.olgim.provisional) == ("II", False)

    files = sorted((tmp_path / "out").rglob("objects-*.geojson"))

    def sections(**names):
        renamed = gastropath.report(files, tmp_path / "again", names=names)
        return [(biopsy.site, biopsy.sections) for biopsy in renamed.biopsies]

    assert sections(**{"Antrum, Fragment 1": "Duodenum"})[-1] == (None, 3)
    parted = sections(**{"Antrum, Fragment 1": "Piece A", "Fragment 3": "Piece B"})
    assert parted[:2] == [("antrum", 2), ("antrum", 1)]


def test_block_codes_do_not_swap_the_compartments(pieces, sheet, tmp_path):
    slides = [
        scan(tmp_path / f"{name}.tif", pieces[name]).name for name in ("benign", "metaplasia")
    ]
    organs = ["Stomach, body", "Stomach, antrum"]
    cases = sheet("cases", case=[1, 1], slide=slides, organ=organs, site=["A1", "C1"])
    gastropath.batch(cases, tmp_path / "out", only=SCORES, workers=1)
    assert only_result(tmp_path / "out").olgim.stage == "III"


def test_a_stray_point_is_listed_and_stops_nothing(pair):
    *_, result = pair
    assert (result.olgim.stage, result.diagnosis.suggested_class) == ("III", "N")
    assert "a point or line (1)" in flags(result, "unknown-class")


@pytest.mark.parametrize(
    ("name", "site"),
    [
        *((name, None) for name in ("A1 GEJ", "A1 Barrett", "A1 D2", "A1 Kardia", "C1 sigmoid")),
        ("A1 Magenkorpus", "corpus"),
        ("A1 胃体", "corpus"),
        ("Ángulo", "incisura"),
    ],
)
def test_a_code_never_outranks_a_word(pair, tmp_path, name, site):
    result = gastropath.report(pair[1], tmp_path, names={"Antrum": name})
    assert {biopsy.name: biopsy.site for biopsy in result.biopsies}[name] == site


def test_a_biopsy_of_unknown_site_leaves_the_stage_provisional(pair, pieces, tmp_path):
    slide = scan(tmp_path / "corpus.tif", pieces["corpus"])
    gastropath.analyze(slide, tmp_path / "antrum", site="antrum", only=SCORES)
    files = [pair[1], tmp_path / "antrum" / "objects.geojson"]
    result = gastropath.report(files, tmp_path / "out", names={"Antrum": "Piece 7"})
    assert (result.olgim.stage, result.olgim.provisional) == ("0", True)


def test_duodenum_within_a_box_for_the_antrum_is_left_out(pair, tmp_path):
    drawn = saved(tmp_path / "drawn.geojson", [outline("Antrum", 0, 1), outline("duodenum", 0)])
    result = gastropath.analyze(pair[0], tmp_path / "out", annotations=drawn, only=SCORES)
    assert result.olgim.antrum == 0


def test_a_carcinoma_beside_the_outlines_is_found_and_audited(pieces, sheet, tmp_path):
    scan(tmp_path / "slide.tif", pieces["benign"], pieces["carcinoma"])
    saved(tmp_path / "drawn.geojson", [outline("Antrum", 0)])
    columns = {"slide": ["slide.tif"], "annotations": ["drawn.geojson"]}
    cases = sheet("cases", case=[1], diagnosis=["Chronic gastritis"], **columns)
    gastropath.batch(cases, tmp_path / "day", only="lesions", workers=1)
    result = only_result(tmp_path / "day")
    assert (result.diagnosis.suggested_class, len(result.biopsies)) == ("M", 1)
    (page,) = (tmp_path / "day").glob("*/*/report.html")
    assert "Outside the biopsies" in page.read_text(encoding="utf-8")
    audit = gastropath.audit(cases, tmp_path / "audit", batch=tmp_path / "day")
    assert [case.model_class for case in audit.cases] == ["M"]


def test_selected_biopsies_alone_give_no_class(pair, tmp_path):
    objects = [item for item in read_objects(pair[1]) if item.name != "Corpus"]
    objects = [item.noted({"gastropath.whole_slide": ""}) for item in objects]
    result = gastropath.report(saved(tmp_path / "objects.geojson", objects), tmp_path / "out")
    assert result.diagnosis.suggested_class is None


@pytest.mark.parametrize("fingerprints", [True, False])
def test_objects_are_refused_on_another_slide(pair, pieces, tmp_path, fingerprints):
    other = scan(tmp_path / "other.tif", pieces["carcinoma"], pieces["corpus"])
    objects = read_objects(pair[1])
    if not fingerprints:
        objects = [item.noted({"gastropath.fingerprint": ""}) for item in objects]
    file = saved(tmp_path / "stored.geojson", objects)
    with pytest.raises(GastropathError, match="another slide"):
        gastropath.report(file, tmp_path / "out", slide=other, diagnosis="all=normal", sign="X")
    with pytest.raises(GastropathError, match="another slide"):
        gastropath.analyze(other, tmp_path / "out", annotations=file)
    assert not (tmp_path / "out" / "result.json").exists()
    assert gastropath.report(file, tmp_path / "own", slide=pair[0]).olgim.stage == "III"


def test_objects_are_accepted_on_their_slide_renamed_or_converted(pair, pieces, tmp_path):
    renamed = shutil.copy(pair[0], tmp_path / "renamed.tif")
    both = pieces["metaplasia"], pieces["benign"]
    converted = scan(tmp_path / "converted.tif", *both, compression=None)
    for slide in (renamed, converted):
        assert gastropath.report(pair[1], tmp_path / "out", slide=slide).olgim.stage == "III"


def test_refused_tissue_gives_no_figure_even_after_a_round_trip(pieces, tmp_path):
    slide = scan(tmp_path / "blurred.tif", cv2.GaussianBlur(pieces["metaplasia"], (0, 0), 5))
    direct = gastropath.analyze(slide, tmp_path / "out", site="antrum")
    stored = tmp_path / "out" / "objects.geojson"
    xml, _ = gastropath.export(stored, slide, tmp_path / "asap")
    as_in_qupath_04 = [replace(item, metadata={}) for item in read_objects(stored)]
    for file in (xml, saved(tmp_path / "bare.geojson", as_in_qupath_04)):
        for result in (direct, gastropath.report(file, tmp_path / "again", slide=slide)):
            (only,) = result.biopsies
            assert (only.im_score, only.glands, only.lymphocytes) == (None, None, None)
            assert result.diagnosis.suggested_class is None
            assert result.unsearched[0].area_mm2 > 1


def test_tissue_under_ink_is_named_and_leaves_no_class(pieces, tmp_path):
    inked = (pieces["carcinoma"] * np.float32((0.27, 0.63, 0.43))).astype(np.uint8)
    slide = scan(tmp_path / "inked.tif", pieces["benign"], inked)
    result = gastropath.analyze(slide, tmp_path / "out", only="lesions")
    assert result.diagnosis.suggested_class is None
    assert "under ink" in flags(result, "not-searched")
