import cv2
import numpy as np
import pytest
import shapely

from gastropath.cases.outlines import outline_fragments
from gastropath.resources import bundled
from gastropath.slides import open_slide
from gastropath.slides.files import picture_slide
from gastropath.slides.tissue import find_tissue, survey

MPP = 4.0
INKS = [(30, 60, 170), (20, 130, 90), (25, 25, 30), (210, 40, 50), (110, 50, 150), (150, 170, 230)]


@pytest.fixture(scope="module")
def pixels():
    """The five sample biopsies, with a band of bare glass below them."""
    with open_slide(bundled("sample_projects") / "metaplasia" / "slide.tif") as slide:
        shown = slide.read(slide.whole(MPP))[:-2, :-2]
    return cv2.copyMakeBorder(shown, 0, 400, 0, 0, cv2.BORDER_REPLICATE)


def outlined(pixels):
    slide = picture_slide(pixels, MPP)
    tissue = find_tissue(slide)
    return len(outline_fragments(slide, tissue)), tissue.area


@pytest.mark.parametrize("ink", INKS)
def test_pen_is_not_tissue(pixels, ink):
    rng = np.random.default_rng(0)
    stroke = np.zeros(pixels.shape[:2], np.float32)
    cv2.line(stroke, (50, len(pixels) - 250), (700, len(pixels) - 150), 1.0, 120)
    streaks = cv2.resize(rng.uniform(0.7, 1.1, (40, 12)).astype(np.float32), stroke.shape[::-1])
    depth = (cv2.GaussianBlur(stroke, (0, 0), 3) * streaks)[..., None]
    marked = pixels * (np.array(ink) / 255) ** depth + rng.normal(0, 1.5, pixels.shape)
    count, area = outlined(marked.clip(0, 255).astype(np.uint8))
    assert (count, area) == (5, pytest.approx(outlined(pixels)[1], rel=0.02))


def test_dust_is_not_tissue(pixels):
    dusty, rng = pixels.copy(), np.random.default_rng(0)
    for x, y, radius, grey in rng.integers((0, 30, 2, 20), (700, 370, 25, 200), (80, 4)).tolist():
        cv2.circle(dusty, (x, len(pixels) - y), radius, (grey, grey, grey), -1)
    assert outlined(dusty) == (5, pytest.approx(outlined(pixels)[1], rel=0.02))


@pytest.mark.parametrize(("strength", "lamp"), [(0.2, 1), (2.5, 1), (1, (0.96, 0.92, 0.96))])
def test_pale_and_dark_stain_and_tinted_glass(pixels, strength, lamp):
    glass = pixels[-1, 0]
    stained = (glass * (pixels / glass) ** strength * lamp).clip(0, 255).astype(np.uint8)
    assert outlined(stained) == (5, pytest.approx(outlined(pixels)[1], rel=0.06))


def penned(pixels, ink, start, end, width):
    stroke = np.zeros(pixels.shape[:2], np.float32)
    cv2.line(stroke, start, end, 1.0, width)
    depth = cv2.GaussianBlur(stroke, (0, 0), 2)[..., None]
    noise = np.random.default_rng(0).normal(0, 1.5, pixels.shape)
    marked = (pixels * (np.array(ink) / 255) ** depth + noise).clip(0, 255).astype(np.uint8)
    return survey(picture_slide(marked, MPP))


@pytest.fixture(scope="module")
def tissue(pixels):
    found = survey(picture_slide(pixels, MPP))
    assert found.inked.is_empty
    return found.tissue


@pytest.mark.parametrize("ink", [*INKS, (240, 150, 40), (240, 220, 60), (130, 80, 50)])
def test_a_wide_stroke_near_tissue_costs_none_and_hides_none(pixels, tissue, ink):
    y = int(tissue.bounds[3]) + 10 + 150
    found = penned(pixels, ink, (0, y), (1300, y), 300)
    assert found.inked.is_empty
    assert (found.tissue ^ tissue).area < 0.01 * tissue.area


@pytest.mark.parametrize("ink", [*INKS[:5], (1, 1, 1), (240, 150, 40)])
def test_tissue_under_a_stroke_is_named(pixels, tissue, ink):
    found = penned(pixels, ink, (220, 0), (220, 900), 120)
    covered = tissue & shapely.box(160, 0, 280, 900)
    assert (found.inked & covered).area > 0.9 * covered.area
    assert found.inked.area < 1.8 * covered.area
    assert (found.inked & found.tissue).area < 1
    assert (tissue - found.tissue - found.inked).area < 0.02 * tissue.area


@pytest.mark.parametrize("lamp", [0.6, 0.78, (0.85, 0.93, 1), (1, 0.95, 0.8), (0.7, 0.78, 0.7)])
def test_dim_or_tinted_glass(pixels, tissue, lamp):
    found = survey(picture_slide((pixels * lamp).astype(np.uint8), MPP))
    assert found.inked.is_empty
    assert (found.tissue ^ tissue).area < 0.01 * tissue.area
