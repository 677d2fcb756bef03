"""ASAP XML and W3C Web Annotations."""

import json
import math

import pytest
import shapely
from PIL import Image

import gastropath
from builders import area, gland
from gastropath import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.asap import to_asap
from gastropath.objects.files import read_objects
from gastropath.objects.vocabulary import is_pathologists
from gastropath.resources import bundled
from gastropath.slides import open_slide


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / ("a.xml" if isinstance(content, bytes) else "a.json")
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_objects(path)

    return read


def asap(corners, kind="Polygon", name="A1", group="None"):
    listed = "".join(f'<Coordinate Order="{n}" X="{x}" Y="{y}"/>' for n, x, y in corners)
    return (
        f'<ASAP_Annotations><Annotations><Annotation Name="{name}" Type="{kind}" '
        f'PartOfGroup="{group}"><Coordinates>{listed}</Coordinates></Annotation></Annotations>'
        "</ASAP_Annotations>"
    ).encode()


def w3c(value, *tags, source="slide"):
    kind = "SvgSelector" if value.startswith("<") else "FragmentSelector"
    return {
        "type": "Annotation",
        "body": [{"value": tag, "purpose": "tagging"} for tag in tags],
        "target": {"source": source, "selector": {"type": kind, "value": value}},
    }


def test_real_files_are_read(data):
    shapes = read_objects(data / "formats" / "asap-shapes.xml")
    assert [item.classification for item in shapes] == ["malignant"] * 2 + ["benign"] * 2
    assert shapes[0].geometry.distance(shapely.Point(6197.44, 20333.02)) < 0.01
    assert read_objects(data / "formats" / "asap-boxes.xml")[-1].classification == "cell"
    notes = read_objects(data / "formats" / "w3c-annotations.json")
    assert [item.geometry.area for item in notes] == [268 * 260, 180 * 340, 6833, 0]
    assert notes[0].name == "Annotation #1"


def test_asap_corners_follow_their_order_and_may_have_decimal_commas(read):
    (item,) = read(asap([(0, 0, 0), (2, "10,5", 10), (1, "10,5", 0), (3, 0, 10)]))
    assert (item.name, item.classification, item.geometry.area) == ("A1", "", 105)


def test_asap_keeps_holes_and_whose_finding_it_is_but_no_identifiers(read):
    holed = shapely.box(0, 0, 100, 100) - shapely.box(10, 10, 30, 30) - shapely.box(60, 60, 70, 90)
    name, patient = '<A1> & "é"', {"gastropath.patient_id": "P-0042"}
    content = to_asap([PathObject(holed, name=name, metadata=patient), gland(40, 0, True)])
    biopsy, found = read(content)
    assert biopsy.name == name
    assert biopsy.geometry.equals(holed)
    assert (found.kind, found.classification, found.name) == ("detection", "Gland: IM", "")
    assert not is_pathologists(found)
    assert b"P-0042" not in content


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("xywh=pixel:1.5,2,10,20", 200),
        ('<svg><circle cx="50" cy="50" r="10"/></svg>', math.pi * 100),
        ('<svg><ellipse cx="50" cy="50" rx="10" ry="20"/></svg>', math.pi * 200),
        ('<svg><rect width="10" height="20" transform="scale(2)"/></svg>', 800),
        ('<svg><path d="M0 0 h10 v10 h-10 z M2 2 h2 v2 h-2 z"/></svg>', 96),
    ],
)
def test_w3c_shapes(read, value, expected):
    (item,) = read({"type": "AnnotationPage", "items": [w3c(value, "checked", "GINH")]})
    assert item.geometry.area == pytest.approx(expected, rel=0.005)
    assert (item.classification, item.name) == ("GINH", "checked")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (asap([(0, "nan", 0)], "Dot"), "Annotation 1 of a.xml"),
        (asap([(0, 0, 0)], "Blob"), "its type is “Blob”"),
        (b"<Annotations/>", "not ASAP's XML"),
        (
            b'<!DOCTYPE a [<!ENTITY b "c">]><ASAP_Annotations>&b;</ASAP_Annotations>',
            "not valid XML",
        ),
        ([w3c("xywh=percent:1,1,5,5")], "no shape in pixels"),
        ([w3c("xywh=1,1,5,5", "GINL", "GINH")], "several lesions"),
        ([w3c("xywh=1,1,5,5"), w3c("xywh=1,1,5,5", source="other")], "several images"),
        ([w3c("xywh=1,1,5,5"), w3c("<svg><polygon")], "Annotation 2 of a.json"),
        ([w3c('<svg><polygon points="0,0 9,0 nine,9 0,9"/></svg>')], "Annotation 1 of a.json"),
        ({"type": "AnnotationCollection", "first": "page1.json"}, "links are not followed"),
    ],
)
def test_what_would_be_misread_is_refused(read, content, words):
    with pytest.raises(GastropathError, match=words):
        read(content)


def test_export_writes_asap_and_a_thumbnail_and_replaces_nothing(tmp_path):
    slide, source = bundled("sample_projects") / "carcinoma" / "slide.tif", tmp_path / "in.xml"
    source.write_bytes(to_asap([area(1000, 1000, 4000, 1000, "GINH")]))
    xml, thumbnail = gastropath.export(source, slide, tmp_path)
    assert read_objects(xml) == read_objects(source)
    with Image.open(thumbnail) as picture, open_slide(slide) as opened:
        scale = picture.width / opened.width
        assert picture.getpixel((3000 * scale, 1000 * scale)) == pytest.approx(
            (15, 45, 160), abs=40
        )
    with pytest.raises(GastropathError, match="exists already"):
        gastropath.export(source, slide, tmp_path)
