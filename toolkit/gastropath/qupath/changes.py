"""Objects from QuPath, and what changed in them. `Storage.gvy` applies the changes.

Only changes travel back, so a user's objects never lose what GeoJSON cannot hold.
"""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import shapely

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import usable
from gastropath.objects.geojson import from_geojson, to_geojson
from gastropath.objects.model import anchors, inside
from gastropath.objects.outlines import outlines_of
from gastropath.objects.vocabulary import REVIEWED, by_model

T = TypeVar("T")


def read_exported(file: Path, name: str) -> list[PathObject]:
    """The objects that QuPath exported from the image `name`, under QuPath's own ids."""
    exported = [_with_points(o, file) for o in from_geojson(json.loads(file.read_bytes()), name)]
    objects, ids = usable(exported), {item.id for item in exported}
    if twin := next((item for item in objects if item.id not in ids), None):
        raise GastropathError(
            f"“{twin.label}” on {name} shares its ID with another object, as happens when a file "
            "is imported twice. Delete one of the two."
        )
    return objects


def _points_file(geojson: Path, item: PathObject) -> Path:
    return geojson.with_name(f"{geojson.name}.{item.id}.wkb")


def _with_points(item: PathObject, geojson: Path) -> PathObject:
    if item.is_area or not (file := _points_file(geojson, item)).exists():
        return item
    return replace(item, geometry=shapely.from_wkb(file.read_bytes()))


def _without_points(item: PathObject, geojson: Path) -> PathObject:
    if not isinstance(item.geometry, shapely.MultiPoint):
        return item
    _points_file(geojson, item).write_bytes(item.geometry.wkb)
    return replace(item, geometry=item.geometry.geoms[0])


def write_changes(before: list[PathObject], after: list[PathObject], folder: Path) -> Path | None:
    """A file that turns `before` into `after`, or None if they are the same."""
    old = {item.id: item for item in before}
    kept = {item.id: item for item in after if item.id in old and _same_shape(item, old[item.id])}
    added = [item for item in after if item.id not in kept]
    removed = [item.id for item in before if item.id not in kept]
    edited = {key: edit for key, item in kept.items() if (edit := _edit(old[key], item))}
    if not (added or removed or edited):
        return None
    file = folder / f"{uuid.uuid4()}.json"
    changes: dict[str, Any] = {"removed": removed, "edited": edited}
    if added:
        geojson = file.with_suffix(".geojson")
        geojson.write_bytes(to_geojson(_without_points(item, geojson) for item in added))
        changes |= {"added": str(geojson), "children": _children(after)}
    file.write_text(json.dumps(changes), encoding="utf-8")
    return file


def would_clash(before: list[PathObject], now: list[PathObject]) -> bool:
    """Whether changes worked out from `before` could undo what was done to the objects since.

    New names, notes and drawings are safe, since only the changes themselves are applied.
    """
    current = {item.id: item for item in now}
    for item in before:
        same = current.pop(item.id, None)
        if same is None or not _same_shape(item, same) or _verdict(item) != _verdict(same):
            return True
    if any(map(by_model, current.values())):
        return True
    return bool(current) and _outline_ids(before) != _outline_ids(now)


def _verdict(item: PathObject) -> tuple[str, float | None]:
    return item.classification, item.measurements.get(REVIEWED)


def _outline_ids(objects: list[PathObject]) -> set[str]:
    return {outline.annotation.id for outline in outlines_of(objects)}


def _same_shape(one: PathObject, other: PathObject) -> bool:
    return one.geometry is other.geometry or one.geometry == other.geometry


def _edit(old: PathObject, new: PathObject) -> dict[str, Any]:
    if old is new:
        return {}
    texts = {
        field: getattr(new, field)
        for field in ("name", "classification")
        if getattr(new, field) != getattr(old, field)
    }
    maps = {
        "measurements": _difference(old.measurements, new.measurements, np.float32),
        "metadata": _difference(old.metadata, new.metadata, str),
    }
    return texts | {field: changed for field, changed in maps.items() if changed}


def _difference(
    old: Mapping[str, T], new: Mapping[str, T], stored: Callable[[T], object]
) -> dict[str, T | None]:
    """New values, and None for what is gone. `stored` gives a value as QuPath keeps it."""
    if old is new:
        return {}
    changed = {k: v for k, v in new.items() if k not in old or stored(old[k]) != stored(v)}
    return {**dict.fromkeys(old.keys() - new.keys()), **changed}


def _children(objects: list[PathObject]) -> dict[str, list[str]]:
    ours = [item for item in objects if by_model(item) and item.kind != "annotation"]
    xy = anchors(ours)
    return {
        outline.annotation.id: [ours[i].id for i in np.flatnonzero(inside(outline.region, xy))]
        for outline in outlines_of(objects)
    }
