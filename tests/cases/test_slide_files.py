"""What a slide's file says of itself reaches the result."""

import json
import os
import subprocess
import sys

import pytest
import shapely
import tifffile
from PIL import Image

import gastropath
from gastropath import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson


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


def test_ndpa_is_placed_on_its_slide(analyze, pixels, tmp_path):
    for name, step in (("scan.jpg", 1), ("map.jpg", 8)):
        picture = Image.fromarray(pixels[::step, ::step])
        picture.save(tmp_path / name, quality=90, subsampling=0, restart_marker_blocks=4)
    (tmp_path / "a.vms").write_text(
        "[Virtual Microscope Specimen]\nNoLayers=1\nNoJpegColumns=1\nNoJpegRows=1\n"
        "ImageFile=scan.jpg\nMapFile=map.jpg\nPhysicalWidth=512000\nPhysicalHeight=384000\n"
        "XOffsetFromSlideCentre=3000000\nYOffsetFromSlideCentre=0\n"
    )
    (drawn := tmp_path / "a.vms.ndpa").write_text(
        '<annotations><ndpviewstate><title>Antrum</title><annotation type="circle">'
        "<x>3000000</x><y>0</y><radius>150000</radius></annotation></ndpviewstate></annotations>"
    )
    (biopsy,) = analyze(tmp_path / "a.vms", annotations=drawn).biopsies
    assert biopsy.site == "antrum"
    outline = read_objects(tmp_path / "out" / "objects.geojson")[0]
    assert outline.geometry.bounds == (212, 84, 812, 684)


def test_outlines_are_not_guessed_onto_a_ventana_slide(analyze, pixels, tmp_path):
    xmp = b'<iScan Magnification="20" ScanRes="0.5"/>'
    layout = {"tile": (256, 256), "description": "level=0 mag=20", "metadata": None}
    slide, drawn = tmp_path / "a.tif", tmp_path / "a.geojson"
    with tifffile.TiffWriter(slide) as file:
        file.write(pixels[:16, :16], extratags=[(700, "B", len(xmp), xmp, True)])
        file.write(pixels, **layout)
    drawn.write_bytes(to_geojson([PathObject(shapely.box(9, 9, 900, 700), name="Antrum")]))
    with pytest.raises(GastropathError, match="count from different corners"):
        analyze(slide, annotations=drawn)
    found = analyze(slide)
    again = gastropath.report(tmp_path / "out" / "objects.geojson", tmp_path / "again", slide=slide)
    assert len(again.biopsies) == len(found.biopsies) > 0


def test_a_stray_point_and_empty_shapes_are_listed(analyze, small_slide, tmp_path):
    shapes = {
        "Antrum": shapely.box(9, 9, 900, 700),
        "": shapely.Point(5000, 50),
        "Corpus": shapely.Polygon([(1, 1), (2, 2), (3, 3)]),
        "TACG2": shapely.Polygon(),
    }
    features = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": {"name": name}}
        for name, shape in shapes.items()
    ]
    (drawn := tmp_path / "a.geojson").write_text(json.dumps(features))
    result = analyze(small_slide, annotations=drawn)
    assert [biopsy.site for biopsy in result.biopsies] == ["antrum"]
    assert "Corpus (1), a point or line (1)" in flags(result, "unknown-class")
    assert "“TACG2” is not an area" in flags(result, "misspelt")
    assert result.diagnosis.suggested_class is None


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name is always Unicode")
def test_names_that_are_not_utf8_stop_no_batch(slides, finds, tmp_path):
    folder = tmp_path / os.fsdecode(b"M\xe4rz")
    slides(f"{folder.name}/{folder.name}.tif")
    outline = PathObject(shapely.box(9, 9, 900, 700), name="Antrum")
    (folder / f"{folder.name}.geojson").write_bytes(to_geojson([outline]))
    for name in (b"\xfc.svs", b"\xfc.txt"):
        (folder / os.fsdecode(name)).write_text("No slide")
    result = gastropath.batch(folder, tmp_path / "out", only="lesions", models=[finds["N"]])
    assert [case.state for case in result.cases] == ["analysed", "failed"]
    assert "damaged" in result.cases[1].note
    assert len(result.unused_files) == 1


def test_letters_that_the_console_lacks_are_replaced(small_slide, tmp_path):
    command = ["-m", "gastropath", "analyze", small_slide, "--only", "glands", "--mpp", "0.6"]
    ended = subprocess.run(
        [sys.executable, *command, "--out", tmp_path / "Łódź"],
        env=os.environ | {"PYTHONIOENCODING": "cp850"},
        capture_output=True,
    )
    assert ended.returncode == 0, ended.stderr
    assert "?ód?" in ended.stdout.decode("cp850")
