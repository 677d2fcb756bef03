"""Aperio ImageScope's XML and Hamamatsu's NDPA."""

import math
from functools import partial

import numpy as np
import pytest
import shapely
from PIL import Image

from abuse import fuzz, mutated_text, refusals
from gastropath import GastropathError
from gastropath.objects.files import placed, read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.objects.vocabulary import Role, role_of
from gastropath.slides import open_slide

GRID = (-1_000_000, 2_000_000, 500, 250)


def region(kind, *xy, text="", negative=0):
    vertices = "".join(f'<Vertex X="{x}" Y="{y}" Z="0"/>' for x, y in xy)
    return (
        f'<Region Type="{kind}" Text="{text}" NegativeROA="{negative}">'
        f"<Vertices>{vertices}</Vertices></Region>"
    )


def square(start, end, **options):
    return region(0, (start, start), (end, start), (end, end), (start, end), **options)


def imagescope(*layers):
    listed = (
        f'<Annotation Name="{name}"><Regions>{"".join(regions)}</Regions></Annotation>'
        for name, *regions in layers
    )
    return f'<Annotations MicronsPerPixel="0.5">{"".join(listed)}</Annotations>'


def view(title, kind, xy=(), **fields):
    points = "".join(f"<point><x>{x}</x><y>{y}</y></point>" for x, y in xy)
    values = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    shape = f'<annotation type="{kind}">{values}<pointlist>{points}</pointlist></annotation>'
    return (
        f"<ndpviewstate><title>{title}</title><coordformat>nanometers</coordformat>"
        f"<x>7</x><y>7</y>{shape if kind else ''}</ndpviewstate>"
    )


def ndpa(*views):
    return f"<annotations>{''.join(views)}</annotations>"


