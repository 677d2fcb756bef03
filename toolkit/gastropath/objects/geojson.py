"""GeoJSON in every dialect of QuPath, and the one writer."""

import json
import math
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, cast, get_args

import numpy as np
import shapely
from pydantic_core import to_json
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects.geometry import LARGEST_COORDINATE, for_qupath
from gastropath.objects.model import Colour, Kind, PathObject, multipoint
from gastropath.objects.tangles import untangled
from gastropath.objects.vocabulary import colour_of

Json = dict[str, Any]
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, ShapelyError)
"""What reading raises where a value is of the wrong kind."""
GIVE_OBJECTS = "Give the GeoJSON file that QuPath exports, or a case's objects.geojson."

_KINDS = {kind.casefold(): kind for kind in get_args(Kind)} | {
    f"path{kind}object": kind for kind in ("detection", "cell", "tile")
}
_AXES = {"c": -1, "z": 0, "t": 0}
"""Those of a plane, each with its least value."""
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def from_geojson(document: Any, name: str) -> list[PathObject]:
    """The objects of a parsed file called `name`. Shapes that cross themselves are repaired."""
    if isinstance(document, dict) and document.keys() & {"type", "features", "geometry"}:
        document = document.get("features", [document])
    if not isinstance(document, list):
        raise GastropathError(f"{name} is not GeoJSON. {GIVE_OBJECTS}")
    objects: list[PathObject] = []
    for number, feature in enumerate(document, 1):
        try:
            objects += objects_of(feature)
        except MALFORMED as error:
            raise GastropathError(
                f"Object {number} of {name} cannot be read ({problem(error)}). "
                "Export the objects from QuPath again."
            ) from error
    return objects


def problem(error: Exception) -> str:
    """One of `MALFORMED` in a few words. It may quote the file, so it is cut short."""
    return (f"{error} is missing" if isinstance(error, KeyError) else str(error))[:200]


def objects_of(feature: Json) -> Iterator[PathObject]:
    """A feature and its children. Raises one of `MALFORMED`."""
    if "coordinates" in feature or "geometries" in feature:
        feature = {"geometry": feature}
    properties = feature.get("properties") or {}
    kind = properties.get("objectType") or properties.get("object_type") or feature.get("id")
    if str(kind).casefold() not in ("root", "pathrootobject"):
        yield _object(feature, properties, _KINDS.get(str(kind).casefold(), "annotation"))
    for child in properties.get("childObjects") or []:
        yield from objects_of(child)


def _object(feature: Json, properties: Json, kind: str) -> PathObject:
    if "geometry" not in feature:
        raise ValueError("it has no geometry")
    shape = feature["geometry"] or {"type": "Polygon", "coordinates": []}
    classification = properties.get("classification") or {}
    if isinstance(classification, str):
        classification = {"name": classification}
    metadata = properties.get("metadata") or {}
    nucleus = feature.get("nucleusGeometry")
    return PathObject(
        geometry=_geometry(shape),
        kind=cast(Kind, kind),
        classification=_class_name(classification.get("names") or classification.get("name") or ""),
        name=_text(properties.get("name") or "").strip(),
        measurements=_measurements(properties.get("measurements") or {}),
        metadata={
            _text(k): _text(v) for k, v in metadata.items() if isinstance(v, str | int | float)
        },
        id=_uuid(feature.get("id")),
        locked=properties.get("isLocked") is True,
        colour=_colour(properties),
        class_colour=_colour(classification),
        nucleus=_geometry(nucleus) if nucleus else None,
        roi_extras=_roi_extras(shape),
    )


def _text(value: object) -> str:
    """JSON can hold half of a character, which cannot be written again."""
    return str(value).encode(errors="replace").decode()


def _class_name(names: object) -> str:
    parts = _text(":".join(names) if isinstance(names, list) else names).split(":")
    return ": ".join(" ".join(part.split()) for part in parts if part.strip())


def _roi_extras(shape: Json) -> Json:
    plane = {axis: int(n) for axis, n in (shape.get("plane") or {}).items() if axis in _AXES}
    if not all(_AXES[axis] <= n < 2**31 for axis, n in plane.items()):
        raise ValueError("its plane is not one of an image")
    extras = {"plane": plane, "isEllipse": shape.get("isEllipse") is True}
    return {key: value for key, value in extras.items() if value}


def _uuid(value: object) -> str:
    try:
        return str(uuid.UUID(str(value)))
    except ValueError:
        return ""


def _colour(holder: Json) -> Colour | None:
    match holder.get("color", holder.get("colorRGB")):
        case int(packed):
            return (packed >> 16 & 255, packed >> 8 & 255, packed & 255)
        case [int(red), int(green), int(blue), *_]:
            return (red & 255, green & 255, blue & 255)
    return None


