"""Objects that 0.1.0 and 0.2.0 stored."""

from collections.abc import Sequence
from dataclasses import replace

from gastropath.migrations.signatures import with_signed_figures
from gastropath.objects import PathObject
from gastropath.objects.vocabulary import CELL_ROLES, MODEL_CALL, role_of
from gastropath.rules.olgim import LEAST_GLANDS
from gastropath.sections import record
from gastropath.sections.slide import CaseSlide


def upgraded(slides: Sequence[CaseSlide]) -> Sequence[CaseSlide]:
    """The slides of one case in today's form. A case that was signed stays signed."""
    current = [replace(slide, objects=list(map(_upgraded, slide.objects))) for slide in slides]
    return with_signed_figures(slides, current)


def _upgraded(item: PathObject) -> PathObject:
    if _is_unmarked_set_of_cells(item):
        return item.measured({MODEL_CALL: 1})
    if item.kind == "annotation" and _was_refused(item):
        return item.measured({record.REFUSED: 1})
    return item


def _is_unmarked_set_of_cells(item: PathObject) -> bool:
    """0.1.0 lost their measurement on the way into QuPath. A pathologist's are annotations."""
    bare = item.kind == "detection" and not item.measurements
    return bare and not item.is_area and role_of(item) in CELL_ROLES


def _was_refused(outline: PathObject) -> bool:
    """A refusal was only metadata. Where that was lost, assessed glands with no share betray it."""
    if record.PIXEL_SIZE in outline.metadata or record.UNFIT in outline.metadata:
        return record.UNFIT in outline.metadata
    copies = outline.measurements
    assessed = "IM glands" in copies and copies.get("Glands", 0) >= LEAST_GLANDS
    return assessed and "IM %" not in copies
