"""ASAP's XML. Its coordinates count from the file's corner, not from the slide's bounds."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import shapely
from pydantic import BaseModel
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geojson import Json, objects_of
from gastropath.objects.model import Kind, PathObject
from gastropath.objects.vocabulary import colour_of
from gastropath.objects.xml_reader import XmlReader, decimal

_NO_GROUP = "None"
_AUTOMATIC_NAME = re.compile(r"Annotation \d+|_\d+")
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _Extras(BaseModel):
    """An attribute of ours, without which a model's finding would read as a pathologist's."""

    kind: Kind = "annotation"
    measurements: dict[str, float] = {}


class _Reader(XmlReader):
    viewer = "ASAP"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.corners: list[tuple[int, float, float]] = []

    def ended(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "Coordinate":
            x, y = decimal(attributes["X"]), decimal(attributes["Y"])
            self.corners.append((int(attributes["Order"]), x, y))
        elif tag == "Annotation":
            self.corners.sort(key=lambda corner: corner[0])
            self.objects += objects_of(_feature(attributes, [c[1:] for c in self.corners]))
            self.number, self.corners = self.number + 1, []


def from_asap(content: bytes, name: str) -> list[PathObject]:
    """An annotation's group is its class."""
    return _Reader(name).read(content)


def _feature(annotation: dict[str, str], xy: list[tuple[float, float]]) -> Json:
    extras = _Extras.model_validate_json(annotation.get("Gastropath", "{}"))
    name, group = (annotation.get(key, "").strip() for key in ("Name", "PartOfGroup"))
    properties = {
        "objectType": extras.kind,
        "name": "" if _AUTOMATIC_NAME.fullmatch(name) else name,
        "classification": "" if group == _NO_GROUP else group,
        "measurements": extras.measurements,
    }
    return {"geometry": _shape(annotation["Type"], xy), "properties": properties}


def _shape(kind: str, xy: list[tuple[float, float]]) -> Json:
    match kind.strip().casefold():
        case "polygon" | "spline" | "rectangle":
            return {"type": "Polygon", "coordinates": [xy]}
        case "dot" | "pointset":
            return {"type": "MultiPoint", "coordinates": xy}
        case "measurement":
            return {"type": "LineString", "coordinates": xy}
    raise ValueError(f"its type is “{kind}”")


def to_asap(objects: Iterable[PathObject], origin: tuple[int, int] = (0, 0)) -> bytes:
    """`origin` is where QuPath's origin lies in the slide's file. Metadata is left out."""
    root = Element("ASAP_Annotations")
    annotations, colours = SubElement(root, "Annotations"), {}
    for item in objects:
        group, colour = _NOT_XML.sub(" ", item.classification), f"#{bytes(colour_of(item)).hex()}"
        colours[group] = colour
        extras = _Extras(kind=item.kind, measurements=dict(item.measurements))
        for kind, xy in _outlines(item.geometry):
            annotation = SubElement(
                annotations,
                "Annotation",
                Name=_NOT_XML.sub(" ", item.name) or f"Annotation {len(annotations)}",
                Type=kind,
                PartOfGroup=group or _NO_GROUP,
                Color=colour,
                Gastropath=extras.model_dump_json(exclude_defaults=True),
            )
            _add_coordinates(annotation, xy, origin)
    groups = SubElement(root, "AnnotationGroups")
    for group in filter(None, colours):
        listed = SubElement(
            groups, "Group", Name=group, PartOfGroup=_NO_GROUP, Color=colours[group]
        )
        SubElement(listed, "Attributes")
    indent(root, "\t")
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _add_coordinates(annotation: Element, xy: list[list[float]], origin: tuple[int, int]) -> None:
    parent = SubElement(annotation, "Coordinates")
    for order, (x, y) in enumerate(xy):
        place = {"X": f"{x + origin[0]:.2f}", "Y": f"{y + origin[1]:.2f}"}
        SubElement(parent, "Coordinate", {"Order": str(order), **place})


def _outlines(geometry: BaseGeometry) -> list[tuple[str, list[list[float]]]]:
    """ASAP has no open lines but its ruler, and no shapes of several parts."""
    if shapely.get_dimensions(geometry) == 0:
        xy = shapely.get_coordinates(geometry).tolist()
        return [("PointSet" if len(xy) > 1 else "Dot", xy)]
    return [
        ("Polygon", _one_ring(part))
        if isinstance(part, shapely.Polygon)
        else ("Measurement", shapely.get_coordinates(part).tolist())
        for part in shapely.get_parts(geometry)
    ]


def _one_ring(polygon: shapely.Polygon) -> list[list[float]]:
    """ASAP has no holes either, so each is joined to the outline by a slit of no width."""
    rings = shapely.get_rings(shapely.orient_polygons(polygon))
    outline, *holes = map(shapely.get_coordinates, rings)
    for hole in holes:
        at = int(np.square(outline - hole[0]).sum(1).argmin())
        outline = np.concatenate([outline[: at + 1], hole, outline[at:]])
    return list(outline[:-1].tolist())
