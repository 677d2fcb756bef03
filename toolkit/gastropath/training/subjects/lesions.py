"""The lesion map. A label names all the classes that it allows, such as any carcinoma."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from gastropath.errors import GastropathError
from gastropath.findings.field_calls import values_at
from gastropath.findings.lesion_map import LesionMap, find_lesions, lesion_maps
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import inside, union
from gastropath.objects.outlines import lesion_meant
from gastropath.slides import Pixels, Window
from gastropath.slides.files import read_picture
from gastropath.slides.tissue import find_tissue
from gastropath.storage.tables import fold, listed
from gastropath.training import artefacts, atlas, drawn, public_sets
from gastropath.training.evaluation.observations import (
    Observation,
    numbered,
    of_whole_picture,
    scans,
    with_context,
)
from gastropath.training.evaluation.stains import (
    LIGHTS,
    Figures,
    Stain,
    all_stains,
    restained,
    with_worst,
)
from gastropath.training.fields import Field, FieldPool, everywhere, spots
from gastropath.training.lab.examples import Example, Examples, tally
from gastropath.training.lab.labels import SQUARE_UM, Labels, Reviewed, is_theirs, joined
from gastropath.training.lab.lesion_classes import allowed, group_of
from gastropath.training.lab.places import grid, mask_in
from gastropath.training.loop import Recipe, shipped_manifest
from gastropath.training.subjects.subject import Subject

_MANIFEST = shipped_manifest("lesions")
_MPP = _MANIFEST.mpp
TEST_SLIDES = public_sets.in_split("atlas", "test")

_NEGATIVE = ("Negative",)
_CARCINOMA = ("Differentiated", "Undifferentiated")
_ATLAS_LABELS = {
    "negative": _NEGATIVE,
    "low-grade": ("GINL",),
    "high-grade": ("GINH",),
    "tubular": ("Differentiated",),
    "poorly": ("Undifferentiated",),
    "signet": ("Undifferentiated",),
    "mucinous": ("Mucinous",),
} | dict.fromkeys(("fold", "blur", "pen", "bubble"), ("Artefact",))
_NEOPLASMS = ("low-grade", "high-grade", "tubular", "poorly", "signet", "mucinous")
_PICTURE_LABELS = {
    "Normal": _NEGATIVE,
    "Polyp": _NEGATIVE,
    "Low-grade IN": ("GINL",),
    "Serrated adenoma": ("GINL",),
    "High-grade IN": ("GINH",),
    "Adenocarcinoma": _CARCINOMA,
    "healthy": _NEGATIVE,
    "moderately differentiated": ("Differentiated",),
    "moderately-to-poorly differentated": _CARCINOMA,
    "poorly differentiated": ("Undifferentiated",),
    "benign": _NEGATIVE,
    "carcinoma": ("Differentiated",),
    "signet": ("Undifferentiated",),
}
"""Of the classes of EBHI, the grades of GlaS, and the fields of DigestPath."""
_BENIGN_SLIDES = {
    "BS21/HE": 70,
    "BS24/HE": 70,
    "metaplasia/HE": 50,
    "gastritis-cystica-profunda/HE": 110,
    "sarcina-ventriculi/HE": 70,
    "celiac-disease/HE": 70,
    "BS31/HE1": 50,
    "melanosiscoli/HE": 25,
    "hyperplasticpolyp/case1": 30,
    "reactive-atypia/HE": 60,
    atlas.SECOND_METAPLASIA: 80,
    "cholesterolpolyp/HE": 25,
    "eosinophilic-esophagitis/HE": 20,
    "hamartomatouspolyp/HE": 20,
} | {f"crohn-colonoscopic-biopsy/HE{number}": 25 for number in range(1, 5)}
"""With the number of fields to take from each."""
_FIELD_UM = 556
_FLAGGED_SHARE = 0.1
"""A field is flagged where suspected areas that are not isolated cover this much of it."""
_CALIBRATION_EDGES = (0, 0.1, 0.6, 0.9, 1)

Region = tuple[NDArray[np.uint8], tuple[str, ...]]


def _loss(logits: Tensor, targets: Tensor, weights: Tensor, slack: float = 0.01) -> Tensor:
    """Cross-entropy of the allowed classes together, on squares that one label mostly covers.

    With `slack`, squares whose label the network finds absurd stop counting.
    """
    right = targets > 0.6
    counted = weights[:, 0] * right.any(1)
    likelihood = (logits.softmax(1) * right).sum(1)
    return -(counted * (likelihood + slack + 1e-9).log()).sum() / (counted.sum() + 1)


class LesionSubject(Subject):
    name = "lesions"
    recipe = Recipe(_MANIFEST, _loss, steps=5000, batch=20, side=160, zoom=1.25, learning_rate=7e-4)
    most_tested_mm2 = 300
    own_classes = True
    least_cover = 0.6

    def pools(self, data: Path) -> list[FieldPool]:
        benign = _squares(data, _BENIGN_SLIDES)
        fields = atlas.labelled(data, "lesions", without=TEST_SLIDES)
        stomach = [f for f in fields if f.slide in atlas.GOBLET_FREE_SLIDES]
        elsewhere = [f for f in fields if f.slide not in atlas.GOBLET_FREE_SLIDES]
        mimics = atlas.labelled(data, "carcinoma-mimics")
        gland_free = [f for f in atlas.labelled(data, "glands") if f.kind == "gland-free"]
        return [
            _ebhi_pool(data, 0.10, ("Normal", "Polyp")),
            _ebhi_pool(data, 0.09, ("Low-grade IN", "Serrated adenoma")),
            _ebhi_pool(data, 0.03, ("High-grade IN",)),
            _ebhi_pool(data, 0.09, ("Adenocarcinoma",)),
            FieldPool(0.07, list(_glas_fields(data))),
            FieldPool(0.05, list(_breast_fields(data))),
            _benign_pool(0.22, benign),
            _benign_pool(0.18, [f.read(_MPP)[0] for f in mimics]),
            _benign_pool(0.04, [f.read(_MPP)[0] for f in gland_free if f.slide in _BENIGN_SLIDES]),
            FieldPool(0.04, list(_spoilt_fields(benign))),
            _atlas_pool(stomach, 0.05, ("negative",)),
            _atlas_pool(elsewhere, 0.06, ("negative",)),
            _atlas_pool(fields, 0.04, ("low-grade", "high-grade")),
            _atlas_pool(stomach, 0.06, ("signet", "poorly")),
            _atlas_pool(elsewhere, 0.09, ("signet", "poorly")),
            _atlas_pool(fields, 0.06, ("mucinous", "tubular")),
            _atlas_pool(fields, 0.01, ("fold", "bubble")),
            FieldPool(0.03, list(_drawn_fields())),
        ]

    @torch.no_grad()
    def calibrate(self, network: nn.Module, data: Path) -> None:
        """Temperature scaling, on validation fields of which six tenths are benign."""
        pools = [
            _benign_pool(0.45, _squares(data, dict.fromkeys(atlas.VALIDATION_SLIDES, 60))),
            _ebhi_pool(data, 0.15, ("Normal", "Polyp"), "val"),
            _ebhi_pool(data, 0.4, ("Low-grade IN", "High-grade IN", "Adenocarcinoma"), "val"),
        ]
        sampler = self.recipe.sampler(pools, seed=0)
        batches = (sampler.batch(self.recipe.batch, _MANIFEST.stride) for _ in range(60))
        seen = [(network(pixels), *labels) for pixels, *labels in batches]
        logits, targets, weights = map(torch.cat, zip(*seen, strict=True))
        factors = np.geomspace(0.25, 2, 43)
        best = min(factors, key=lambda factor: _loss(logits * factor, targets, weights, slack=0))
        *_, head = network.modules()
        for parameter in head.parameters():
            parameter.mul_(best)

    def card_figures(self, model: Model, data: Path) -> Figures:
        by_stain = [_flagged_fields(model, data, stain) for stain in all_stains()]
        by_light = [_flagged_fields(model, data, light) for light in LIGHTS.values()]
        figures = with_worst(by_stain, [name for name in by_stain[0] if "benign" in name], by_light)
        figures |= _rankings(model, data) | _calibration(model, data)
        for name in TEST_SLIDES:
            figures |= _on_slide(model, data, name)
        return figures

    def labels(self, reviewed: Reviewed, wanted: Collection[str] = ()) -> Labels:
        """Lesions are often outlined in part, so a signed biopsy is negative only without one."""
        on = reviewed.on
        areas = [item for item in on.slide.objects if item.is_area and is_theirs(item)]
        regions = {code: part for code, part in on.lesions.items() if code != "Indefinite"}
        regions[names.ARTEFACT] = union(filter(is_theirs, on.groups[names.Role.ARTEFACT]))
        for label in set(wanted) - regions.keys() - {"Negative"}:
            regions[label] = union(o for o in areas if fold(o.classification) == fold(label))
        corrected = joined(regions.values())
        unread = (item for item in areas if names.role_of(item) is names.Role.OTHER)
        misspelt = union(item for item in unread if lesion_meant(item) is not None)
        unsettled = reviewed.neoplastic | (reviewed.suspected | misspelt)
        signed = joined(f.region for f in reviewed.signed if f.region.disjoint(unsettled))
        clear = reviewed.checked | signed
        if not clear.is_empty:
            clear = polygons_of(clear & find_tissue(reviewed.slide))
        rejected = reviewed.rejected(names.PROBABILITY)
        regions["Negative"] = (clear | rejected).difference(corrected | unsettled | on.artefact)
        regions = {k: part for k, whole in regions.items() if (part := reviewed.clip(whole)).area}
        counts = {label: reviewed.squares(region) for label, region in regions.items()}
        shapes = {label: [region] for label, region in regions.items()}
        return Labels(shapes, counts, joined(regions.values()), reviewed.clip(corrected | rejected))

    def check_adaptable(self, examples: Examples) -> None:
        if unknown := sorted(label for label in tally(examples) if not group_of(label)):
            raise GastropathError(
                f"The lesion model has no class for {listed(unknown)}. Map them to lesion codes "
                "with --class, or train a classifier of your own classes with --backbone."
            )

    def field(self, labels: Labels, pixels: Pixels, window: Window) -> Field:
        regions = []
        for label, region in labels.regions.items():
            regions.append((mask_in(window, region), allowed(label, _MANIFEST.classes)))
        return _field(pixels, regions)

    def observe(self, scan: Scan, example: Example) -> Observation:
        labels = example.labels
        classes = scan.model.manifest.classes
        if example.material.tile:
            ((_, levels),) = scan.maps([labels.area])
            return of_whole_picture(example.label, classes, levels.mean((1, 2)) / 255)
        xy = grid(labels.area, SQUARE_UM / scan.slide.mpp)
        numbers = numbered(list(labels.regions.values()), xy)
        xy = xy[numbers > 0]
        truth = np.array(list(labels.regions))[numbers[numbers > 0] - 1]
        scores = values_at(scan, with_context(scan, labels.area), xy)
        return Observation(xy, truth, classes, scores, scores)

    def class_for(self, classes: list[str], label: str) -> str | None:
        fitting = allowed(label, classes)
        return fitting[0] if len(fitting) == 1 else None

    def group_of(self, name: str) -> str | None:
        return group_of(name)

    def caution(self, classes: list[str]) -> str | None:
        if unknown := [name for name in classes if not group_of(name)]:
            return (
                f"`analyze` cannot use it, since it knows no lesion {listed(unknown)}. For that, "
                "train with lesion classes, as in --class Negative=A,B --class Tumor=C."
            )
        if "Not neoplastic" not in map(group_of, classes):
            return "It has no benign class, so `analyze` would suspect all tissue. Train with one."
        return None


def _field(pixels: Pixels, regions: Iterable[Region]) -> Field:
    """From masks, each with the classes that it allows. Later ones cover earlier ones."""
    targets = np.zeros((*pixels.shape[:2], len(_MANIFEST.classes)), np.uint8)
    for mask, classes in regions:
        targets[mask > 0] = np.isin(_MANIFEST.classes, classes) * 255
    return Field(pixels, targets, targets.max(2))


def _benign_pool(share: float, pictures: list[Pixels]) -> FieldPool:
    return FieldPool(share, [_field(own, [(everywhere(own), _NEGATIVE)]) for own in pictures])


def _ebhi_pool(data: Path, share: float, kinds: tuple[str, ...], split: str = "train") -> FieldPool:
    """Each field also at a smaller scale, since the set's pixel size is uncertain."""
    fields = []
    for picture in public_sets.ebhi(data, split):
        if picture.kind in kinds:
            pixels = read_picture(picture.path)
            for view in (pixels, public_sets.at_scale(pixels, 1.5, _MPP)):
                fields.append(_field(view, [(everywhere(view), _PICTURE_LABELS[picture.kind])]))
    return FieldPool(share, fields)


