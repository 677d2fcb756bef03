"""Reading other viewers' XML as it streams by. A tree would take gigabytes for a resection."""

from abc import ABC, abstractmethod
from xml.etree.ElementTree import ParseError

import numpy as np
from defusedxml.ElementTree import DefusedXMLParser

from gastropath.errors import GastropathError
from gastropath.objects.geojson import MALFORMED, Json, problem
from gastropath.objects.model import PathObject

_MOST_LEVELS = 100
_ELLIPSE_ANGLES = np.linspace(0, 2 * np.pi, 100, endpoint=False)


class XmlReader(ABC):
    """A parser's target. A subclass fills `objects`, and counts the annotations in `number`."""

    viewer: str

    def __init__(self, name: str) -> None:
        self.name = name
        self.objects: list[PathObject] = []
        self.number = 0
        self.open: list[tuple[str, dict[str, str]]] = []
        """The tags and attributes of the elements round the present one."""

    @abstractmethod
    def ended(self, tag: str, attributes: dict[str, str]) -> None:
        """Take in an element that has closed. Raises one of `MALFORMED`."""

    def read(self, content: bytes | str) -> list[PathObject]:
        """The objects in the file's `content`."""
        _parse(content, self, self.name)
        return self.objects

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.open.append((tag.rpartition("}")[2], attributes))
        if len(self.open) > _MOST_LEVELS:
            raise ParseError("it is nested too deeply")

    def end(self, _: str) -> None:
        try:
            self.ended(*self.open.pop())
        except MALFORMED as error:
            raise GastropathError(
                f"Annotation {self.number + 1} of {self.name} cannot be read ({problem(error)}). "
                f"Draw it again in {self.viewer}."
            ) from error


class _RootFinder(Exception):
    """A parser's target, which stops it at the first element."""

    def start(self, tag: str, _: dict[str, str]) -> None:
        raise _RootFinder(tag)


def root_tag(content: bytes, name: str) -> str:
    """The name of the outermost element, which tells whose XML it is."""
    try:
        _parse(content, _RootFinder(), name)
    except _RootFinder as found:
        return str(found).rpartition("}")[2]
    return ""


def _parse(content: bytes | str, target: object, name: str) -> None:
    parser = DefusedXMLParser(target=target, forbid_dtd=True)
    try:
        parser.feed(content)
        parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise GastropathError(f"{name} is not valid XML ({error}). Save it again.") from error


def foreign_xml(name: str) -> GastropathError:
    """For XML of a program that we do not know."""
    return GastropathError(
        f"{name} is not ASAP's XML, nor ImageScope's, nor a .ndpa file of NDP.view. "
        "Use one of those, GeoJSON or W3C annotations."
    )


def decimal(text: str) -> float:
    """Viewers write a decimal comma where Windows is set to one."""
    return float(text.replace(",", "."))


def ellipse(x: float, y: float, across: float, down: float) -> Json:
    """GeoJSON for an upright ellipse, from its centre and its two radii."""
    if not np.isfinite([x, y, across, down]).all():
        raise ValueError("a coordinate is not a number")
    ring = np.stack([x + across * np.cos(_ELLIPSE_ANGLES), y + down * np.sin(_ELLIPSE_ANGLES)], 1)
    return {"type": "Polygon", "coordinates": [ring.tolist()]}
