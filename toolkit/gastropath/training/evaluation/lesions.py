"""The lesion map on held-out EBHI cases, GlaS test A and atlas slides."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from sklearn.metrics import roc_auc_score

from gastropath.findings.lesion_map import LesionMap, find_lesions, lesion_maps
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.model import inside, union
from gastropath.slides import Slide, open_slide
from gastropath.slides.tissue import find_tissue
from gastropath.training import atlas, public_sets
from gastropath.training.evaluation.stains import Figures, Stain, in_all_stains, restained
from gastropath.training.recipes.lesions import EBHI_LABELS, TEST_SLIDES

_FLAGGED_SHARE = 0.1
"""A field is flagged where suspected areas that are not isolated cover this much of it."""
_SETS = ("Gastric", "EBHI", "GlaS test A")
_CALIBRATION_EDGES = (0.1, 0.6, 0.9)
_NEOPLASMS = ("low-grade", "high-grade", "tubular", "poorly", "signet", "mucinous")

Flags = Iterator[tuple[str, bool]]
"""Of each field: its kind, and whether it is flagged."""


def _suspected(objects: list[PathObject]) -> BaseGeometry:
    areas = names.by_role(objects)[names.Role.SUSPECTED]
    return union(item for item in areas if not item.measurements.get(names.ISOLATED))


def _flagged(suspected: BaseGeometry, field: BaseGeometry) -> bool:
    return suspected.intersection(field).area >= _FLAGGED_SHARE * field.area


def _picture_flagged(model: Model, slide: Slide) -> bool:
    return _flagged(_suspected(find_lesions(Scan(slide, model), slide.outline)), slide.outline)


def _on_slide(model: Model, slide: Slide) -> list[PathObject]:
    return find_lesions(Scan(slide, model), find_tissue(slide))


def _gastric_flags(model: Model, data: Path, stain: Stain) -> Flags:
    slide = restained(atlas.open_atlas(data, atlas.TEST_SLIDES[0]), stain)
    suspected = _suspected(_on_slide(model, slide))
    return ((f.kind, _flagged(suspected, f.area)) for f in atlas.labelled("carcinoma-fields"))


def ebhi_flags(model: Model, data: Path, stain: Stain, split: str = "test") -> Flags:
    kinds = {"Adenocarcinoma": "carcinoma", "Normal": "benign", "Polyp": "benign"}
    for path, name in public_sets.ebhi(data, split):
        if name in kinds:
            slide = restained(open_slide(path, public_sets.EBHI_MPP), stain)
            yield kinds[name], _picture_flagged(model, slide)


def _glas_flags(model: Model, data: Path, stain: Stain) -> Flags:
    grades = public_sets.glas_grades(data)
    for path, _ in public_sets.glas(data, "testA"):
        if (grade := grades[path.stem]) != "adenomatous":
            slide = restained(open_slide(path, public_sets.GLAS_MPP), stain)
            yield "benign" if grade == "healthy" else "carcinoma", _picture_flagged(model, slide)


def _field_figures(model: Model, data: Path, stain: Stain) -> Figures:
    figures = {}
    for title, flags_of in zip(_SETS, (_gastric_flags, ebhi_flags, _glas_flags), strict=True):
        flags = list(flags_of(model, data, stain))
        for kind in ("carcinoma", "benign"):
            share = np.mean([flagged for own, flagged in flags if own == kind])
            figures[f"{title} {kind} fields flagged"] = float(share)
    return figures


def _map_of(model: Model, path: Path, mpp: float) -> LesionMap:
    slide = open_slide(path, mpp)
    return next(lesion_maps(Scan(slide, model), slide.outline))


def _share_of(found: LesionMap, first: str, second: str) -> float:
    kinds = [found.manifest.classes.index(name) for name in (first, second)]
    means = found.probabilities[kinds].mean((1, 2))
    return float(means[0] / max(means.sum(), 1e-6))


def _ranking_figures(model: Model, data: Path) -> Figures:
    """A field's score is the mean over its squares."""
    ebhi = [(_map_of(model, p, public_sets.EBHI_MPP), n) for p, n in public_sets.ebhi(data, "test")]
    grades = public_sets.glas_grades(data)
    glas = [
        (_map_of(model, path, public_sets.GLAS_MPP), grades[path.stem])
        for path, _ in public_sets.glas(data, "testA")
    ]
    neoplasms = [(found, name) for found, name in ebhi if EBHI_LABELS[name] != ("Negative",)]
    scored = {
        "EBHI neoplastic AUC": [
            (EBHI_LABELS[name] != ("Negative",), found.neoplastic.mean()) for found, name in ebhi
        ],
        "EBHI carcinoma against dysplasia AUC": [
            (
                name == "Adenocarcinoma",
                found.of("carcinoma").sum() / (found.neoplastic.sum() + 1e-6),
            )
            for found, name in neoplasms
        ],
        "EBHI high against low grade AUC": [
            (name == "High-grade IN", _share_of(found, "GINH", "GINL"))
            for found, name in neoplasms
            if name.endswith("grade IN")
        ],
        "GlaS test A undifferentiated AUC": [
            (grade.startswith("poorly"), _share_of(found, "Undifferentiated", "Differentiated"))
            for found, grade in glas
            if grade in ("poorly differentiated", "moderately differentiated")
        ],
    }
    return {name: roc_auc_score(*zip(*pairs, strict=True)) for name, pairs in scored.items()}


