"""How often fit tissue is refused a score, and how often unfit tissue is given one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from shapely.geometry.base import BaseGeometry

from gastropath.cases.outlines import outline_fragments
from gastropath.findings.fitness import fitness_check
from gastropath.models.model import Model
from gastropath.slides import Slide, open_slide
from gastropath.slides.tissue import find_tissue
from gastropath.training import atlas, public_sets
from gastropath.training.evaluation.stains import Figures, Stain, in_all_stains, restained

Tissue = list[tuple[Slide, BaseGeometry]]

_OTHER_STAINS = {
    "PAS": ("melanosiscoli/PAS",),
    "Giemsa, silver and immunostained": tuple(
        f"helicobacterpylori/{stain}" for stain in ("giemsa", "warthinstarry", "IHC")
    ),
}
_REFUSED = ("H&E fragments refused", "GlaS test A pictures refused")


def _fragments(data: Path, names: tuple[str, ...]) -> Iterator[tuple[Slide, BaseGeometry]]:
    for slide in (atlas.open_atlas(data, name) for name in names):
        for fragment in outline_fragments(slide, find_tissue(slide)):
            yield slide, fragment.geometry


def _refused(model: Model, tissue: Tissue) -> float:
    why_unfit = fitness_check(model)
    return float(np.mean([bool(why_unfit(slide, region)) for slide, region in tissue]))


def _in_stain(model: Model, sets: list[Tissue], stain: Stain) -> Figures:
    return {
        name: _refused(model, [(restained(slide, stain), region) for slide, region in tissue])
        for name, tissue in zip(_REFUSED, sets, strict=True)
    }


def figures(model: Model, data: Path) -> Figures:
    fragments = list(_fragments(data, (*atlas.TEST_SLIDES, "BS9/HE1")))
    paths = (path for path, _ in public_sets.glas(data, "testA"))
    pictures = [(s, s.outline) for s in (open_slide(p, public_sets.GLAS_MPP) for p in paths)]
    found = {"H&E fragments": float(len(fragments))}
    found |= in_all_stains(partial(_in_stain, model, [fragments, list(pictures)]), _REFUSED)
    for factor in (0.5, 2):
        wrong = [(replace(slide, mpp=slide.mpp * factor), region) for slide, region in fragments]
        found[f"Refused at {factor} times their pixel size"] = _refused(model, wrong)
    for title, names in _OTHER_STAINS.items():
        tissue = list(_fragments(data, names))
        found[f"{title} fragments"] = len(tissue)
        found[f"{title} fragments refused"] = _refused(model, tissue)
    return found
