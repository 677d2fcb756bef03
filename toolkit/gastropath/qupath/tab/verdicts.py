"""Storing the pathologist's decisions on findings, and taking them back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gastropath.cases.decisions import decided
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.qupath.tab.gallery import FLIP
from gastropath.scoring.case import Case

Target = Mapping[str, Any]
"""The ids of an `image` and of an `object` on it. To undo, also what the object was before."""


def with_decision(
    case: Case, images: Sequence[str], targets: Sequence[Target], decision: str
) -> tuple[Case, list[Target]]:
    """The decided case, and what `restored` needs to undo it. `images` are its slides' ids."""
    undo: list[Target] = []

    def decide(item: PathObject, target: Target) -> PathObject:
        reviewed = item.measurements.get(names.REVIEWED)
        undo.append({**target, "classification": item.classification, "reviewed": reviewed})
        flipped = names.GLAND if names.is_metaplastic(item) else names.GLAND_IM
        return decided(item, flipped if decision == FLIP else decision)

    return _changed(case, images, targets, decide), undo


def restored(case: Case, images: Sequence[str], undo: Sequence[Target]) -> Case:
    def restore(item: PathObject, target: Target) -> PathObject:
        earlier = replace(item, classification=target["classification"])
        return earlier.measured({names.REVIEWED: target.get("reviewed")})

    return _changed(case, images, undo, restore)


def marked(case: Case, images: Sequence[str], targets: Sequence[Target], code: str) -> Case:
    """With the lesion `code` as the class of areas that the pathologist drew."""
    biopsies = {annotation.id for annotation in case.biopsy_annotations}

    def mark(item: PathObject, _: Target) -> PathObject:
        if item.kind != "annotation" or not item.is_area or item.id in biopsies:
            raise GastropathError(f"“{item.label}” is no drawn lesion. Draw round the lesion.")
        return replace(item, classification=code)

    if not targets:
        raise GastropathError("Draw round the lesion first, and leave the drawing selected.")
    return _changed(case, images, targets, mark)


def _changed(
    case: Case,
    images: Sequence[str],
    targets: Sequence[Target],
    change: Callable[[PathObject, Target], PathObject],
) -> Case:
    slides = []
    for image, slide in zip(images, case.slides, strict=True):
        own = {target["object"]: target for target in targets if target["image"] == image}
        objects = [change(item, own[item.id]) if item.id in own else item for item in slide.objects]
        slides.append(replace(slide, objects=objects) if own else slide)
    return replace(case, slides=slides)
