"""Sign-off: who reviewed the case, and whether it has changed since."""

import hashlib
from datetime import datetime

import numpy as np
import shapely
from pydantic import BaseModel, ValidationError

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.model import geometries
from gastropath.objects.outlines import PREFIX
from gastropath.objects.vocabulary import (
    ISOLATED,
    MODEL_CALL,
    REVIEWED,
    Role,
    by_model,
    is_pathologists,
    role_of,
)
from gastropath.scoring.case import Case
from gastropath.scoring.result import Review
from gastropath.sections.record import FOUND, SEARCHED, TISSUE_SHARE

SIGN_OFF = PREFIX + "sign_off"
_MEASUREMENTS_THAT_COUNT = (MODEL_CALL, REVIEWED, ISOLATED, TISSUE_SHARE)


class _Record(BaseModel):
    reviewer: str
    time: datetime
    version: int
    digest: str


def sign_off(case: Case, reviewer: str, time: datetime | None = None) -> Case:
    """Signing a case that has changed since its last sign-off makes an amended version."""
    if not reviewer.strip():
        raise GastropathError("A sign-off needs the reviewer's name.")
    if not case.biopsy_annotations:
        raise GastropathError("A case with no biopsy outline cannot be signed off.")
    review = review_of(case)
    if review.status == "signed" and review.reviewer == reviewer.strip():
        return case
    record = _Record(
        reviewer=reviewer.strip(),
        time=time or datetime.now().astimezone().replace(microsecond=0),
        version=review.version + (review.status == "signed"),
        digest=_digest(case),
    )
    return case.noted({SIGN_OFF: record.model_dump_json()})


def review_of(case: Case) -> Review:
    record = _latest(case)
    if record is None:
        objects = (item for slide in case.slides for item in slide.objects)
        touched = any(
            is_pathologists(item) and (by_model(item) or role_of(item) in (Role.GLAND, Role.LESION))
            for item in objects
        )
        return Review(status="in review" if touched else "not reviewed")
    if record.digest != _digest(case):
        return Review(status="changed since sign-off", version=record.version + 1)
    return Review(
        status="signed", version=record.version, reviewer=record.reviewer, time=record.time
    )


def _latest(case: Case) -> _Record | None:
    texts = {
        item.metadata[SIGN_OFF] for item in case.biopsy_annotations if SIGN_OFF in item.metadata
    }
    try:
        records = [_Record.model_validate_json(text) for text in texts]
    except ValidationError as error:
        raise GastropathError(
            f"The sign-off record is damaged. Remove the metadata “{SIGN_OFF}” and sign again."
        ) from error
    return max(records, key=lambda record: (record.version, record.time), default=None)


def _digest(case: Case) -> str:
    """Of all that the report rests on, in a form that a trip through QuPath leaves as it is."""
    lines = [case.facts.model_dump_json(exclude_defaults=True)]
    for slide in case.slides:
        shapes = shapely.normalize(geometries(slide.objects))
        for item, shape in zip(slide.objects, shapes, strict=True):
            if item.roi_extras.get("isEllipse"):  # QuPath's import redraws it from its box
                shape = shape.envelope
            xy = shapely.get_coordinates(shape).round(2).astype(np.float32)
            outline = hashlib.sha256(xy.tobytes()).hexdigest()
            lines.append(f"{slide.mpp:.4f} {outline} {_content(item)}")
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def _content(item: PathObject) -> str:
    numbers = [f"{item.measurements.get(name, np.nan):.3f}" for name in _MEASUREMENTS_THAT_COUNT]
    notes = sorted(
        (key, text)
        for key, text in item.metadata.items()
        if key.startswith(PREFIX) and key not in (SIGN_OFF, FOUND, SEARCHED)
    )
    return ascii((item.classification, item.name, numbers, notes))