def _glas_fields(data: Path) -> Iterator[Field]:
    for picture in public_sets.glas(data, "train"):
        if classes := _PICTURE_LABELS.get(picture.kind):
            pixels, glands = public_sets.glas_at_scale(picture, _MPP)
            yield _field(pixels, [((glands > 0).astype(np.uint8), classes)])


def _breast_fields(data: Path) -> Iterator[Field]:
    """Solid nests of breast carcinoma stand in for the poorly differentiated ones of stomach."""
    for source in public_sets.nuclei(data, "brca_m2c", "train"):
        if source.epithelial.sum() >= 80:
            pixels = public_sets.at_scale(source.pixels, public_sets.NUCLEI_MPP, _MPP)
            cells = source.points[source.epithelial] * public_sets.NUCLEI_MPP / _MPP
            nests = (spots(pixels.shape, cells, 5) > 80).astype(np.uint8)
            yield _field(pixels, [(nests, _CARCINOMA)])


def _atlas_pool(fields: list[atlas.AtlasField], share: float, kinds: tuple[str, ...]) -> FieldPool:
    """Pieces of the labelled fields that show one of `kinds`."""
    pieces = []
    for labels in (labels for labels in fields if labels.shapes.keys() & kinds):
        pixels, window = labels.read(_MPP, context=64)
        masks = {k: window.mask(labels.region(k)) for k in _ATLAS_LABELS if k in labels.shapes}
        field = _field(pixels, [(mask, _ATLAS_LABELS[kind]) for kind, mask in masks.items()])
        wanted = np.max([mask for kind, mask in masks.items() if kind in kinds], axis=0)
        for y, x in np.argwhere(wanted[::48, ::48]) * 48:
            place = np.s_[max(y - 128, 0) : y + 128, max(x - 128, 0) : x + 128]
            pieces.append(Field(field.pixels[place], field.targets[place], field.weight[place]))
    return FieldPool(share, pieces)


