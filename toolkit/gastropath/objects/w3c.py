"""W3C Web Annotations, as Annotorious writes them."""

import io
import json
import re
from collections.abc import Iterator
from functools import reduce
from itertools import chain
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import shapely
from defusedxml.ElementTree import fromstring
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects.geojson import MALFORMED, Json, merged, objects_of, polygon, problem
from gastropath.objects.lesions import lesion_named
from gastropath.objects.model import PathObject

_TYPES = ("Annotation", "AnnotationPage", "AnnotationCollection")
_BOX = re.compile(r"#?xywh=(?:pixel:)?(.*)")
_MOST_SVG_CHARACTERS = 1_000_000
_MOST_SVG_OUTLINES = 500
_MOST_SVG_VERTICES = 500_000
_CURVE = np.linspace(0, 1, 65)[1:]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def is_w3c(document: Any) -> bool:
    items = (item for item in _listed(document) if isinstance(item, dict))
    return any("target" in item or item.get("type") in _TYPES for item in items)


def from_w3c(document: Any, name: str) -> list[PathObject]:
    """A tag gives the class, and the rest of the text gives the name."""
    objects: list[PathObject] = []
    sources, number = set(), 1
    try:
        for number, annotation in enumerate(_annotations(document), 1):  # noqa: B007
            if not (targets := _listed(annotation["target"])):
                raise KeyError("target")
            feature = _feature(annotation)
            for target in map(_target, targets):
                sources.add(str(target.get("source") or ""))
                shape = json.loads(shapely.to_geojson(_geometry(target["selector"])))
                objects += objects_of(feature | {"geometry": shape})
    except (*MALFORMED, ParseError) as error:
        raise GastropathError(
            f"Annotation {number} of {name} cannot be read ({problem(error)}). Export it again as "
            "a rectangle in pixels or an SVG shape."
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


def _feature(annotation: Json) -> Json:
    bodies = [b for b in _listed(annotation.get("body")) if isinstance(b, dict) and b.get("value")]
    texts = [(str(body["value"]).strip(), _listed(body.get("purpose"))) for body in bodies]
    tags = [text for text, purposes in texts if {"tagging", "classifying"} & set(purposes)]
    if len({lesion_named(tag) for tag in tags} - {None}) > 1:
        raise ValueError(f"it is tagged as several lesions: {', '.join(tags)}")
    tags.sort(key=lambda tag: lesion_named(tag) is None)
    tagged = set(tags)
    notes = [text for text, _ in texts if text not in tagged] + _listed(annotation.get("bodyValue"))
    return {
        "id": str(annotation.get("id")).lstrip("#"),
        "properties": {"classification": "".join(tags[:1]), "name": " ".join(tags[1:] + notes[:1])},
    }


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


def _check_svg(text: str) -> None:
    """svgelements skips a corner that it cannot read, and follows references without end."""
    if len(text) > _MOST_SVG_CHARACTERS:
        raise ValueError("its SVG is too large")
    for element in fromstring(text, forbid_dtd=True).iter():
        if element.tag.rpartition("}")[2] == "use":
            raise ValueError("its SVG refers to other shapes")
        np.array(element.get("points", "").replace(",", " ").split(), float).reshape(-1, 2)


def _svg_outlines(text: str) -> Iterator[tuple[int, bool, list[tuple[float, float]]]]:
    """For each outline: the number of its shape, whether that is filled, and its vertices."""
    import svgelements as svg  # slow to load, and seldom needed

    _check_svg(text)
    elements = svg.SVG.parse(io.StringIO(text), on_error="raise").elements()
    outlines = vertices = 0
    for number, shape in enumerate(e for e in elements if isinstance(e, svg.Shape)):
        for part in abs(svg.Path(shape)).as_subpaths():
            xy: list[tuple[float, float]] = []
            outlines += 1
            for piece in part:
                points = piece.npoint(_CURVE) if isinstance(piece, svg.Curve) else [piece.end]
                xy += map(tuple, points)
                vertices += len(points)
                if outlines > _MOST_SVG_OUTLINES or vertices > _MOST_SVG_VERTICES:
                    raise ValueError("its SVG is too large")
            yield number, not isinstance(shape, svg.Polyline), xy


def _svg(text: str) -> BaseGeometry:
    """An outline inside another of the same shape is a hole."""
    shapes: dict[int, list[BaseGeometry]] = {}
    lines = []
    for number, filled, xy in _svg_outlines(text):
        if filled and len(xy) > 2:
            shapes.setdefault(number, []).append(polygon([xy]))
        elif len(xy) > 1:
            lines.append(xy)
    merged([*chain(*shapes.values())])  # refuses outlines that form a tangle between them
    whole = merged([reduce(shapely.symmetric_difference, areas) for areas in shapes.values()])
    return whole if whole.area or not lines else shapely.MultiLineString(lines)
