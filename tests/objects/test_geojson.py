import gzip
import json
import uuid

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gastropath import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import from_geojson, to_geojson

SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]]}


def feature(geometry=SQUARE, identifier=None, **properties):
    return {"type": "Feature", "id": identifier, "geometry": geometry, "properties": properties}


@pytest.fixture
def read(tmp_path):
    def read(document, name="objects.geojson"):
        content = document if isinstance(document, bytes) else json.dumps(document).encode()
        (tmp_path / name).write_bytes(content)
        return read_objects(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "document",
    [
        [
            feature(
                identifier="PathDetectionObject",
                classification={"name": "Gland: IM", "colorRGB": -16744320},
                measurements=[{"name": "n", "value": 3}, {"name": "x", "value": "NaN"}],
            )
        ],
        feature(
            object_type="detection", classification="Gland:IM", measurements={"n": 3, "x": None}
        ),
        {
            "type": "FeatureCollection",
            "features": [
                feature(
                    objectType="Detection",
                    classification={"names": ["Gland", "IM"], "color": [0, 128, 128]},
                    measurements={"n": 3.0, "x": float("nan"), "y": True},
                )
            ],
        },
        feature(
            objectType="detection",
            classification={"names": "Gland:\u00a0IM"},
            measurements={"n": "3", "x": "high"},
        ),
        feature(
            None,
            objectType="root",
            childObjects=[
                feature(objectType="detection", classification="Gland: IM", measurements={"n": 3})
            ],
        ),
    ],
)
def test_every_dialect_gives_the_same_object(read, document):
    (item,) = read(document)
    assert (item.kind, item.classification, item.measurements) == (
        "detection",
        "Gland: IM",
        {"n": 3},
    )
    assert item.geometry.area == 100


def test_bare_geometry_marks_and_compression(read):
    text = json.dumps(SQUARE)
    assert read(SQUARE) == read(text.encode("utf-8-sig")) == read(text.encode("utf-16"))
    assert read(gzip.compress(text.encode()), "objects.geojson.gz") == read(SQUARE)


def test_real_exports_survive_a_round_trip(data, read):
    files = sorted((data / "formats").glob("qupath-*.geojson"))
    assert len(files) == 5
    for path in files:
        objects = read_objects(path)
        assert objects
        assert read(to_geojson(objects)) == objects


def test_both_halves_of_a_bow_tie_are_kept(read):
    (item,) = read({"type": "Polygon", "coordinates": [[[0, 0], [10, 10], [10, 0], [0, 10]]]})
    assert item.geometry.area == 50


def test_an_object_imported_twice_counts_once_and_a_shared_id_loses_nothing(read):
    shared = str(uuid.uuid4())
    first, other = feature(identifier=shared, name="A1"), feature(identifier=shared, name="A2")
    objects = read([first, first, other])
    assert [item.name for item in objects] == ["A1", "A2"]
    assert len({item.id for item in objects}) == 2


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b'{"type": "FeatureCollection", "features": [', "not valid JSON"),
        (b"", "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (7, "not GeoJSON"),
        ({"hello": 1}, "not GeoJSON"),
        ({"type": "Feature"}, "no geometry"),
        (feature(SQUARE | {"plane": {"z": -1}}), "plane"),
        ([feature(), feature(7)], "Object 2"),
        (feature({"type": "Polygon", "coordinates": [[[0, 0], [1, "x"], [2, 2]]]}), "Object 1"),
        (feature({"type": "Point", "coordinates": [float("nan"), 0]}), "not a position"),
    ],
)
def test_bad_files_name_the_cause(read, document, cause):
    with pytest.raises(GastropathError, match=cause):
        read(document)


@pytest.mark.parametrize(
    "shape",
    [
        None,
        {"type": "Point", "coordinates": []},
        {"type": "Polygon", "coordinates": []},
        {"type": "Polygon", "coordinates": [[[0, 0], [1, 1], [2, 2]]]},
        {"type": "GeometryCollection", "geometries": []},
    ],
    ids=str,
)
def test_an_empty_annotation_stays_as_a_point_and_an_empty_detection_goes(read, shape):
    drawn, found = feature(shape, name="A1"), feature(shape, objectType="detection")
    (item,) = read([drawn, found])
    assert (item.name, item.geometry) == ("A1", shapely.Point(0, 0))


def test_the_writer_keeps_to_what_every_qupath_takes():
    lines = shapely.MultiLineString([[(0, 0), (1, 1)], [(2, 2), (3, 4)]])
    item = PathObject(lines, "annotation", "two\nlines", "", {"a": float("nan"), "b": 1})
    text = to_geojson([item])
    features = json.loads(text)["features"]
    assert b"null" not in text
    assert [f["geometry"]["type"] for f in features] == ["LineString"] * 2
    assert len({uuid.UUID(f["id"]) for f in features}) == 2
    assert features[0]["properties"] == {
        "objectType": "annotation",
        "classification": {"name": "two lines", "color": [90, 90, 90]},
        "measurements": {"b": 1.0},
    }


def as_qupath_parses(shape):
    return shapely.transform(shape, lambda xy: xy.astype("float32").astype(float))


def test_a_narrow_neck_far_from_the_origin_is_written_so_that_qupath_takes_it():
    ring = [(0, 0), (50, 0), (50, 30), (25, 0.01), (0, 30)]
    neck = shapely.Polygon([(x, round(y + 150_000.01, 2)) for x, y in ring])
    assert neck.is_valid
    assert not as_qupath_parses(neck).is_valid
    (written,) = from_geojson(json.loads(to_geojson([PathObject(neck)])), "file")
    assert as_qupath_parses(written.geometry).is_valid
    assert written.geometry.area == pytest.approx(neck.area, rel=0.001)


_COORDINATE = st.floats(0, 0.05) | st.floats(0, 50) | st.floats(150_000, 150_001)


@settings(max_examples=300)
@given(st.lists(st.tuples(_COORDINATE, _COORDINATE), min_size=3, max_size=12))
def test_any_polygon_is_written_valid_or_refused(ring):
    try:
        document = json.loads(to_geojson([PathObject(shapely.Polygon(ring))]))
    except GastropathError as error:
        assert "empty" in str(error)
        return
    (written,) = document["features"]
    shape = shapely.geometry.shape(written["geometry"])
    assert shape.geom_type in ("Polygon", "MultiPolygon")
    assert shape.is_valid
    assert as_qupath_parses(shape).is_valid
    assert shape.area > 0
    xy = shapely.get_coordinates(shape)
    assert (xy == xy.round(2)).all()
    assert from_geojson(document, "file")[0].geometry.equals(shape)


_KEYS = ["type", "coordinates", "geometry", "properties", "features", "classification", "names"]
_KEYS += ["measurements", "metadata", "color", "childObjects", "geometries", "name", "plane"]
_LEAF = st.none() | st.floats() | st.integers() | st.just(SQUARE)
_LEAF |= st.sampled_from(["Polygon", "MultiPolygon", "Point", "LineString", "GeometryCollection"])
_JSON = st.recursive(_LEAF, lambda j: st.lists(j) | st.dictionaries(st.sampled_from(_KEYS), j))


@settings(max_examples=200)
@given(
    st.one_of(
        _JSON, st.builds(feature, _JSON), st.builds(lambda p: feature() | {"properties": p}, _JSON)
    )
)
def test_any_json_is_read_or_refused_in_words(document):
    try:
        objects = from_geojson(document, "file")
    except GastropathError as error:
        assert "file" in str(error)
    else:
        assert all(isinstance(item, PathObject) for item in objects)
