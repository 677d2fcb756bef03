import json
from pathlib import Path

import numpy as np
import openslide
import pytest
import shapely

from gastropath.objects.geojson import from_geojson
from gastropath.training.drawing import MPP, draw_biopsy

SAMPLES = Path(__file__).parents[2] / "sample_projects"


@pytest.fixture(scope="module")
def drawing():
    return draw_biopsy(np.random.default_rng(0), "antrum", 0.4, carcinoma=True, follicle=True)


def test_a_seed_fixes_the_picture(drawing):
    again = draw_biopsy(np.random.default_rng(0), "antrum", 0.4, carcinoma=True, follicle=True)
    assert np.array_equal(again.pixels, drawing.pixels)


def test_metaplasia_has_its_share_and_all_goblet_cells(drawing):
    changed = shapely.union_all(np.array(drawing.glands)[drawing.metaplastic])
    assert changed.area / shapely.area(drawing.glands).sum() == pytest.approx(0.4, abs=0.03)
    assert len(drawing.goblets) > sum(drawing.metaplastic)
    assert shapely.contains_xy(changed, drawing.goblets).all()


def test_glands_keep_apart_and_out_of_the_carcinoma(drawing):
    shapes = [*drawing.glands, drawing.carcinoma]
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", 4 / MPP)
    assert (first == second).all()


@pytest.mark.parametrize("case", ["metaplasia", "carcinoma"])
def test_samples_open_and_are_marked_synthetic(case):
    with openslide.OpenSlide(SAMPLES / case / "slide.tif") as slide:
        assert float(slide.properties[openslide.PROPERTY_NAME_MPP_X]) == MPP
        assert slide.level_downsamples == (1, 4, 16)
    objects = from_geojson(json.loads((SAMPLES / case / "annotations.geojson").read_text()), case)
    truth = json.loads((SAMPLES / case / "truth.json").read_text())
    marked = [item.name for item in objects if item.metadata.get("gastropath.synthetic") == "true"]
    assert marked == [biopsy["name"] for biopsy in truth["biopsies"]]
