"""The shipped models through the functions that the commands call."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gastropath
from builders import area, result_of
from gastropath import GastropathError
from gastropath.cases.analysis import find_objects
from gastropath.findings.fitness import fitness_check
from gastropath.findings.plan import Plan
from gastropath.models.manifest import ONNX_FILE, SHIPPED
from gastropath.models.model import Model
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.objects.model import geometries, inside, union
from gastropath.objects.vocabulary import Role, by_role
from gastropath.resources import bundled
from gastropath.slides import Window, open_slide
from gastropath.slides.files import picture_slide

SAMPLE = bundled("sample_projects") / "metaplasia"


@pytest.fixture(scope="module")
def five_sites(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    annotations = SAMPLE / "annotations.geojson"
    return out, gastropath.analyze(SAMPLE / "slide.tif", out, annotations=annotations)


@pytest.fixture(scope="module")
def field():
    """The sample's second biopsy, which is 45% metaplastic, at 0.5 µm/px."""
    outline = read_objects(SAMPLE / "annotations.geojson")[1].geometry
    with open_slide(SAMPLE / "slide.tif") as slide:
        return slide.read(Window.around(outline, 1).padded(60))


def analyze_picture(pixels, folder, mpp=0.5, **options):
    Image.fromarray(pixels).save(folder / "field.tif")
    return gastropath.analyze(folder / "field.tif", folder / "out", mpp=mpp, **options)


def test_the_sample_case_meets_its_known_truth(five_sites):
    truth, (_, result) = json.loads((SAMPLE / "truth.json").read_bytes()), five_sites
    assert result.olgim.stage == truth["olgim_stage"]
    for biopsy, true in zip(result.biopsies, truth["biopsies"], strict=True):
        assert (biopsy.name, biopsy.im_score) == (true["name"], true["im_score"])
        assert biopsy.im_percent == pytest.approx(true["im_percent"], abs=4)
        assert biopsy.glands == pytest.approx(true["glands"], rel=0.1)
    assert [biopsy.lymphocytes.follicles for biopsy in result.biopsies] == [0, 1, 0, 0, 0]
    assert (result.diagnosis.suggested_icd10, result.diagnosis.icd10) == ("K29.7", None)


def test_a_report_from_the_objects_alone_agrees_and_follows_corrections(five_sites, tmp_path):
    out, analysed = five_sites
    again = gastropath.report(out / "objects.geojson", tmp_path / "again")
    assert (again.olgim, again.models, again.flags) == (
        analysed.olgim,
        analysed.models,
        analysed.flags,
    )
    assert [b.im_percent for b in again.biopsies] == [b.im_percent for b in analysed.biopsies]
    objects = read_objects(out / "objects.geojson")
    cleared = [replace(o, classification=o.classification.removesuffix(": IM")) for o in objects]
    (tmp_path / "cleared.geojson").write_bytes(to_geojson(cleared))
    assert gastropath.report(tmp_path / "cleared.geojson", tmp_path / "out").olgim.stage == "0"


def test_goblet_counts_are_the_goblet_cells_in_each_gland(five_sites):
    groups = by_role(read_objects(five_sites[0] / "objects.geojson"))
    xy = shapely.get_coordinates(geometries(groups[Role.GOBLET_CELL]))
    assert len(xy) > 500
    for gland in groups[Role.GLAND]:
        assert gland.measurements["Goblet cells"] == inside(gland.geometry, xy).sum()
        assert gland.measurements["Model call"] == (gland.classification == "Gland: IM")


def test_a_second_run_changes_nothing(field, tmp_path):
    analyze_picture(field, tmp_path)
    first = tmp_path / "out" / "objects.geojson"
    gastropath.analyze(tmp_path / "field.tif", tmp_path / "second", annotations=first, mpp=0.5)
    assert (tmp_path / "second" / "objects.geojson").read_bytes() == first.read_bytes()


def test_glands_do_not_depend_on_tile_size(data):
    def glands(tile):
        with open_slide(data / "slides" / "stomach-h-pylori.svs") as slide:
            plan = replace(Plan.of("glands"), tile=tile)
            return by_role(find_objects(slide, [area(2500, 7500, 2200, 2200)], plan))[Role.GLAND]

    whole, tiled = glands(1200), glands(500)
    assert len(whole) > 40
    assert len(tiled) == pytest.approx(len(whole), rel=0.03)
    assert (union(whole) ^ union(tiled)).area < 0.02 * union(whole).area


@settings(max_examples=4, deadline=None)
@given(st.integers(0, 300), st.integers(0, 300), st.integers(200, 1200))
def test_a_score_depends_on_neither_tile_size_nor_place_on_the_slide(field, left, top, tile):
    moved = cv2.copyMakeBorder(field, top, 0, left, 0, cv2.BORDER_REPLICATE)
    plan = replace(Plan.of("metaplasia"), tile=tile)
    (biopsy,) = result_of(find_objects(picture_slide(moved, 0.5), [], plan)).biopsies
    assert (biopsy.im_score, biopsy.im_percent) == (2, pytest.approx(45, abs=3))