def _measurements(stored: Json | list[Json]) -> dict[str, float]:
    if isinstance(stored, list):
        stored = {entry["name"]: entry.get("value") for entry in stored}
    numbers = {_text(name): _number(value) for name, value in stored.items()}
    return {name: value for name, value in numbers.items() if math.isfinite(value)}


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (ValueError, TypeError):
        return math.nan


def _xy(positions: Any) -> Any:
    xy = np.array(positions, np.float64)[:, :2] if len(positions) else np.empty((0, 2))
    if xy.shape[1] < 2 or not (np.abs(xy) <= LARGEST_COORDINATE).all():
        raise ValueError("a coordinate is not a position on a slide")
    return xy


def polygon(rings: list[Any]) -> BaseGeometry:
    if not rings or len(rings[0]) < 3:
        return shapely.Polygon()
    holes = [_xy(ring) for ring in rings[1:] if len(ring) >= 3]
    return untangled(shapely.Polygon(_xy(rings[0]), holes))


def merged(areas: list[BaseGeometry]) -> BaseGeometry:
    return untangled(shapely.MultiPolygon(list(shapely.get_parts(areas)) if areas else []))


def _members(shape: Json) -> Iterator[BaseGeometry]:
    for member in shape["geometries"]:
        yield from _members(member) if "geometries" in member else [_geometry(member)]


def _collection(members: list[BaseGeometry]) -> BaseGeometry:
    """Its areas, or else its lines and points."""
    areas = [member for member in members if member.area]
    if areas:
        return merged(areas)
    if all(shapely.get_dimensions(member) == 0 for member in members):
        return multipoint(shapely.get_coordinates(members))
    return shapely.GeometryCollection([member for member in members if not member.is_empty])


def _geometry(shape: Json) -> BaseGeometry:
    match shape["type"], shape.get("coordinates"):
        case "Polygon", list(rings):
            return polygon(rings)
        case "MultiPolygon", list(parts):
            return merged([*map(polygon, parts)])
        case "Point", []:
            return shapely.Point()
        case "Point", list(position):
            return shapely.Point(_xy([position])[0])
        case "MultiPoint", list(positions):
            return multipoint(_xy(positions))
        case "LineString", list(positions):
            return shapely.LineString(_xy(positions) if len(positions) > 1 else None)
        case "MultiLineString", list(lines):
            return shapely.MultiLineString([_xy(line) for line in lines if len(line) > 1])
        case "GeometryCollection", _:
            return _collection([*_members(shape)])
    raise ValueError(f"its geometry of type {shape['type']!r} cannot be read")


def to_geojson(objects: Iterable[PathObject]) -> bytes:
    """A FeatureCollection that QuPath 0.4 to 0.7 imports, with one feature a line."""
    features = (to_json(feature) for item in objects for feature in _features(item))
    return b'{"type":"FeatureCollection","features":[\n' + b",\n".join(features) + b"\n]}\n"


def _features(item: PathObject) -> Iterator[Json]:
    """QuPath cannot take collections, nor export several lines as one, so those are split."""
    geometry = for_qupath(item.geometry)
    if geometry.is_empty:
        raise GastropathError(
            f"The shape of “{item.label}” is empty or off any slide, so QuPath cannot take it."
        )
    split = geometry.geom_type in ("MultiLineString", "GeometryCollection")
    for index, part in enumerate(_simple_parts(geometry) if split else [geometry]):
        feature = {
            "type": "Feature",
            "id": str(uuid.uuid5(uuid.UUID(item.id), str(index))) if index else item.id,
            "geometry": _shape(part) | dict(item.roi_extras),
            "properties": _properties(item),
        }
        if item.nucleus is not None and not (nucleus := for_qupath(item.nucleus)).is_empty:
            feature["nucleusGeometry"] = _shape(nucleus)
        yield feature


def _simple_parts(geometry: BaseGeometry) -> list[BaseGeometry]:
    return list(shapely.get_parts(shapely.get_parts(geometry)))


def _shape(geometry: BaseGeometry) -> Json:
    if geometry.geom_type == "MultiPoint":  # several times faster, for 100,000 cells
        return {"type": "MultiPoint", "coordinates": shapely.get_coordinates(geometry).tolist()}
    return cast(Json, json.loads(shapely.to_geojson(geometry)))


def _properties(item: PathObject) -> Json:
    class_name = _class_name(item.classification)
    optional = {
        "name": item.name,
        "color": item.colour,
        "classification": class_name and {"name": class_name, "color": colour_of(item)},
        "isLocked": item.locked,
        "measurements": {
            k: float(v) for k, v in item.measurements.items() if abs(v) < _FLOAT32_MAX
        },
        "metadata": dict(item.metadata),
    }
    return {"objectType": item.kind} | {key: value for key, value in optional.items() if value}
