"""What an analysis leaves on a biopsy: where it searched, and where it found objects."""

import base64
import zlib
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.fingerprint import Fingerprint
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import inside
from gastropath.objects.outlines import PREFIX
from gastropath.objects.vocabulary import Role
from gastropath.rules.olgim import LEAST_GLANDS

FOUND = PREFIX + "found"
"""Where the models found objects, so that a re-run can tell which ones were deleted."""
MODEL = PREFIX + "model."
"""Followed by a step: the version of the model that ran on this biopsy."""
SKIPPED = PREFIX + "skipped."
"""Followed by a step: why it could not run."""
UNFIT = PREFIX + "unfit"
"""Why the models cannot be trusted on this biopsy."""
ANALYSED_AREA = PREFIX + "area"
"""The outline's area in pixels when it was analysed."""
PIXEL_SIZE = PREFIX + "mpp"
PIXEL_OVERRIDE = PREFIX + "mpp_override"
"""A sentence, where the user's pixel size was not the one that the file states."""
PIXEL_DOUBT = PREFIX + "mpp_doubt"
"""A sentence, where the pixel size did not fit the file's magnification."""
TISSUE_SHARE = "Tissue share"
"""A measurement: the part of the outline that is tissue and not glass."""
REFUSED = "Refused"
"""A measurement of 1 beside `UNFIT`, since ASAP's XML and QuPath 0.4 drop metadata."""
SEARCHED = PREFIX + "searched"
"""The region that the models were given, roughly, as WKT."""
FINGERPRINT = PREFIX + "fingerprint"
"""A small picture of the tissue, by which its slide and its other sections are known."""
WHOLE_SLIDE = PREFIX + "whole_slide"
"""There once a search for lesions has covered the tissue outside the outlines too."""
SCENES = PREFIX + "scenes"
"""The mm² of tissue in each of the file's other scenes, as JSON."""
SLIDE_CALL = "Slide class: "
"""Starts the name of a biopsy's measurement: the probability of that class for its slide."""

_SCENE_AREAS = TypeAdapter(dict[str, float])

Marks = NDArray[np.int32]
"""Rows of kind, x, y and the square root of the area: enough to know an object again."""
KINDS = (Role.GLAND, Role.FOLLICLE, Role.ARTEFACT, Role.SUSPECTED)
"""A mark's kind is an index into these. It is stored, so their order is fixed."""
NO_MARKS: Marks = np.empty((0, 4), np.int32)


def with_tissue(annotation: PathObject, tissue: BaseGeometry, refusal: str) -> PathObject:
    """With how much of it is tissue, and why that was refused if it was."""
    area = annotation.geometry.area
    share = round(annotation.geometry.intersection(tissue).area / area, 3)
    noted = annotation.noted({UNFIT: refusal, ANALYSED_AREA: f"{area:.0f}"})
    return noted.measured({TISSUE_SHARE: share, REFUSED: 1 if refusal else None})


def why_unfit(annotation: PathObject) -> str | None:
    """Why the analysis refused its tissue."""
    if UNFIT in annotation.metadata:
        return annotation.metadata[UNFIT]
    return "the analysis refused its tissue" if REFUSED in annotation.measurements else None


def recorded_mpp(objects: list[PathObject], name: str) -> float | None:
    """The pixel size at which the objects were found."""
    recorded = {item.metadata[PIXEL_SIZE] for item in objects if PIXEL_SIZE in item.metadata}
    try:
        (mpp,) = map(float, recorded) if recorded else (None,)
    except ValueError as error:
        sizes = " and ".join(sorted(recorded))
        raise GastropathError(f"{name} records pixel sizes of {sizes} µm. Give --mpp.") from error
    return mpp


def fingerprint_on(annotation: PathObject) -> Fingerprint | None:
    """None where it has none, or a damaged one."""
    try:
        return Fingerprint.from_text(annotation.metadata.get(FINGERPRINT, ""))
    except ValueError:
        return None


def notes_on(annotations: Iterable[PathObject], key: str) -> list[str]:
    """The different texts that they hold under `key`."""
    return sorted({item.metadata[key] for item in annotations if key in item.metadata})


def other_scenes(annotations: Iterable[PathObject]) -> dict[str, float]:
    """The area of each scene that the analysis of a slide did not read."""
    scenes: dict[str, float] = {}
    for annotation in annotations:
        with suppress(ValidationError):
            scenes |= _SCENE_AREAS.validate_json(annotation.metadata.get(SCENES, "{}"))
    return scenes


def marks_text(marks: Marks) -> str:
    ordered = np.unique(marks, axis=0).astype("<i4")
    return base64.b64encode(zlib.compress(ordered.tobytes("F"))).decode() if len(marks) else ""


def marks_on(biopsy: PathObject) -> Marks:
    if FOUND not in biopsy.metadata:
        return NO_MARKS
    try:
        data = zlib.decompress(base64.b64decode(biopsy.metadata[FOUND]))
        return np.frombuffer(data, "<i4").reshape(4, -1).T
    except (ValueError, zlib.error) as error:
        raise GastropathError(
            f"The record of findings on {biopsy.label} is damaged. "
            f"Remove its metadata “{FOUND}” and run again."
        ) from error


def of_glands(marks: Marks) -> NDArray[np.bool_]:
    return np.equal(marks[:, 0], KINDS.index(Role.GLAND))


def glands_cleared(biopsy: PathObject, gland_anchors: NDArray[np.float64]) -> bool:
    """Whether many glands were found in it, and none is left."""
    left = inside(biopsy.geometry, gland_anchors).any()
    return not left and bool(of_glands(marks_on(biopsy)).sum() >= LEAST_GLANDS)


def region_text(region: BaseGeometry) -> str:
    margin = region.area**0.5 / 200
    rough = region.simplify(margin / 2).buffer(margin, 1).simplify(margin / 2)
    return shapely.to_wkt(rough, rounding_precision=0)


def region_searched(biopsy: PathObject) -> BaseGeometry | None:
    region = shapely.from_wkt(biopsy.metadata.get(SEARCHED), on_invalid="ignore")
    return None if region is None else polygons_of(region)
