"""A slide's light and haematoxylin must give the right figure, or none."""

import cv2
import numpy as np
import pytest
import shapely
import simplejpeg

from gastropath.cases.analysis import find_objects
from gastropath.findings.plan import Plan
from gastropath.models.glass import USUAL_GLASS, glass_gains
from gastropath.models.haematoxylin import nuclear_density, strengthened
from gastropath.objects.model import geometries
from gastropath.objects.vocabulary import Role, by_role, is_metaplastic
from gastropath.sections.record import UNFIT
from gastropath.slides import Window, open_slide
from gastropath.slides.files import picture_slide

MPP = 0.5056
DYES = np.array([[0.651, 0.701, 0.29], [0.216, 0.801, 0.558], [0.316, -0.598, 0.737]])
PITS = Window(19900, 8600, 4200, 2560, 1)
METAPLASIA = Window(18100, 2600, 2560, 2560, 1)


def on_glass(pixels, glass=USUAL_GLASS):
    return np.pad(pixels, [(200, 200), (200, 200), (0, 0)], constant_values=glass)


def lit(pixels, gains):
    return cv2.transform(pixels, np.diag(np.broadcast_to(gains, 3)).astype(float))


def speckled():
    noise = np.random.default_rng(0).uniform(0.3, 0.9, (300, 300, 1))
    return (noise * (230, 160, 220)).astype(np.uint8)


@pytest.fixture(scope="module")
def cut(data):
    with open_slide(data / "slides" / "stomach-metaplasia-carcinoma.svs") as slide:
        yield lambda window: on_glass(slide.read(window))


def analysed(pixels, steps):
    return find_objects(picture_slide(pixels, MPP), [], Plan.of(steps))


def lymphocytes(pixels):
    cells = by_role(analysed(pixels, "til"))[Role.LYMPHOCYTE]
    return shapely.get_num_geometries(geometries(cells)).sum()


@pytest.mark.parametrize("gains", [(0.95, 1, 1.04), (0.85, 0.93, 1), 0.75])
def test_tinted_or_dim_glass_is_made_the_usual_grey(gains):
    overview = lit(on_glass(speckled()), gains)
    assert overview[0, 0] * glass_gains(overview) == pytest.approx([USUAL_GLASS] * 3)


def test_the_white_that_a_scanner_fills_in_with_is_not_its_glass():
    overview = on_glass(lit(on_glass(speckled()), (0.85, 0.93, 1)), glass=255)
    assert glass_gains(overview) == pytest.approx([1 / 0.85, 1 / 0.93, 1], abs=0.01)


@pytest.mark.parametrize(
    "overview",
    [
        on_glass(speckled(), 240),
        speckled(),
        np.full((99, 99, 3), 255, np.uint8),
        np.full((99, 99, 3), (230, 120, 190), np.uint8),
    ],
    ids=["ordinary glass", "no glass", "blank", "even pink"],
)
def test_nothing_is_corrected_without_cause(overview):
    assert glass_gains(overview).tolist() == [1, 1, 1]


def test_more_haematoxylin_darkens_nuclei_and_leaves_the_glass():
    pixels = on_glass(speckled())
    darker = strengthened(pixels, 1.5)
    assert nuclear_density(darker) > 1.2 * nuclear_density(pixels)
    assert darker[0, 0].tolist() == [USUAL_GLASS] * 3


@pytest.mark.parametrize("gains", [(0.95, 1, 1.05), (0.85, 0.93, 1), 1.1])
def test_pits_in_another_light_are_not_metaplastic(cut, gains):
    glands = by_role(analysed(lit(cut(PITS), gains), "metaplasia"))[Role.GLAND]
    assert len(glands) > 20
    assert not any(map(is_metaplastic, glands))


def test_a_burnt_out_scan_is_refused(cut):
    objects = analysed(lit(cut(PITS), 1.3), "metaplasia")
    assert objects[0].metadata[UNFIT] == "the scan is overexposed"
    assert not by_role(objects)[Role.GLAND]


def test_faded_nuclei_are_still_counted(cut):
    pixels = cut(METAPLASIA)
    dyes = np.log(USUAL_GLASS / pixels.clip(1)) @ np.linalg.inv(DYES)
    pale = cv2.convertScaleAbs(USUAL_GLASS * np.exp(-(dyes * (0.25, 1, 1)) @ DYES))
    faded = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(pale, 85, "RGB", "420"))
    assert lymphocytes(faded) == pytest.approx(lymphocytes(pixels), rel=0.15)
