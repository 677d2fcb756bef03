"""The lesion map. A label names all the classes that it allows, such as any carcinoma."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gastropath.models.manifest import Manifest
from gastropath.slides import Pixels
from gastropath.slides.files import read_picture
from gastropath.training import artefacts, atlas, drawn, public_sets
from gastropath.training.fields import Field, Pool, everywhere, spots
from gastropath.training.loop import Recipe
from gastropath.training.networks import TileNet, resnet_stages, stage

MPP = 2.0
CLASSES = ["Artefact", "Negative", "GINL", "GINH", "Differentiated", "Undifferentiated", "Mucinous"]
TEST_SLIDES = (*atlas.TEST_SLIDES, "tubularadenoma-flat/HE", "tubularadenoma-flat/HE2", "BS9/HE1")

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
EBHI_LABELS = {
    "Normal": _NEGATIVE,
    "Polyp": _NEGATIVE,
    "Low-grade IN": ("GINL",),
    "Serrated adenoma": ("GINL",),
    "High-grade IN": ("GINH",),
    "Adenocarcinoma": _CARCINOMA,
}
_GLAS_LABELS = {
    "healthy": _NEGATIVE,
    "moderately differentiated": ("Differentiated",),
    "moderately-to-poorly differentated": _CARCINOMA,
    "poorly differentiated": ("Undifferentiated",),
}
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

_SQUARE_UM = 556

Region = tuple[NDArray[np.uint8], tuple[str, ...]]


def network(pretrained: bool = False) -> nn.Module:
    return TileNet([*resnet_stages(3, pretrained), stage(256, 96, 1)], len(CLASSES))


def lesion_field(pixels: Pixels, regions: Iterable[Region]) -> Field:
    """From masks, each with the classes that it allows. Later ones cover earlier ones."""
    targets = np.zeros((*pixels.shape[:2], len(CLASSES)), np.uint8)
    for mask, allowed in regions:
        targets[mask > 0] = np.isin(CLASSES, allowed) * 255
    return Field(pixels, targets, targets.max(2))


def _whole(pixels: Pixels, allowed: tuple[str, ...]) -> Field:
    return lesion_field(pixels, [(everywhere(pixels), allowed)])


def _ebhi_pool(data: Path, share: float, names: tuple[str, ...], split: str = "train") -> Pool:
    """Each field also at a smaller scale, since the set's pixel size is uncertain."""
    fields = []
    for path, name in public_sets.ebhi(data, split):
        if name in names:
            pixels = read_picture(path)
            views = (pixels, public_sets.at_scale(pixels, 1.5, MPP))
            fields += [_whole(view, EBHI_LABELS[name]) for view in views]
    return Pool(share, fields)


def _glas_fields(data: Path) -> Iterable[Field]:
    grades = public_sets.glas_grades(data)
    for path, labels in public_sets.glas(data, "train"):
        if allowed := _GLAS_LABELS.get(grades[path.stem]):
            pixels, glands = public_sets.glas_at_scale(path, labels, MPP)
            yield lesion_field(pixels, [((glands > 0).astype(np.uint8), allowed)])


def _breast_fields(data: Path) -> Iterable[Field]:
    """Solid nests of breast carcinoma stand in for the poorly differentiated ones of stomach."""
    for source in public_sets.nuclei(data, "brca_m2c", "train"):
        if source.epithelial.sum() >= 80:
            pixels = public_sets.at_scale(source.pixels, public_sets.NUCLEI_MPP, MPP)
            cells = source.points[source.epithelial] * public_sets.NUCLEI_MPP / MPP
            nests = (spots(pixels.shape, cells, 5) > 80).astype(np.uint8)
            yield lesion_field(pixels, [(nests, _CARCINOMA)])


def _atlas_pool(
    data: Path, fields: list[atlas.Labelled], share: float, names: tuple[str, ...]
) -> Pool:
    """Pieces of the labelled fields that show one of `names`."""
    pieces = []
    for labels in (labels for labels in fields if labels.shapes.keys() & names):
        pixels, window = labels.read(data, MPP, context=64)
        masks = {n: window.mask(labels.region(n)) for n in _ATLAS_LABELS if n in labels.shapes}
        field = lesion_field(pixels, [(mask, _ATLAS_LABELS[name]) for name, mask in masks.items()])
        wanted = np.max([mask for name, mask in masks.items() if name in names], axis=0)
        for y, x in np.argwhere(wanted[::48, ::48]) * 48:
            place = np.s_[max(y - 128, 0) : y + 128, max(x - 128, 0) : x + 128]
            pieces.append(Field(field.pixels[place], field.targets[place], field.weight[place]))
    return Pool(share, pieces)


def _spoilt_fields(tissue: list[Pixels]) -> Iterable[Field]:
    rng = np.random.default_rng(0)
    for first, second in rng.integers(len(tissue), size=(400, 2)):
        pixels, mask = artefacts.spoil(tissue[first], tissue[second], rng)
        clean = 1 - np.asarray(cv2.dilate(mask, np.ones((9, 9), np.uint8)), np.uint8)
        yield lesion_field(pixels, [(clean, _NEGATIVE), (mask, ("Artefact",))])


