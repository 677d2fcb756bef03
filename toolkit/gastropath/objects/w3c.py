"""W3C Web Annotations, as Annotorious writes them."""

import io
import re
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import shapely
from defusedxml.ElementTree import fromstring
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects.geojson import Json, from_geojson
from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import lesion_named
from gastropath.objects.model import PathObject

_TYPES = ("Annotation", "AnnotationPage", "AnnotationCollection")
_BOX = re.compile(r"#?xywh=(?:pixel:)?(.*)")
_CURVE = np.linspace(0, 1, 65)[1:]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def is_w3c(document: Any) -> bool:
    items = (item for item in _listed(document) if isinstance(item, dict))
    return any("target" in item or item.get("type") in _TYPES for item in items)


def from_w3c(document: Any, name: str) -> list[PathObject]:
    """A tag gives the class, and the rest of the text gives the name."""
    objects, sources, number = [], set(), 1
    try:
        for number, annotation in enumerate(_annotations(document), 1):  # noqa: B007
            if not (targets := _listed(annotation["target"])):
                raise KeyError("target")
            for target in map(_target, targets):
                sources.add(str(target.get("source") or ""))
                shape = shapely.geometry.mapping(_geometry(target["selector"]))
                objects += from_geojson(_feature(annotation, shape), name)
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ParseError,
        GastropathError,
    ) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error.__cause__ or error
        raise GastropathError(
            f"Annotation {number} of {name} cannot be read ({problem}). Export it again as a "
            "rectangle in pixels or an SVG shape."
        ) from error
    if len(sources - {""}) > 1:
        raise GastropathError(f"{name} annotates several images. Export one file for each.")
    return objects


def _annotations(document: Any) -> list[Json]:
    found = []
    for item in _listed(document):
        if isinstance(item, str):
            raise ValueError("it is a link, and links are not followed")
        if item.get("type") in _TYPES[1:]:
            found += [a for key in ("first", "items", "next") for a in _annotations(item.get(key))]
        else:
            found.append(item)
    return found


def _target(target: Json | str) -> Json:
    if not isinstance(target, str):
        return target
    source, _, fragment = target.partition("#")
    return {"source": source, "selector": {"type": "FragmentSelector", "value": fragment}}


def _feature(annotation: Json, shape: Json) -> Json:
    bodies = [b for b in _listed(annotation.get("body")) if isinstance(b, dict) and b.get("value")]
    texts = [(str(body["value"]).strip(), _listed(body.get("purpose"))) for body in bodies]
    tags = [text for text, purposes in texts if {"tagging", "classifying"} & set(purposes)]
    if len({lesion_named(tag) for tag in tags} - {None}) > 1:
        raise ValueError(f"it is tagged as several lesions: {', '.join(tags)}")
    tags.sort(key=lambda tag: lesion_named(tag) is None)
    notes = [text for text, _ in texts if text not in tags] + _listed(annotation.get("bodyValue"))
    return {
        "id": str(annotation.get("id")).lstrip("#"),
        "geometry": shape | {"coordinates": _as_lists(shape["coordinates"])},
        "properties": {"classification": "".join(tags[:1]), "name": " ".join(tags[1:] + notes[:1])},
    }


def _as_lists(nested: Any) -> Any:
    return [_as_lists(part) for part in nested] if isinstance(nested, tuple | list) else nested


def _geometry(selectors: Any) -> BaseGeometry:
    """Several selectors describe the same area, and an outline does so better than a box."""
    values = {selector["type"]: selector.get("value") for selector in _listed(selectors)}
    if svg := values.get("SvgSelector"):
        return _svg(svg)
    if (
        not (box := _BOX.fullmatch(values.get("FragmentSelector", "").strip()))
        or "percent" in box[1]
    ):
        raise ValueError("it has no shape in pixels")
    x, y, width, height = map(float, box[1].split(","))
    if not np.isfinite([x, y, width, height]).all():
        raise ValueError("a coordinate is not a number")
    return shapely.box(x, y, x + width, y + height) if width or height else shapely.Point(x, y)


def _svg(text: str) -> BaseGeometry:
    import svgelements as svg  # slow to load, and seldom needed

    for element in fromstring(text).iter():  # svgelements would skip a corner that it cannot read
        np.array(element.get("points", "").replace(",", " ").split(), float).reshape(-1, 2)
    shapes = [
        e
        for e in svg.SVG.parse(io.StringIO(text), on_error="raise").elements()
        if isinstance(e, svg.Shape)
    ]
    areas, lines = [], []
    for shape in shapes:
        area: BaseGeometry = shapely.Polygon()
        for part in map(svg.Path, abs(svg.Path(shape)).as_subpaths()):
            xy = [
                tuple(point)
                for piece in part
                for point in (piece.npoint(_CURVE) if isinstance(piece, svg.Curve) else [piece.end])
            ]
            if len(xy) > 2 and not isinstance(shape, svg.Polyline):
                area = area.symmetric_difference(polygons_of(shapely.Polygon(xy)))
            elif len(xy) > 1:
                lines.append(xy)
        areas.append(area)
    whole = polygons_of(shapely.union_all(areas))
    return whole if whole.area or not lines else shapely.MultiLineString(lines)