def _spoilt_fields(tissue: list[Pixels]) -> Iterator[Field]:
    rng = np.random.default_rng(0)
    for first, second in rng.integers(len(tissue), size=(400, 2)):
        pixels, mask = artefacts.spoil(tissue[first], tissue[second], rng)
        clean = 1 - np.asarray(cv2.dilate(mask, np.ones((9, 9), np.uint8)), np.uint8)
        yield _field(pixels, [(clean, _NEGATIVE), (mask, ("Artefact",))])


def _drawn_fields() -> Iterator[Field]:
    for biopsy, pixels, window in drawn.drawn_biopsies(_MPP):
        carcinoma = window.mask(biopsy.carcinoma)
        yield _field(pixels, [(everywhere(pixels), _NEGATIVE), (carcinoma, _CARCINOMA)])


def _squares(data: Path, counts: Mapping[str, int]) -> list[Pixels]:
    pictures = []
    for name, count in counts.items():
        side = int(_FIELD_UM / atlas.open_atlas(data, name).mpp)
        pictures += [f.read(_MPP)[0] for f in atlas.random_squares(data, name, count, side)]
    return pictures


def _suspected(objects: list[PathObject]) -> BaseGeometry:
    areas = names.by_role(objects)[names.Role.SUSPECTED]
    return union(item for item in areas if not item.measurements.get(names.ISOLATED))


