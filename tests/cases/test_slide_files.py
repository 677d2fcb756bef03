"""What a slide's file says of itself reaches the result."""

import pytest
import tifffile

import gastropath


def flags(result, kind):
    return " ".join(flag.text for flag in result.flags if flag.kind == kind)


@pytest.fixture
def analyze(finds, tmp_path):
    def analyze(slide, **options):
        out = tmp_path / "out"
        return gastropath.analyze(slide, out, only="lesions", models=[finds["N"]], **options)

    return analyze


@pytest.fixture
def pixels(small_slide):
    return tifffile.imread(small_slide)


def test_a_doubtful_pixel_size_gives_no_class_until_it_is_corrected(analyze, pixels, tmp_path):
    slide = tmp_path / "a.svs"
    description = "Aperio Image Library\n|AppMag = 20|MPP = 0.36"
    tifffile.imwrite(slide, pixels, tile=(256, 256), description=description, metadata=None)
    analyze(slide)
    doubted = gastropath.report(tmp_path / "out" / "objects.geojson", tmp_path / "report")
    assert doubted.diagnosis.suggested_class is None
    assert "magnification of 20x" in flags(doubted, "pixel-size")
    corrected = analyze(slide, mpp=0.5)
    assert corrected.diagnosis.suggested_class == "N"
    assert "0.5 µm was given, but the file states 0.36 µm" in flags(corrected, "pixel-size")


def test_a_second_scene_is_named_as_not_searched(analyze, pixels, tmp_path):
    with tifffile.TiffWriter(slide := tmp_path / "a.ome.tif") as file:
        for scene in (pixels, pixels[::-1]):
            file.write(scene, metadata={"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5})
    result = analyze(slide)
    assert result.diagnosis.suggested_class is None
    assert "scene 2" in flags(result, "not-searched")
