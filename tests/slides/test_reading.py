from dataclasses import replace

import numpy as np
import openslide
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gastropath import GastropathError
from gastropath.resources import bundled
from gastropath.slides import Window, open_slide
from gastropath.slides.files import picture_slide
from gastropath.slides.levels import JpegLevel, OpenSlideLevel

SAMPLE = bundled("sample_projects") / "metaplasia" / "slide.tif"


def assert_matches_openslide(path, x, y):
    with open_slide(path) as slide, openslide.OpenSlide(path) as scan:
        level = slide.levels[0]
        assert isinstance(level, JpegLevel)
        plain = replace(slide, levels=[OpenSlideLevel(1, level.size, (512, 512), "", scan, 0)])
        expected = np.asarray(scan.read_region((x, y), 0, (600, 500)).convert("RGB"))
        assert np.array_equal(slide.read(Window(x, y, 600, 500, 1)), expected)
        half = Window(x // 2, y // 2, 300, 250, 2)
        assert np.abs(slide.read(half).astype(int) - plain.read(half)).mean() < 2


def test_the_fast_path_matches_openslide():
    assert_matches_openslide(SAMPLE, 1001, 703)


def test_the_fast_path_matches_openslide_on_a_scanners_rgb_tiles(data):
    assert_matches_openslide(data / "formats" / "aperio-skin.svs", 901, 1203)


def test_a_bounded_slide_has_qupaths_coordinates(data):
    with open_slide(data / "formats" / "leica-bounded.scn") as slide:
        assert (slide.width, slide.height) == (1024, 768)
        assert slide.read(Window(105, 55, 1, 1, 1))[0, 0].tolist() == [255, 0, 0]
        assert slide.read(Window(52, 27, 1, 1, 2))[0, 0].tolist() == [255, 0, 0]


@given(st.floats(0.7, 9), st.integers(-20, 20), st.integers(-20, 20))
def test_a_pixel_does_not_depend_on_its_window(downsample, x, y):
    slide = picture_slide(np.random.default_rng(0).integers(0, 255, (600, 700, 3), np.uint8), 0.5)
    inner = Window(x, y, 50, 40, downsample)
    outer = inner.padded(13)
    difference = slide.read(outer)[inner.within(outer)].astype(int) - slide.read(inner)
    assert np.abs(difference).max() <= 8


@pytest.mark.parametrize("downsample", [1, 1.7, 2, 4.9])
def test_a_spot_stays_in_place_at_any_scale(downsample):
    pixels = np.full((900, 900, 3), 255, np.uint8)
    pixels[600:640, 300:360] = 0
    window = Window(20, 30, int(700 / downsample), int(700 / downsample), downsample)
    darkness = 255.0 - picture_slide(pixels, 0.5).read(window)[..., 0]
    centre = [np.average(axis, weights=darkness) for axis in np.indices(darkness.shape)[::-1]]
    assert window.to_slide(np.array(centre)) == pytest.approx([330, 620], abs=0.3)


@pytest.mark.parametrize("part", [0.001, 0.5, 0.93, 0.999])
def test_a_truncated_slide_is_refused(tmp_path, part):
    content = SAMPLE.read_bytes()
    (tmp_path / "cut.tif").write_bytes(content[: int(len(content) * part)])
    with pytest.raises(GastropathError, match="damaged or incomplete"):
        open_slide(tmp_path / "cut.tif", 0.5)


def test_a_slide_padded_with_zeros_is_refused_when_read(tmp_path):
    content = bytearray(SAMPLE.read_bytes())
    content[500_000:900_000] = bytes(400_000)
    (tmp_path / "holed.tif").write_bytes(content)
    with (
        open_slide(tmp_path / "holed.tif") as slide,
        pytest.raises(GastropathError, match="damaged"),
    ):
        slide.read(slide.whole(1.0))


@pytest.mark.parametrize("suffix", ["png", "JPG", "tif"])
def test_a_picture_needs_a_plausible_pixel_size(tmp_path, suffix):
    path = tmp_path / f"picture.{suffix}"
    Image.new("RGB", (40, 30), "pink").save(path, dpi=(72, 72))
    with pytest.raises(GastropathError, match="not known"):
        open_slide(path)
    for mpp in (0, -1, 40, float("nan")):
        with pytest.raises(GastropathError, match="implausible"):
            open_slide(path, mpp)
    assert open_slide(path, 0.5).width == 40


def test_a_scan_with_no_pixel_size_is_not_guessed(data):
    path = data / "formats" / "aperio-jpeg2000-no-pixel-size.svs"
    with pytest.raises(GastropathError, match="--mpp"):
        open_slide(path)
    with open_slide(path, 0.5) as slide:
        assert slide.read(Window(1000, 900, 50, 50, 2)).std() > 10


def test_transparency_is_glass_and_grey_pictures_are_refused(tmp_path):
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert open_slide(tmp_path / "clear.png", 1).read(Window(0, 0, 9, 9, 1)).min() == 255
    Image.new("L", (9, 9)).save(tmp_path / "grey.png")
    with pytest.raises(GastropathError, match="no colour"):
        open_slide(tmp_path / "grey.png", 1)