def _flagged(suspected: BaseGeometry, field: BaseGeometry) -> bool:
    return suspected.intersection(field).area >= _FLAGGED_SHARE * field.area


def _flagged_fields(model: Model, data: Path, stain: Stain) -> Figures:
    flags = defaultdict(list)
    slide = restained(atlas.open_atlas(data, atlas.TEST_SLIDES[0]), stain)
    suspected = _suspected(find_lesions(Scan(slide, model), find_tissue(slide)))
    for field in atlas.labelled(data, "carcinoma-fields"):
        flags["Gastric", field.kind].append(_flagged(suspected, field.area))
    sets = {
        "DigestPath": public_sets.digestpath(data, "test"),
        "EBHI": public_sets.ebhi(data, "test"),
        "GlaS test A": public_sets.glas(data, "testA"),
    }
    for title, pictures in sets.items():
        for scan, picture in scans(model, pictures, stain):
            classes = _PICTURE_LABELS.get(picture.kind)
            if classes and classes[0] in _NEGATIVE + _CARCINOMA:
                kind = "benign" if classes == _NEGATIVE else "carcinoma"
                suspected = _suspected(find_lesions(scan, scan.slide.outline))
                flags[title, kind].append(_flagged(suspected, scan.slide.outline))
    return {
        f"{title} {kind} fields flagged": float(np.mean(flags[title, kind]))
        for title in ("Gastric", *sets)
        for kind in ("carcinoma", "benign")
    }