CORNERS = [(-995_000, 2_005_000), (-945_000, 2_005_000), (-945_000, 2_030_000)]
SAMPLES = {
    "a.xml": imagescope(
        ("Layer 1", square(0, 100, text="Antrum"), square(10, 30, negative=1)),
        ("Carcinoma", region(2, (10, 20), (50, 40)), region(1, ("0,5", 0), (10, 10))),
        ("", region(4, (0, 0), (30, 40)), region(3, (0, 0), (3, 4)), region(5, (7, 8))),
    ),
    "a.ndpa": ndpa(
        view("A1 &amp; antrum", "freehand", CORNERS, closed=1),
        view("A saved view", ""),
        view("Carcinoma", "circle", x=-900_000, y=2_100_000, radius=10_000),
        view("", "pin", x=-995_000, y=2_005_000),
        view("", "linearmeasure", x1=-1_000_000, y1=2_000_000, x2=-985_000, y2=2_010_000),
        view("", "freehand", CORNERS, closed=0),
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, grid=GRID):
        (tmp_path / name).write_text(content, "utf-8")
        return read_objects(tmp_path / name, grid)

    return read


def test_imagescope_shapes_names_and_classes(read):
    biopsy, oval, box, ruler, arrow, pin = read("a.xml", SAMPLES["a.xml"])
    assert (biopsy.name, biopsy.classification, biopsy.geometry.area) == ("Antrum", "", 9600)
    assert (role_of(oval), oval.geometry.bounds) == (Role.LESION, (10, 20, 50, 40))
    assert oval.geometry.area == pytest.approx(math.pi * 200, rel=0.002)
    assert (box.geometry.area, ruler.geometry.length, arrow.geometry.length) == (95, 50, 5)
    assert shapely.get_coordinates(pin.geometry).tolist() == [[7, 8]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_text_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.xml").write_text(imagescope(("", square(0, 9, text="Ángulo"))), encoding)
    (item,) = read_objects(tmp_path / "a.xml")
    (tmp_path / "a.geojson").write_text(to_geojson([item]).decode(), encoding)
    assert item.name == "Ángulo"
    assert read_objects(tmp_path / "a.geojson") == [item]


def test_a_negative_region_cuts_its_own_layer_or_else_is_ignored_area(read):
    holed = ("A", square(20, 80, negative=1), square(0, 100), square(40, 50))
    layers = [holed, ("B", square(0, 100)), ("C", square(0, 5, negative=1))]
    objects = read("a.xml", imagescope(*layers))
    areas = [(item.classification, item.geometry.area) for item in objects]
    assert areas == [("A", 6400), ("A", 100), ("B", 10_000), ("Ignore*", 25)]


def test_imagescope_is_not_placed_on_a_bounded_slide(read, tmp_path):
    objects = read("a.xml", SAMPLES["a.xml"])
    assert placed(objects, tmp_path / "a.xml", (0, 0)) == objects
    with pytest.raises(GastropathError, match="cannot be placed"):
        placed(objects, tmp_path / "a.xml", (1000, 600))


def test_ndpa_shapes_and_names(read):
    biopsy, circle, pin, ruler, line = read("a.ndpa", SAMPLES["a.ndpa"])
    assert biopsy.name == "A1 & antrum"
    assert biopsy.geometry.equals(shapely.Polygon([(10, 20), (110, 20), (110, 120)]))
    assert (role_of(circle), circle.geometry.bounds) == (Role.LESION, (180, 360, 220, 440))
    assert pin.geometry == shapely.Point(10, 20)
    assert (ruler.geometry.length, line.geometry.length) == (50, 200)


def test_ndpa_counts_from_the_centre_of_the_glass(read, tmp_path):
    """A VMS file, since it is Hamamatsu's simplest, with the scan 3 mm right of the centre."""
    pixels = np.full((256, 512, 3), 240, np.uint8)
    for name, step in (("scan.jpg", 1), ("map.jpg", 8)):
        picture = Image.fromarray(pixels[::step, ::step])
        picture.save(tmp_path / name, subsampling=0, restart_marker_blocks=4)
    (tmp_path / "a.vms").write_text(
        "[Virtual Microscope Specimen]\nNoLayers=1\nNoJpegColumns=1\nNoJpegRows=1\n"
        "ImageFile=scan.jpg\nMapFile=map.jpg\nPhysicalWidth=256000\nPhysicalHeight=128000\n"
        "XOffsetFromSlideCentre=3000000\nYOffsetFromSlideCentre=-1000000\n"
    )
    with open_slide(tmp_path / "a.vms") as slide:
        content = ndpa(view("", "pin", x=3_005_000, y=-1_010_000))
        (pin,) = read("a.ndpa", content, slide.nanometre_grid)
    assert pin.geometry == shapely.Point(256 + 10, 128 - 20)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.xml", imagescope(("", square(0, 9), region(9, (1, 1)))), "Annotation 2 .* is “9”"),
        ("a.xml", imagescope(("", region(2, ("inf", 1), (2, 2)))), "not a number"),
        ("a.xml", "<Annotations><Annotation><Polygon/></Annotation></Annotations>", "nor Image"),
        ("a.xml", SAMPLES["a.ndpa"], r"nor a \.ndpa file"),
        ("a.ndpa", SAMPLES["a.ndpa"].replace("nanometers", "pixels"), "in “pixels”"),
        ("a.ndpa", ndpa(view("", "pin", x=1)), "'y' is missing.*NDP.view"),
        ("a.ndpa", ndpa(view("", "blob")), "is “blob”"),
        ("a.ndpa", SAMPLES["a.ndpa"][:-9], "not valid XML"),
    ],
    ids=range(8),
)
def test_what_would_be_misread_is_refused(read, name, content, words):
    with pytest.raises(GastropathError, match=words):
        read(name, content)


def test_ndpa_is_refused_without_its_slide(read):
    with pytest.raises(GastropathError, match="only on the Hamamatsu slide"):
        read("a.ndpa", SAMPLES["a.ndpa"], None)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, name):
    read = partial(read_objects, grid=GRID)
    assert 0 < fuzz(read, tmp_path / name, SAMPLES[name].encode(), mutated_text, 300) < 300


def test_abuse_is_refused_quickly(tmp_path):
    scribble = np.random.default_rng(0).integers(0, 10_000, (50_000, 2))
    stacked = [square(0, 9)] * 2000 + [square(n, 20, negative=1) for n in range(1, 9)]
    cases = {
        "deep.ndpa": (ndpa("<a>" * 10**6), "nested too deeply"),
        "dtd.ndpa": ('<!DOCTYPE a [<!ENTITY e "a">]>' + ndpa("&e;"), "DTD"),
        "scribble.ndpa": (ndpa(view("", "freehand", scribble * 500)), "tangle"),
        "scribble.xml": (imagescope(("", region(0, *scribble))), "tangle"),
        "cuts.xml": (imagescope(("", *stacked)), "10,000 times"),
    }
    assert refusals(read_objects, cases, tmp_path, GRID) == {}
