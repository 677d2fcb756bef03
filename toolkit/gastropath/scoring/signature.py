"""The record of a sign-off, and whether the case has changed since."""

import hashlib
from datetime import datetime
from typing import Literal

import numpy as np
import shapely
from pydantic import ValidationError

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.model import geometries
from gastropath.objects.outlines import PREFIX
from gastropath.objects.vocabulary import Role
from gastropath.part import Part
from gastropath.scoring.case import Case
from gastropath.scoring.result import Diagnosis, Prognosis, Result, Review, Staging
from gastropath.scoring.statement import Statement, changes, statement_of
from gastropath.sections import record
from gastropath.sections.facts import SIGN_OFF, SPECIMEN_KEY

_MEASUREMENTS_THAT_COUNT = (names.MODEL_CALL, names.REVIEWED, names.ISOLATED, record.TISSUE_SHARE)
_BOOKKEEPING = (SIGN_OFF, record.FOUND, record.SEARCHED, record.FINGERPRINT)


class SignedFigures(Part):
    """The parts of a result that rules work out. They stand as signed, whatever rules change."""

    olgim: Staging
    olga: Staging
    diagnosis: Diagnosis
    prognosis: Prognosis


class Signature(Part):
    """Stored on every biopsy outline of the case."""

    reviewer: str
    time: datetime
    version: int
    digest: str
    reason: str | None = None
    replaces: str | None = None
    changes: list[str] = []
    statement: Statement = {}
    figures: SignedFigures | None = None


def signature_on(case: Case) -> Signature | None:
    """The latest one."""
    texts = {item.metadata.get(SIGN_OFF, "") for item in case.biopsy_annotations} - {""}
    try:
        signatures = [Signature.model_validate_json(text) for text in texts]
    except ValidationError as error:
        raise GastropathError(
            f"The sign-off record is damaged. Remove the metadata “{SIGN_OFF}” and sign again."
        ) from error
    return max(signatures, key=lambda each: (each.version, each.time), default=None)


def is_signed(case: Case) -> bool:
    """Whether it is signed, and has not changed since."""
    signature = signature_on(case)
    return signature is not None and signature.digest == digest_of(case)


def reviewed(result: Result, case: Case) -> Result:
    """The result with its state of review. A signed case keeps the figures that were signed."""
    signature = signature_on(case)
    if signature is None:
        return result.model_copy(update={"review": Review(status=_draft_status(case))})
    differences = changes(signature.statement, statement_of(result))
    if signature.digest != digest_of(case):
        version = signature.version + 1
        review = Review(status="changed since sign-off", version=version, changes=differences)
        return result.model_copy(update={"review": review})
    review = Review(
        status="signed",
        version=signature.version,
        reviewer=signature.reviewer,
        time=signature.time,
        reason=signature.reason,
        replaces=signature.replaces,
        changes=signature.changes,
        differences=differences,
    )
    as_signed = dict(signature.figures) if differences and signature.figures else {}
    return result.model_copy(update={"review": review, "to_settle": [], **as_signed})


def digest_of(case: Case) -> str:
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


def _draft_status(case: Case) -> Literal["in review", "not reviewed"]:
    for slide in case.slides:
        for item in slide.objects:
            drawn = names.role_of(item) in (Role.GLAND, Role.LESION)
            corrected = names.is_pathologists(item) and (drawn or names.by_model(item))
            if corrected or SPECIMEN_KEY in item.metadata:
                return "in review"
    return "not reviewed"


def _content(item: PathObject) -> str:
    numbers = [f"{item.measurements.get(name, np.nan):.3f}" for name in _MEASUREMENTS_THAT_COUNT]
    keys = sorted(key for key in item.metadata if key.startswith(PREFIX))
    notes = [(key, item.metadata[key]) for key in keys if key not in _BOOKKEEPING]
    return ascii((item.classification, item.name, numbers, notes))
