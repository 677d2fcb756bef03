"""Merging new findings with what is on the slide, so that a pathologist's work survives."""

import base64
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.biopsies import FOUND, Fragment
from gastropath.objects.geometry import for_qupath, polygons_of
from gastropath.objects.model import anchors, geometries, inside, union
from gastropath.objects.vocabulary import Role

Marks = NDArray[np.int32]
"""Rows of kind, x, y and the square root of the area: enough to know an object again."""

_MADE_BY = {
    Role.GLAND: "glands",
    Role.GOBLET_CELL: "glands",
    Role.LYMPHOCYTE: "til",
    Role.OTHER_NUCLEUS: "til",
    Role.FOLLICLE: "til",
    Role.ARTEFACT: "lesions",
    Role.SUSPECTED: "lesions",
}
_KINDS = (Role.GLAND, Role.FOLLICLE, Role.ARTEFACT, Role.SUSPECTED)
"""A mark's kind is an index into these. It is stored, so their order is fixed."""
_SAME_SIZE = 1.5
_MOSTLY = 0.5


def merge(
    old: list[PathObject],
    found: list[PathObject],
    fragments: Sequence[Fragment],
    steps: Collection[str],
    whole_slide: bool,
) -> list[PathObject]:
    """`old` with its unreviewed findings of `steps` in `fragments` replaced by `found`.

    Nothing new is put where a pathologist deleted, reclassified or drew the same thing.
    """
    outlines = union(fragment.annotation for fragment in fragments)
    in_scope = inside(outlines, anchors(old)) | whole_slide
    kept = [o for o, here in zip(old, in_scope, strict=True) if not (here and _stale(o, steps))]
    ours = [item for item in old if names.by_model(item)]
    deleted = {fragment.annotation.id: _deleted(fragment, ours) for fragment in fragments}
    gone = np.concatenate([_marks([]), *deleted.values()])
    taken = {item.id for item in kept}
    new = [item for item in _beside(_not_deleted(found, gone), kept) if item.id not in taken]
    marks = _marks([item for item in kept + new if names.by_model(item)])
    records = {
        f.annotation.id: np.concatenate(
            [marks[inside(f.region, marks[:, 1:3] / 1)], deleted[f.annotation.id]]
        )
        for f in fragments
    }
    return [o.noted({FOUND: _encode(records[o.id])}) if o.id in records else o for o in kept] + new


def _stale(item: PathObject, steps: Collection[str]) -> bool:
    role = names.role_of(item)
    replaceable = role in names.CELL_ROLES or not names.is_pathologists(item)
    return names.by_model(item) and replaceable and _MADE_BY.get(role) in steps


def _kind(item: PathObject) -> int:
    """What the object is or was to the model; -1 where that does not matter."""
    role = Role.GLAND if names.was_gland(item) else names.role_of(item)
    role = Role.SUSPECTED if names.PROBABILITY in item.measurements else role
    return _KINDS.index(role) if role in _KINDS else -1


def _marks(items: list[PathObject]) -> Marks:
    items = [item for item in items if item.is_area]
    sizes = np.sqrt(shapely.area(geometries(items)))
    rows = np.column_stack([[_kind(item) for item in items], anchors(items), sizes])
    return np.asarray(np.rint(rows[rows[:, 0] >= 0]), np.int32)


def _encode(marks: Marks) -> str:
    ordered = np.unique(marks, axis=0).astype("<i4")
    return base64.b64encode(zlib.compress(ordered.tobytes("F"))).decode() if len(marks) else ""


def _decode(annotation: PathObject) -> Marks:
    try:
        data = zlib.decompress(base64.b64decode(annotation.metadata[FOUND]))
        return np.frombuffer(data, "<i4").reshape(4, -1).T
    except (ValueError, zlib.error) as error:
        raise GastropathError(
            f"The record of findings on {annotation.label} is damaged. "
            f"Remove its metadata “{FOUND}” and run again."
        ) from error


def _matches(marks: Marks, items: list[PathObject]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a mark and an object of about its size that lies on it."""
    shapes = geometries(items)
    points = shapely.points(marks[:, 1:3])
    mark, item = shapely.STRtree(shapes).query(points, "dwithin", 1)
    ratio = np.sqrt(shapely.area(shapes[item])) / np.maximum(marks[mark, 3], 1)
    kinds = np.array([_kind(items[index]) for index in item], int)
    same = (
        ((kinds == marks[mark, 0]) | (kinds < 0)) & (ratio < _SAME_SIZE) & (ratio > 1 / _SAME_SIZE)
    )
    return mark[same], item[same]


def _deleted(fragment: Fragment, ours: list[PathObject]) -> Marks:
    """Clearing all our objects from a biopsy asks for a fresh start, and counts as no deletion."""
    annotation = fragment.annotation
    if FOUND not in annotation.metadata or not inside(annotation.geometry, anchors(ours)).any():
        return _marks([])
    marks = _decode(annotation)
    return np.delete(marks, _matches(marks, ours)[0], axis=0)


def _not_deleted(found: list[PathObject], gone: Marks) -> list[PathObject]:
    again = set(_matches(gone, found)[1].tolist())
    return [item for index, item in enumerate(found) if index not in again]


def _beside(found: list[PathObject], kept: list[PathObject]) -> Iterator[PathObject]:
    """The new objects, less what kept ones of their kind already cover."""
    rivals = [item for item in kept if item.is_area and _kind(item) >= 0]
    tree = shapely.STRtree(geometries(rivals))
    for item in found:
        near = tree.query(item.geometry, "intersects")
        same = [rivals[index] for index in near if _kind(rivals[index]) == _kind(item)]
        if not same:
            yield item
            continue
        rest = for_qupath(polygons_of(item.geometry.difference(union(same))))
        if rest.area > _MOSTLY * item.geometry.area:
            yield replace(item, geometry=rest)