def test_a_step_brings_what_it_needs_and_no_more(field, tmp_path):
    result = analyze_picture(field, tmp_path, only="TIL")
    assert list(result.models) == ["fitness", "glands", "til"]
    assert (result.biopsies[0].im_score, result.diagnosis.suggested_icd10) == (None, None)
    with pytest.raises(GastropathError, match="no step “goblets”"):
        analyze_picture(field, tmp_path, only="glands,goblets")


def test_adding_lymphocytes_later_keeps_the_metaplasia_score(field, tmp_path):
    (first,) = analyze_picture(field, tmp_path, only="metaplasia").biopsies
    earlier = (tmp_path / "out" / "objects.geojson").rename(tmp_path / "earlier.geojson")
    (later,) = analyze_picture(field, tmp_path, only="til", annotations=earlier).biopsies
    assert (later.im_percent, later.lymphocytes.count > 1000) == (first.im_percent, True)


def test_pixels_too_coarse_for_goblet_cells_give_no_score(field, tmp_path):
    coarse = cv2.resize(field, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    (only,) = analyze_picture(coarse, tmp_path, mpp=2).biopsies
    assert (only.im_score, only.lymphocytes) == (None, None)
    assert "coarser" in only.reason


@pytest.mark.parametrize(
    ("spoil", "mpp", "reason"),
    [
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 4), 0.5, "out of focus"),
        (lambda pixels: (250 * (pixels / 250) ** 0.11).astype(np.uint8), 0.5, "too faint"),
        (lambda pixels: pixels[..., [1, 1, 2]], 0.5, "does not look like H&E"),
        (lambda pixels: cv2.resize(pixels[400:900, 900:1400], None, fx=2, fy=2), 1, "pixel size"),
        (lambda pixels: pixels, 0.25, "too small for the pixel size"),
    ],
)
def test_foreign_tissue_gets_no_score_and_the_reason(field, tmp_path, spoil, mpp, reason):
    result = analyze_picture(spoil(field), tmp_path, mpp, only="metaplasia,lesions")
    assert (result.biopsies[0].im_score, result.diagnosis.suggested_icd10 == "K29.7") == (
        None,
        False,
    )
    assert reason in result.biopsies[0].reason


@pytest.mark.parametrize(("factor", "reason"), [(0.5, "too small"), (1, ""), (2, "too large")])
def test_a_real_slide_with_twice_or_half_its_pixel_size_is_noticed(data, factor, reason):
    why_unfit = fitness_check(Model(SHIPPED / "fitness"))
    with open_slide(data / "slides" / "stomach-h-pylori.svs", 0.5056 * factor) as slide:
        found = why_unfit(slide, shapely.box(2500, 7500, 4700, 9700))
    assert found == (reason and f"the cells look {reason} for the pixel size")


def test_two_models_for_one_step_are_refused():
    with pytest.raises(GastropathError, match="both models for til"):
        Plan.of(folders=[SHIPPED / "til", SHIPPED / "til"])


def test_bare_glass_is_refused(tmp_path):
    with pytest.raises(GastropathError, match="No H&E"):
        analyze_picture(np.full((900, 900, 3), 240, np.uint8), tmp_path)


def test_an_outline_may_overhang_the_slide_but_not_lie_off_it(field, tmp_path):
    height, width = field.shape[:2]
    file = tmp_path / "outlines.geojson"
    file.write_bytes(to_geojson([area(-300, -300, width + 600, height + 600, name="A1")]))
    result = analyze_picture(field, tmp_path, annotations=file, only="metaplasia")
    assert result.biopsies[0].im_percent == pytest.approx(45, abs=4)
    before = (tmp_path / "out" / "result.json").read_bytes()
    file.write_bytes(to_geojson([area(width + 10, 0, 500, 500, name="A1")]))
    with pytest.raises(GastropathError, match="“A1” lies off"):
        analyze_picture(field, tmp_path, annotations=file)
    assert (tmp_path / "out" / "result.json").read_bytes() == before


def test_an_altered_model_is_refused(field, tmp_path):
    folder = shutil.copytree(SHIPPED / "glands", tmp_path / "model")
    (folder / ONNX_FILE).write_bytes(b"other")
    with pytest.raises(GastropathError, match="does not match its manifest"):
        analyze_picture(field, tmp_path, models=[folder])


def test_h_pylori_gastritis_scores_0_and_suggests_no_neoplasm(data, tmp_path):
    slide = data / "slides" / "stomach-h-pylori.svs"
    result = gastropath.analyze(slide, tmp_path, only="metaplasia,lesions")
    assert [biopsy.im_score for biopsy in result.biopsies] == [0, 0]
    assert result.diagnosis.suggested_icd10 == "K29.7"
