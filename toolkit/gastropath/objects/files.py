"""Reading objects from a file."""

import gzip
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import shapely

from gastropath.errors import GastropathError
from gastropath.objects.asap import from_asap
from gastropath.objects.geojson import GIVE_OBJECTS, from_geojson
from gastropath.objects.geometry import for_qupath
from gastropath.objects.imagescope import ImageScopeReader
from gastropath.objects.model import PathObject
from gastropath.objects.ndpa import NanometreGrid, NdpaReader
from gastropath.objects.vocabulary import CELL_ROLES, role_of
from gastropath.objects.w3c import from_w3c, is_w3c
from gastropath.objects.xml_reader import foreign_xml, root_tag
from gastropath.storage.text import decode

_MOST_MEGABYTES = 1000
_MOST_MILLION_VERTICES = 20
"""A resection of 100,000 glands and 3 million cells has about 7."""
_NOT_PUNCTUATION = bytes(range(256)).translate(None, b"[{<,")
_UNPACKING_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


def read_objects(path: Path | str, grid: NanometreGrid | None = None) -> list[PathObject]:
    """The objects in a file of GeoJSON, W3C annotations, or ASAP's, ImageScope's or NDP.view's XML.

    It may be compressed. A file that `is_ndpa` needs its slide's `nanometre_grid`.
    Pass the objects through `placed` before using them on a slide.
    """
    path = Path(path)
    if is_xml(path) or is_ndpa(path):
        return usable(_from_xml(_content(path), path, grid))
    try:
        document = json.loads(decode(_content(path), path.name, GIVE_OBJECTS))
        objects = (from_w3c if is_w3c(document) else from_geojson)(document, path.name)
    except ValueError as error:
        raise GastropathError(f"{path.name} is not valid JSON ({error}). {GIVE_OBJECTS}") from error
    except RecursionError as error:
        raise GastropathError(f"{path.name} is nested too deeply. {GIVE_OBJECTS}") from error
    return usable(objects)


def _from_xml(content: bytes, path: Path, grid: NanometreGrid | None) -> list[PathObject]:
    match root_tag(content, path.name):
        case "ASAP_Annotations" if is_xml(path):
            return from_asap(content, path.name)
        case "Annotations" if is_xml(path):
            return ImageScopeReader(path.name).read(decode(content, path.name))
        case "annotations" if is_ndpa(path):
            if grid is None:
                raise GastropathError(
                    f"{path.name} can be placed only on the Hamamatsu slide on which it was drawn. "
                    "Give that .ndpi file as the slide."
                )
            return NdpaReader(path.name, grid).read(content)
    raise foreign_xml(path.name)


def _content(path: Path) -> bytes:
    """Vertices are counted by their punctuation, since parsing them is what fills the memory."""
    content, punctuation, commas = bytearray(), 0, 0
    try:
        with _unpacked(path) as file:
            while chunk := file.read(2**20):
                content += chunk
                marks = chunk.translate(None, _NOT_PUNCTUATION)
                punctuation, commas = punctuation + len(marks), commas + marks.count(b",")
                if len(content) > _MOST_MEGABYTES * 10**6:
                    raise _too_large(path, f"{_MOST_MEGABYTES} MB")
                if max(punctuation - commas, commas / 3) > _MOST_MILLION_VERTICES * 10**6:
                    raise _too_large(path, f"{_MOST_MILLION_VERTICES} million vertices")
    except _UNPACKING_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise GastropathError(f"{path} cannot be read: {reason}. {GIVE_OBJECTS}") from error
    return bytes(content)


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes] | BufferedIOBase]:
    """QuPath's export offers both kinds of compression."""
    if path.suffix.lower() != ".zip":
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if entry.filename.lower().endswith("json") and not entry.filename.startswith("__MACOSX")
        ]
        if len(entries) != 1 or entries[0].compress_type > zipfile.ZIP_DEFLATED:
            raise GastropathError(f"{path.name} is not one zipped GeoJSON file. Unpack it first.")
        with archive.open(entries[0]) as unzipped:
            yield unzipped


def _too_large(path: Path, limit: str) -> GastropathError:
    return GastropathError(
        f"{path.name} holds over {limit}. Export it without other programs' cells."
    )


def is_ndpa(path: Path | str) -> bool:
    """Whether the file is NDP.view's, which cannot be read before its slide is open."""
    return str(path).lower().endswith((".ndpa", ".ndpa.gz"))


def is_xml(path: Path | str) -> bool:
    """Whether the file is named as ASAP's and ImageScope's are."""
    return str(path).lower().endswith((".xml", ".xml.gz"))


def placed(
    objects: list[PathObject], path: Path | str, origin: tuple[int, int]
) -> list[PathObject]:
    """The objects read from `path`, in QuPath's coordinates on a slide with this `origin`."""
    if not is_xml(path) or origin == (0, 0):
        return objects
    path = Path(path)
    if root_tag(_content(path), path.name) != "ASAP_Annotations":
        raise GastropathError(
            f"{path.name} cannot be placed: ImageScope may turn or shift a slide that has bounds, "
            "such as Leica's. Draw the outlines in QuPath."
        )
    return [
        replace(item, geometry=for_qupath(shapely.transform(item.geometry, lambda xy: xy - origin)))
        for item in objects
    ]


def usable(objects: list[PathObject]) -> list[PathObject]:
    """Each object once, with an id of its own and a shape that QuPath accepts.

    An empty annotation may have been meant as a biopsy or a lesion. It stays as a point, which
    counts for nothing and is listed in the report.
    """
    kept: dict[str, PathObject] = {}
    for item in objects:
        geometry = for_qupath(item.geometry)
        if geometry.is_empty:
            if item.kind != "annotation" or role_of(item) in CELL_ROLES:
                continue
            geometry = shapely.Point(0, 0)  # where QuPath puts an empty shape
        if geometry is not item.geometry:
            item = replace(item, geometry=geometry)
        if item.id in kept and kept[item.id] != item:
            item = replace(item, id="")
        kept.setdefault(item.id, item)
    return list(kept.values())
