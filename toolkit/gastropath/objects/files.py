"""Reading objects from a file."""

import gzip
import json
import zlib
from dataclasses import replace
from pathlib import Path

import shapely

from gastropath.errors import GastropathError
from gastropath.objects.asap import from_asap
from gastropath.objects.geojson import from_geojson
from gastropath.objects.geometry import for_qupath
from gastropath.objects.model import PathObject
from gastropath.objects.vocabulary import CELL_ROLES, role_of
from gastropath.objects.w3c import from_w3c, is_w3c

_MOST_MEGABYTES = 500
"""A hundred times the objects of a usual case."""


def read_objects(path: Path | str) -> list[PathObject]:
    """The objects in a file of GeoJSON, W3C annotations or ASAP XML, which may be gzipped.

    Pass them through `placed` before using them on a slide.
    """
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(_MOST_MEGABYTES * 10**6 + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise GastropathError(f"{path} cannot be read: {reason}.") from error
    if len(content) > _MOST_MEGABYTES * 10**6:
        raise GastropathError(
            f"{path.name} holds over {_MOST_MEGABYTES} MB. Export it without other programs' cells."
        )
    if _is_asap(path):
        return usable(from_asap(content, path.name), path.name)
    try:
        document = json.loads(content)
        parse = from_w3c if is_w3c(document) else from_geojson
        return usable(parse(document, path.name), path.name)
    except (ValueError, RecursionError) as error:
        raise GastropathError(
            f"{path.name} is not valid JSON ({error}). Export the objects from QuPath again."
        ) from error


def _is_asap(path: Path | str) -> bool:
    return str(path).lower().endswith((".xml", ".xml.gz"))


def placed(
    objects: list[PathObject], path: Path | str, origin: tuple[int, int]
) -> list[PathObject]:
    """The objects read from `path`, in QuPath's coordinates on a slide with this `origin`."""
    if not _is_asap(path):
        return objects
    return [
        replace(item, geometry=for_qupath(shapely.transform(item.geometry, lambda xy: xy - origin)))
        for item in objects
    ]


def usable(objects: list[PathObject], name: str) -> list[PathObject]:
    """Each object once, with an id of its own and a shape that QuPath accepts.

    An empty annotation is refused, since it may have been meant as a biopsy or a lesion.
    """
    kept: dict[str, PathObject] = {}
    for number, item in enumerate(objects, 1):
        item = replace(item, geometry=for_qupath(item.geometry))
        if item.geometry.is_empty:
            if item.kind != "annotation" or role_of(item) in CELL_ROLES:
                continue
            called = item.name or item.classification or "unnamed"
            raise GastropathError(
                f"Object {number} of {name} ({called}) encloses no area. Redraw or delete it."
            )
        if kept.get(item.id, item) != item:
            item = replace(item, id="")
        kept.setdefault(item.id, item)
    return list(kept.values())
