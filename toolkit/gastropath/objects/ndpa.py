"""Hamamatsu's NDPA, whose coordinates are nanometres from the centre of the glass."""

from gastropath.objects.geojson import Json, objects_of
from gastropath.objects.xml_reader import XmlReader, decimal, ellipse

NanometreGrid = tuple[float, float, float, float]
"""Nanometres from the glass's centre to the scan's left and top, and a pixel across and down."""

_SHAPE_FIELDS = ("x", "y", "x1", "y1", "x2", "y2", "radius", "closed")


class NdpaReader(XmlReader):
    """An annotation's title is its name. A saved view has no shape, and is passed over."""

    viewer = "NDP.view"

    def __init__(self, name: str, grid: NanometreGrid) -> None:
        super().__init__(name)
        self.grid = grid
        self.text: list[str] = []
        self.title = ""
        self.fields: dict[str, str] = {}
        self.corners: list[tuple[float, float]] = []
        self.shapes: list[Json] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        super().start(tag, attributes)
        self.text.clear()

    def data(self, text: str) -> None:
        self.text.append(text)

    def ended(self, tag: str, attributes: dict[str, str]) -> None:
        text = "".join(self.text).strip()
        self.text.clear()
        parent = self.open[-1][0] if self.open else ""
        if tag in _SHAPE_FIELDS and parent in ("annotation", "point"):
            self.fields[tag] = text
        elif tag == "point":
            self.corners.append(self._position())
        elif tag == "title":
            self.title = text
        elif tag == "coordformat" and text != "nanometers":
            raise ValueError(f"its coordinates are in “{text}”")
        elif tag == "annotation":
            self.shapes.append(self._shape(attributes["type"]))
            self.fields, self.corners = {}, []
        elif tag == "ndpviewstate":
            for shape in self.shapes:
                self.objects += objects_of({"geometry": shape, "properties": {"name": self.title}})
            self.title, self.shapes = "", []
            self.number += 1

    def _position(self, suffix: str = "") -> tuple[float, float]:
        left, top, across, down = self.grid
        x, y = (decimal(self.fields.pop(axis + suffix)) for axis in "xy")
        return (x - left) / across, (y - top) / down

    def _shape(self, kind: str) -> Json:
        match kind.strip().casefold():
            case "freehand" if self.fields.get("closed") == "0":
                return {"type": "LineString", "coordinates": self.corners}
            case "freehand":
                return {"type": "Polygon", "coordinates": [self.corners]}
            case "circle":
                radius = decimal(self.fields["radius"])
                return ellipse(*self._position(), radius / self.grid[2], radius / self.grid[3])
            case "pin":
                return {"type": "Point", "coordinates": list(self._position())}
            case "linearmeasure" | "pointer":
                return {"type": "LineString", "coordinates": [*map(self._position, "12")]}
        raise ValueError(f"its type is “{kind}”")
