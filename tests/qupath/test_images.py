"""We see the pixels that QuPath shows, so objects land where they belong."""

import json

import numpy as np
import pytest
import shapely
import tifffile

import gastropath
from gastropath import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.objects.model import union
from gastropath.objects.vocabulary import Role, by_role
from gastropath.qupath.changes import read_exported
from gastropath.qupath.images import QuPathImage, UnmatchedImageError
from gastropath.qupath.projects import Project
from gastropath.slides import Window
from gastropath.slides.files import read_picture
from gastropath.slides.levels import shrink

LEICA = """<?xml version="1.0"?>
<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">
<collection name="c" sizeX="1500000" sizeY="1000000"><barcode></barcode><image name="i">
<pixels sizeX="1501" sizeY="1003"><dimension sizeX="1501" sizeY="1003" r="0" ifd="0"/></pixels>
<view sizeX="750500" sizeY="501500" offsetX="500000" offsetY="300000"/>
<creationDate>2020-01-01T00:00:00Z</creationDate><device model="x" version="1"/>
<scanSettings><objectiveSettings><objective>20</objective></objectiveSettings>
<illuminationSettings><numericalAperture>0.4</numericalAperture>
<illuminationSource>brightfield</illuminationSource></illuminationSettings>
</scanSettings></image></collection></scn>"""

AWKWARD = [
    PathObject(shapely.Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]), classification="Bow\ntie"),
    PathObject(shapely.MultiPolygon([shapely.box(0, 0, 9, 9), shapely.box(5, 5, 20, 20)])),
    PathObject(shapely.Polygon([(0, 0), (9, 0), (30, 0.001), (9, 0.002), (9, 9), (0, 9)])),
    PathObject(shapely.box(0, 0, 5, 5), "detection", "New: Class", "", {"Gone": float("nan")}),
    PathObject(shapely.MultiLineString([[(0, 0), (5, 5)], [(9, 0), (9, 5)]])),
]


def write_bounded(plain, path):
    """The same pixels, 1000 and 600 pixels from the corner of a larger slide."""
    resolution = {"resolution": (2e4, 2e4), "resolutionunit": "CENTIMETER"}
    pixels = tifffile.imread(plain)
    tifffile.imwrite(path, pixels, tile=(256, 256), description=LEICA, metadata=None, **resolution)


@pytest.fixture(scope="module")
def played(play, small_slide):
    def prepare(folder):
        small_slide(folder / "slides" / "plain.tif")
        for name in ("bounded.scn", "unbounded.scn"):  # QuPath caches tiles by file
            write_bounded(folder / "slides" / "plain.tif", folder / "slides" / name)

        (folder / "awkward.geojson").write_bytes(to_geojson(AWKWARD))

    return play("images", prepare)


@pytest.fixture(scope="module")
def images(played):
    with Project(played[0] / "project") as project:
        return {image.name: image for image in project.images.values()}


@pytest.mark.parametrize(
    "name",
    [
        "plain",
        "cropped",
        "rotated 90",
        "rotated 180",
        "cropped and rotated 270",
        "rotated and cropped",
        "pyramid",
        "bounded",
        "unbounded",
    ],
)
def test_our_pixels_are_qupaths(played, images, name):
    theirs = read_picture(played[0] / f"{name}.png").copy()
    if name == "unbounded":
        theirs[~theirs.any(2)] = 255  # QuPath shows what was not scanned as black
    with images[name].open() as slide:
        assert np.array_equal(slide.read(slide.whole(slide.mpp)), theirs)
        coarse = slide.read(Window(0, 0, 200, 200, 4)).astype(float)
    assert np.abs(coarse - shrink(theirs, 4)[:200, :200]).mean() < 8


def test_the_pixel_size_set_in_qupath_outranks_the_files(images):
    for name, mpp in (("plain", 0.5), ("calibrated", 0.55)):
        with images[name].open() as slide:
            assert slide.mpp == pytest.approx(mpp)


def test_an_image_that_we_cannot_match_is_refused_by_name(images):
    with pytest.raises(UnmatchedImageError, match="affine cannot be read outside QuPath"):
        images["affine"].open()


@pytest.mark.parametrize(("name", "least"), [("bounded", 0.99), ("affine", 0.9)])
def test_objects_land_on_the_same_tissue_when_bounded_or_exported_by_qupath(played, name, least):
    folder, noted = played
    assert not noted[name]["failed"], noted[name]["output"]
    plain, other = (
        union(by_role(read_objects(folder / f"{step}.geojson"))[Role.GLAND])
        for step in ("plain", name)
    )
    assert (plain & other).area > least * (plain | other).area


