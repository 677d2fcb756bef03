"""Whatever is read can be written, and reads back the same."""

import gzip
import io
import json
import zipfile
from dataclasses import replace

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from abuse import fuzz, mutated_bytes, mutated_text
from gastropath.objects import PathObject
from gastropath.objects.asap import from_asap, to_asap
from gastropath.objects.files import read_objects, usable
from gastropath.objects.geojson import from_geojson, to_geojson
from gastropath.objects.geometry import for_qupath

HOLED = shapely.box(0, 0, 90, 90) - shapely.box(10, 10, 30, 30)
OBJECTS = [
    PathObject(HOLED, name="A1", metadata={"gastropath.age": "61"}, locked=True, colour=(1, 2, 3)),
    PathObject(HOLED | shapely.box(95, 0, 99, 9), "cell", "Gland: IM", "", {"n": 1}, nucleus=HOLED),
    PathObject(shapely.MultiPoint([(1, 2), (3, 4.5)]), "detection", "Lymphocyte"),
    PathObject(shapely.LineString([(0, 0), (5, 5)]), roi_extras={"plane": {"z": 1, "t": 0}}),
]
GEOJSON = to_geojson(OBJECTS)
_SVG = "<svg><path d='M0 0 h9 q 4 4 0 9 a 5 5 0 0 1 -9 0 z'/><circle cx='5' cy='5' r='9'/>"
_SVG += "<polygon points='0,0 9,0 9,9' transform='scale(2)'/></svg>"
W3C = json.dumps(
    [
        {"body": [{"value": "GINH", "purpose": "tagging"}], "target": "slide#xywh=1,2,30,40"},
        {"bodyValue": "A1", "target": {"selector": [{"type": "SvgSelector", "value": _SVG}]}},
    ]
).encode()


def zipped(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in ("a.geojson", "__MACOSX/._a.geojson"):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def read_and_write(path):
    objects = read_objects(path)
    again = from_geojson(json.loads(to_geojson(objects)), "ours")
    assert sum(o.geometry.area for o in again) == sum(o.geometry.area for o in objects)
    assert {o.id for o in again} >= {o.id for o in objects}
    assert bool(from_asap(to_asap(objects), "ours")) == bool(objects)


SAMPLES = {
    "a.geojson": (GEOJSON, mutated_text),
    "a.json": (W3C, mutated_text),
    "a.xml": (to_asap(OBJECTS), mutated_text),
    "a.zip": (zipped(json.dumps({"type": "Point", "coordinates": [1, 2]})), mutated_bytes),
    "a.geojson.gz": (
        gzip.compress(b'{"type":"Point","coordinates":[1,2]}', mtime=0),
        mutated_bytes,
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, name):
    assert 0 < fuzz(read_and_write, tmp_path / name, *SAMPLES[name], 80) < 80


def test_qupaths_zipped_export_is_read(tmp_path):
    (tmp_path / "a.ZIP").write_bytes(zipped(GEOJSON))
    assert [item.id for item in read_objects(tmp_path / "a.ZIP")] == [item.id for item in OBJECTS]


_XY = st.lists(st.tuples(*[st.floats(-50, 50) | st.floats(0, 2e5)] * 2), min_size=3, max_size=8)
_SHAPE = st.builds(
    lambda build, xy: for_qupath(build(xy)),
    st.sampled_from([shapely.Polygon, shapely.MultiPoint, shapely.LineString]),
    _XY,
).filter(lambda shape: not shape.is_empty)
_TEXT = st.text(max_size=6)
_OBJECT = st.builds(
    PathObject,
    _SHAPE,
    st.sampled_from(["annotation", "detection", "cell", "tile"]),
    st.sampled_from(["", "Gland: IM", "Ignore*", "Tümor: 高: 3"]),
    _TEXT.map(str.strip),
    st.dictionaries(_TEXT, st.floats(-1e30, 1e30), max_size=2),
    st.dictionaries(_TEXT, _TEXT, max_size=2),
    st.uuids().map(str),
    st.booleans(),
    st.none() | st.tuples(*[st.integers(0, 255)] * 3),
)


@given(st.lists(_OBJECT, max_size=3))
def test_any_objects_survive_geojson(objects):
    again = usable(from_geojson(json.loads(to_geojson(objects)), "ours"))
    assert [replace(item, class_colour=None) for item in again] == objects


@given(_OBJECT)
def test_any_object_keeps_its_area_class_and_call_in_asap(item):
    parts = from_asap(to_asap([item]), "ours")
    assert sum(part.geometry.area for part in parts) == pytest.approx(item.geometry.area)
    for part in parts:
        assert (part.kind, part.classification) == (item.kind, item.classification)
        assert part.measurements == item.measurements