def _drawn_fields() -> Iterable[Field]:
    for biopsy, pixels, window in drawn.drawn_biopsies(MPP):
        carcinoma = window.mask(biopsy.carcinoma)
        yield lesion_field(pixels, [(everywhere(pixels), _NEGATIVE), (carcinoma, _CARCINOMA)])


def _squares(data: Path, counts: Mapping[str, int]) -> list[Pixels]:
    return [
        square.read(data, MPP)[0]
        for name, count in counts.items()
        for square in atlas.random_squares(
            data, name, count, int(_SQUARE_UM / atlas.open_atlas(data, name).mpp)
        )
    ]


def pools(data: Path) -> list[Pool]:
    benign = _squares(data, _BENIGN_SLIDES)
    fields = [f for f in atlas.labelled("lesions") if f.slide not in TEST_SLIDES]
    mimics = [square.read(data, MPP)[0] for square in atlas.labelled("carcinoma-mimics")]
    stomach = [labels for labels in fields if labels.slide in atlas.GOBLET_FREE_SLIDES]
    elsewhere = [labels for labels in fields if labels.slide not in atlas.GOBLET_FREE_SLIDES]
    gland_free = [
        labels.read(data, MPP)[0]
        for labels in atlas.labelled("glands")
        if labels.kind == "gland-free" and labels.slide in _BENIGN_SLIDES
    ]
    return [
        _ebhi_pool(data, 0.10, ("Normal", "Polyp")),
        _ebhi_pool(data, 0.09, ("Low-grade IN", "Serrated adenoma")),
        _ebhi_pool(data, 0.03, ("High-grade IN",)),
        _ebhi_pool(data, 0.09, ("Adenocarcinoma",)),
        Pool(0.07, list(_glas_fields(data))),
        Pool(0.05, list(_breast_fields(data))),
        Pool(0.22, [_whole(pixels, _NEGATIVE) for pixels in benign]),
        Pool(0.18, [_whole(pixels, _NEGATIVE) for pixels in mimics]),
        Pool(0.04, [_whole(pixels, _NEGATIVE) for pixels in gland_free]),
        Pool(0.04, list(_spoilt_fields(benign))),
        _atlas_pool(data, stomach, 0.05, ("negative",)),
        _atlas_pool(data, elsewhere, 0.06, ("negative",)),
        _atlas_pool(data, fields, 0.04, ("low-grade", "high-grade")),
        _atlas_pool(data, stomach, 0.06, ("signet", "poorly")),
        _atlas_pool(data, elsewhere, 0.09, ("signet", "poorly")),
        _atlas_pool(data, fields, 0.06, ("mucinous", "tubular")),
        _atlas_pool(data, fields, 0.01, ("fold", "bubble")),
        Pool(0.03, list(_drawn_fields())),
    ]


def validation_pools(data: Path) -> list[Pool]:
    """Six tenths are benign."""
    benign = _squares(data, dict.fromkeys(atlas.VALIDATION_SLIDES, 60))
    return [
        Pool(0.45, [_whole(pixels, _NEGATIVE) for pixels in benign]),
        _ebhi_pool(data, 0.15, ("Normal", "Polyp"), "val"),
        _ebhi_pool(data, 0.4, ("Low-grade IN", "High-grade IN", "Adenocarcinoma"), "val"),
    ]


def calibrate(network: nn.Module, data: Path) -> None:
    """Scale the logits so that they fit the validation fields best: temperature scaling."""
    sampler = RECIPE.sampler(validation_pools(data), seed=0)
    with torch.no_grad():
        batches = (sampler.batch(RECIPE.batch, RECIPE.manifest.stride) for _ in range(60))
        seen = [(network(pixels), *labels) for pixels, *labels in batches]
        logits, targets, weights = map(torch.cat, zip(*seen, strict=True))
        factor = min(np.geomspace(0.25, 2, 43), key=lambda f: loss(logits * f, targets, weights, 0))
        *_, head = network.modules()
        for parameter in head.parameters():
            parameter.mul_(factor)


def loss(logits: Tensor, targets: Tensor, weights: Tensor, slack: float = 0.01) -> Tensor:
    """Cross-entropy of the allowed classes together, on squares that one label mostly covers.

    With `slack`, squares whose label the network finds absurd stop counting.
    """
    allowed = targets > 0.6
    counted = weights[:, 0] * allowed.any(1)
    likelihood = (logits.softmax(1) * allowed).sum(1)
    return -(counted * (likelihood + slack + 1e-9).log()).sum() / (counted.sum() + 1)


RECIPE = Recipe(
    Manifest(
        task="lesions",
        version="2",
        architecture="The first three stages of ResNet-18, with a class for each 64 µm square",
        classes=CLASSES,
        mpp=MPP,
        coarsest_mpp=2.6,
        stride=32,
        margin=32,
        settings={
            "artefact": 0.8,
            "neoplastic": 0.6,
            "confident": 0.9,
            "subtype": 1,  # never: the subtypes did not hold on unseen fields
            "isolated_um2": 40_000,
        },
        training_data=[
            public_sets.EBHI,
            public_sets.GLAS,
            public_sets.BRCA_M2C,
            atlas.ATLAS,
            drawn.DRAWN,
            public_sets.IMAGENET,
        ],
    ),
    network,
    pools,
    loss,
    steps=5000,
    batch=20,
    side=160,
    zoom=1.25,
    learning_rate=7e-4,
    exclusive=True,
    calibrate=calibrate,
)