def test_nuclei_reach_qupath_and_come_back_whole(played):
    folder, noted = played
    found, again = (
        json.loads(noted[step]["results"]["cropped.3"])["biopsies"][0]["lymphocytes"]
        for step in ("nuclei", "nuclei report")
    )
    stored = by_role(read_objects(folder / "nuclei.geojson"))
    nuclei = union(stored[Role.LYMPHOCYTE] + stored[Role.OTHER_NUCLEUS])
    assert found == again
    assert shapely.get_num_coordinates(nuclei) >= found["nuclei"] > 20


def test_qupath_imports_the_awkward_shapes_that_we_write(played):
    assert played[1]["areas"] == pytest.approx([50, 290, 81, 25, 0, 0], abs=0.1)


def test_different_objects_with_one_id_are_refused(tmp_path):
    twins = [PathObject(shapely.box(0, 0, 5, 5), name=name, id=AWKWARD[0].id) for name in "ab"]
    (tmp_path / "a.geojson").write_bytes(to_geojson(twins))
    with pytest.raises(GastropathError, match="“b” on jar shares its ID"):
        read_exported(tmp_path / "a.geojson", "jar")


def test_the_scripts_work_outside_a_project(played):
    results = [json.loads(text) for text in played[1]["no project report"]["results"].values()]
    (result,) = (result for result in results if result["case"]["case"] == "X 1")
    assert result["biopsies"][0]["site"] == "antrum"


@pytest.mark.parametrize(
    ("args", "width", "refusal"),
    [(["--series", "1"], 1501, "--series 1"), (["--series", "0"], 1500, "1500 by 1003")],
)
def test_another_series_or_size_is_refused(small_slide, tmp_path, args, width, refusal):
    small_slide(tmp_path / "a.tif")
    builder = {
        "builderType": "uri",
        "providerClassName": "qupath.lib.images.servers.bioformats.BioFormatsServerBuilder",
        "uri": (tmp_path / "a.tif").as_uri(),
        "args": args,
    }
    with pytest.raises(UnmatchedImageError, match=refusal):
        QuPathImage("a", builder, {"width": width, "height": 1003}).open()


def test_a_ventana_slide_under_bio_formats_is_left_to_qupath(tmp_path):
    xmp = b'<iScan Magnification="20" ScanRes="0.5"/>'
    pixels = np.full((256, 256, 3), 240, np.uint8)
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(pixels, extratags=[(700, "B", len(xmp), xmp, True)])
        file.write(pixels, tile=(256, 256), description="level=0 mag=20", metadata=None)

    def opened(reader):
        uri = (tmp_path / "a.tif").as_uri()
        builder = {"builderType": "uri", "providerClassName": reader, "uri": uri}
        return QuPathImage("a", builder, {"width": 256, "height": 256}).open()

    with opened("OpenslideServerBuilder") as slide:
        assert slide.mpp == 0.5
    with pytest.raises(UnmatchedImageError, match="read by BioFormatsServerBuilder"):
        opened("BioFormatsServerBuilder")


def test_a_compression_that_we_lack_is_left_to_qupath(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((16, 16, 3), np.uint8), tile=(16, 16))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages.first.tags["Compression"].overwrite(tifffile.COMPRESSION.JBIG)
    builder = {
        "builderType": "uri",
        "providerClassName": "BioFormatsServerBuilder",
        "uri": (tmp_path / "a.tif").as_uri(),
    }
    sides = {f"pixel{side}": {"value": 0.5, "unit": "µm"} for side in ("Width", "Height")}
    with pytest.raises(UnmatchedImageError, match="its compression"):
        QuPathImage("a", builder, {"pixelCalibration": sides}).open()


def test_asap_counts_from_the_corner_of_a_bounded_slides_file(small_slide, tmp_path):
    small_slide(tmp_path / "plain.tif")
    write_bounded(tmp_path / "plain.tif", slide := tmp_path / "bounded.scn")
    outline = PathObject(shapely.box(80, 60, 500, 400), name="A1")
    (tmp_path / "a.geojson").write_bytes(to_geojson([outline]))
    xml, _ = gastropath.export(tmp_path / "a.geojson", slide, tmp_path)
    assert read_objects(xml)[0].geometry.bounds == (1080, 660, 1500, 1000)
    gastropath.report(xml, tmp_path / "report", slide=slide)
    gastropath.analyze(slide, tmp_path / "analysis", annotations=xml, only="glands")
    for folder in ("report", "analysis"):
        assert read_objects(tmp_path / folder / "objects.geojson")[0].geometry.equals(
            outline.geometry
        )
