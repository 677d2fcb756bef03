"""Refusing objects that belong to another slide."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import shapely

from gastropath.cases.findings_fit import findings_fit
from gastropath.cases.fingerprints import shows, take_fingerprint
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.model import geometries
from gastropath.objects.outlines import outlines_of
from gastropath.objects.vocabulary import Role, role_of
from gastropath.sections import record
from gastropath.slides import Slide

_LEAST_PART_ON_SLIDE = 0.2


class OtherSlideError(GastropathError):
    """The objects were found on another slide."""


def checked_on(slide: Slide, objects: list[PathObject]) -> list[PathObject]:
    """The objects, if they are this slide's. Findings that fit it give its outlines fingerprints.

    A slide that was renamed or converted is the same slide.
    """
    _check_within(slide, objects)
    outlines = [outline.annotation for outline in outlines_of(objects)]
    fingerprints = filter(None, map(record.fingerprint_on, outlines))
    with ThreadPoolExecutor(2) as workers:
        verdicts = list(workers.map(partial(shows, slide), fingerprints))
    fits = None if any(verdicts) else findings_fit(slide, objects)
    if False in verdicts or fits is False:
        raise OtherSlideError(
            f"The objects were found on another slide than {slide.name}: its tissue does not match "
            "them. Use their own slide, or analyse this one without them."
        )
    if not fits:
        return objects
    bare = {item.id for item in outlines if record.FINGERPRINT not in item.metadata}
    return [with_fingerprint(slide, item) if item.id in bare else item for item in objects]


def with_fingerprint(slide: Slide, outline: PathObject) -> PathObject:
    """The outline with the fingerprint of the tissue in it."""
    fingerprint = take_fingerprint(slide, outline.geometry)
    return outline.noted({record.FINGERPRINT: fingerprint.to_text()})


def _check_within(slide: Slide, objects: list[PathObject]) -> None:
    """An outline may overhang the edge. A stray point or line counts for nothing anyway."""
    bounds = shapely.bounds(geometries(objects)).reshape(-1, 2, 2)
    on_slide = (bounds >= 0) & (bounds <= (slide.width, slide.height))
    covered = np.asarray(on_slide.all((1, 2)))
    for item, within in zip(objects, covered, strict=True):
        if within or (not item.is_area and role_of(item) is Role.OTHER):
            continue
        part = item.geometry.intersection(slide.outline)
        if part.is_empty or part.area < _LEAST_PART_ON_SLIDE * item.geometry.area:
            raise GastropathError(
                f"“{item.label}” lies off {slide.name}, which is {slide.width} by {slide.height} "
                "pixels. Check that the annotations were drawn on this slide, at full resolution."
            )
