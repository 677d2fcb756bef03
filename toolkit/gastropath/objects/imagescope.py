"""Aperio ImageScope's XML: layers of regions, in full-resolution pixels."""

import re
from dataclasses import replace

import shapely

from gastropath.objects.geojson import Json, merged, objects_of
from gastropath.objects.model import PathObject
from gastropath.objects.vocabulary import IGNORE
from gastropath.objects.xml_reader import XmlReader, decimal, ellipse, foreign_xml

_AUTOMATIC_NAME = re.compile(r"Layer \d+")
_MOST_CUTS = 10_000


class ImageScopeReader(XmlReader):
    """A layer's name is its regions' class, and a region's text is its name."""

    viewer = "ImageScope"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.recognised = False
        self.corners: list[tuple[float, float]] = []
        self.positive: list[PathObject] = []
        self.negative: list[PathObject] = []
        self.cuts = 0

    def read(self, content: bytes | str) -> list[PathObject]:
        """Other programs have the same outermost element, but no regions in it."""
        objects = super().read(content)
        if not self.recognised or self.positive or self.negative:
            raise foreign_xml(self.name)
        return objects

    def ended(self, tag: str, attributes: dict[str, str]) -> None:
        match tag:
            case "Vertex" | "V":
                self.corners.append((decimal(attributes["X"]), decimal(attributes["Y"])))
            case "Region":
                self._add_region(attributes)
            case "Regions":
                self.recognised = True
            case "Annotation":
                self._add_layer()

    def _add_region(self, region: dict[str, str]) -> None:
        layer = dict(self.open).get("Annotation", {}).get("Name", "").strip()
        feature = {
            "geometry": _shape(region.get("Type", "0"), self.corners),
            "properties": {
                "name": region.get("Text", ""),
                "classification": "" if _AUTOMATIC_NAME.fullmatch(layer) else layer,
            },
        }
        negative = region.get("NegativeROA", "").strip().casefold() in ("1", "true")
        for item in objects_of(feature):
            (self.negative if negative and item.is_area else self.positive).append(item)
        self.number += 1
        self.corners = []

    def _add_layer(self) -> None:
        """A negative region is cut from those of its layer. One that meets none is ignored area."""
        tree = shapely.STRtree([item.geometry for item in self.negative])
        unused = dict(enumerate(self.negative))
        for item in self.positive:
            cutting = self._cutting(item, tree)
            if cutting:
                hole = merged([self.negative[index].geometry for index in cutting])
                merged([item.geometry, hole])  # refuses outlines that form a tangle between them
                item = replace(item, geometry=item.geometry - hole, id="")
            self.objects.append(item)
            for index in cutting:
                unused.pop(index, None)
        self.objects += [replace(item, classification=IGNORE, id="") for item in unused.values()]
        self.positive, self.negative = [], []

    def _cutting(self, item: PathObject, negatives: shapely.STRtree) -> list[int]:
        """A region that lies wholly in a negative one is an island in that hole."""
        if not (item.is_area and self.negative):
            return []
        self.cuts += len(negatives.query(item.geometry))
        if self.cuts > _MOST_CUTS:
            raise ValueError(f"negative regions overlap others over {_MOST_CUTS:,} times")
        meeting = negatives.query(item.geometry, "intersects")
        around = negatives.query(item.geometry, "within")
        return sorted(set(meeting) - set(around))


def _shape(kind: str, xy: list[tuple[float, float]]) -> Json:
    """ImageScope numbers the kinds, and HALO, which shares the format, names them."""
    match kind.strip().casefold(), xy:
        case "2" | "ellipse", [(left, top), (right, bottom)]:
            centre = ((left + right) / 2, (top + bottom) / 2)
            return ellipse(*centre, (right - left) / 2, (bottom - top) / 2)
        case "1" | "rectangle", [(left, top), (right, bottom)]:
            ring = [(left, top), (right, top), (right, bottom), (left, bottom)]
            return {"type": "Polygon", "coordinates": [ring]}
        case "0" | "1" | "polygon" | "rectangle", _:
            return {"type": "Polygon", "coordinates": [xy]}
        case ("5" | "pin", _) | ("3", [_]):
            return {"type": "MultiPoint", "coordinates": xy}
        case "3" | "4" | "ruler", _:
            return {"type": "LineString", "coordinates": xy}
    raise ValueError(f"its type is “{kind}”, with {len(xy)} vertices")