def _labelled(name: str) -> tuple[BaseGeometry, BaseGeometry]:
    """The slide's neoplastic and benign regions."""
    fields = [field for field in atlas.labelled("lesions") if field.slide == name]
    neoplastic = shapely.union_all([f.region(label) for f in fields for label in _NEOPLASMS])
    return neoplastic, shapely.union_all([field.region("negative") for field in fields])


def slide_figures(model: Model, data: Path, name: str) -> Figures:
    """Percentages of the tissue, and of the model-labelled regions."""
    slide = atlas.open_atlas(data, name)
    objects, tissue = _on_slide(model, slide), find_tissue(slide)
    suspected = _suspected(objects)
    figures = {
        f"% {kind}": 100 * region.area / tissue.area
        for kind in (names.SUSPECTED_CARCINOMA, names.SUSPECTED_DYSPLASIA)
        for region in [suspected & union(item for item in objects if names.has_class(item, kind))]
    }
    figures["isolated spots"] = sum(item.measurements.get(names.ISOLATED, 0) for item in objects)
    for title, region in zip(("neoplasm", "benign tissue"), _labelled(name), strict=True):
        if region.area:
            figures[f"% of labelled {title} suspected"] = (
                100 * (region & suspected).area / region.area
            )
    return {f"{name}: {key}": value for key, value in figures.items()}


def _labelled_squares(model: Model, data: Path, name: str) -> Iterator[tuple[float, bool]]:
    """The chance of a neoplasm that the model gives to each, and the truth."""
    slide, (neoplastic, benign) = atlas.open_atlas(data, name), _labelled(name)
    for found in lesion_maps(Scan(slide, model), find_tissue(slide)):
        xy = found.window.to_slide(np.argwhere(found.tissue)[:, ::-1])
        true = inside(neoplastic, xy)
        known = true | inside(benign, xy)
        yield from zip(found.neoplastic[found.tissue][known], true[known], strict=True)


def _calibration(model: Model, data: Path) -> Figures:
    names_ = (name for name in TEST_SLIDES if not _labelled(name)[0].is_empty)
    chance, true = np.array([s for n in names_ for s in _labelled_squares(model, data, n)]).T
    bands, edges = np.digitize(chance, _CALIBRATION_EDGES), (0, *_CALIBRATION_EDGES, 1)
    return {
        f"Neoplastic among squares given {edges[n]} to {edges[n + 1]}": true[bands == n].mean()
        for n in np.unique(bands)
    }


def figures(model: Model, data: Path) -> Figures:
    false_alarms = [f"{title} benign fields flagged" for title in _SETS]
    found = in_all_stains(partial(_field_figures, model, data), false_alarms)
    found |= _ranking_figures(model, data) | _calibration(model, data)
    for name in TEST_SLIDES:
        found |= slide_figures(model, data, name)
    return found
