"""Reading objects from a file."""

import gzip
import json
import zlib
from dataclasses import replace
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.objects.geojson import from_geojson
from gastropath.objects.geometry import for_qupath
from gastropath.objects.model import PathObject
from gastropath.objects.vocabulary import CELL_ROLES, role_of


def read_objects(path: Path | str) -> list[PathObject]:
    """The objects in a GeoJSON file, which may be gzipped."""
    path = Path(path)
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise GastropathError(f"{path} cannot be read: {reason}.") from error
    try:
        return usable(from_geojson(json.loads(content), path.name), path.name)
    except (ValueError, RecursionError) as error:
        raise GastropathError(
            f"{path.name} is not valid JSON ({error}). Export the objects from QuPath again."
        ) from error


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