def _share_of(found: LesionMap, first: str, second: str) -> float:
    kinds = [found.manifest.classes.index(name) for name in (first, second)]
    means = found.probabilities[kinds].mean((1, 2))
    return float(means[0] / max(means.sum(), 1e-6))


def _rankings(model: Model, data: Path) -> Figures:
    """A field's score is the mean over its squares."""
    neoplastic, invasive, high, poor = [], [], [], []
    for scan, picture in scans(model, public_sets.ebhi(data, "test")):
        found = next(lesion_maps(scan, scan.slide.outline))
        classes = _PICTURE_LABELS[picture.kind]
        neoplastic.append((classes != _NEGATIVE, found.neoplastic.mean()))
        if classes != _NEGATIVE:
            share = found.of("carcinoma").sum() / (found.neoplastic.sum() + 1e-6)
            invasive.append((classes == _CARCINOMA, share))
        if picture.kind.endswith("grade IN"):
            high.append((picture.kind == "High-grade IN", _share_of(found, "GINH", "GINL")))
    for scan, picture in scans(model, public_sets.glas(data, "testA")):
        if picture.kind in ("poorly differentiated", "moderately differentiated"):
            found = next(lesion_maps(scan, scan.slide.outline))
            share = _share_of(found, "Undifferentiated", "Differentiated")
            poor.append((picture.kind.startswith("poorly"), share))
    scored = {
        "EBHI neoplastic AUC": neoplastic,
        "EBHI carcinoma against dysplasia AUC": invasive,
        "EBHI high against low grade AUC": high,
        "GlaS test A undifferentiated AUC": poor,
    }
    return {name: roc_auc_score(*zip(*pairs, strict=True)) for name, pairs in scored.items()}


def _labelled(data: Path, name: str) -> tuple[BaseGeometry, BaseGeometry]:
    """The slide's neoplastic and benign regions."""
    fields = [field for field in atlas.labelled(data, "lesions") if field.slide == name]
    neoplastic = joined(field.region(label) for field in fields for label in _NEOPLASMS)
    return neoplastic, joined(field.region("negative") for field in fields)


def _on_slide(model: Model, data: Path, name: str) -> Figures:
    """Percentages of the tissue, and of the model-labelled regions."""
    slide = atlas.open_atlas(data, name)
    tissue = find_tissue(slide)
    objects = find_lesions(Scan(slide, model), tissue)
    suspected = _suspected(objects)
    figures = {}
    for kind in (names.SUSPECTED_CARCINOMA, names.SUSPECTED_DYSPLASIA):
        region = suspected & union(item for item in objects if names.has_class(item, kind))
        figures[f"% {kind}"] = 100 * region.area / tissue.area
    figures["isolated spots"] = sum(item.measurements.get(names.ISOLATED, 0) for item in objects)
    for title, region in zip(("neoplasm", "benign tissue"), _labelled(data, name), strict=True):
        if region.area:
            percent = 100 * (region & suspected).area / region.area
            figures[f"% of labelled {title} suspected"] = percent
    return {f"{name}: {key}": value for key, value in figures.items()}


def _calibration(model: Model, data: Path) -> Figures:
    """Of the labelled squares, on the slides that have a neoplasm."""
    squares: list[tuple[float, bool]] = []
    for name in TEST_SLIDES:
        neoplastic, benign = _labelled(data, name)
        if neoplastic.is_empty:
            continue
        slide = atlas.open_atlas(data, name)
        for found in lesion_maps(Scan(slide, model), find_tissue(slide)):
            xy = found.window.to_slide(np.argwhere(found.tissue)[:, ::-1])
            true = inside(neoplastic, xy)
            known = true | inside(benign, xy)
            squares += zip(found.neoplastic[found.tissue][known], true[known], strict=True)
    chance, truth = np.array(squares).T
    bands = np.digitize(chance, _CALIBRATION_EDGES[1:-1])
    figures = {}
    for band in np.unique(bands):
        low, high = _CALIBRATION_EDGES[band : band + 2]
        figures[f"Neoplastic among squares given {low} to {high}"] = truth[bands == band].mean()
    return figures
