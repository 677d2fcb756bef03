"""The lesion map on held-out EBHI cases and atlas slides."""

from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from gastropath.analysis.lesions import lesion_maps
from gastropath.analysis.pipeline import Plan, find_objects
from gastropath.models.runtime import Model
from gastropath.models.tiling import Scan
from gastropath.objects import vocabulary as names
from gastropath.objects.model import union
from gastropath.slides import open_slide
from gastropath.training import atlas, public_sets
from gastropath.training.recipes.lesions import EBHI_LABELS, TEST_SLIDES

_CARCINOMA_LABELS = ("tubular", "poorly", "signet", "mucinous")


def ebhi_figures(model: Model, data: Path, split: str) -> dict[str, float]:
    """A field's score is the mean over its squares."""
    rows, graded = [], []
    grades = [model.manifest.classes.index(name) for name in ("GINH", "GINL")]
    for path, name in public_sets.ebhi(data, split):
        slide = open_slide(path, public_sets.EBHI_MPP)
        (found,) = lesion_maps(Scan(slide, model), slide.outline)
        if name in ("High-grade IN", "Low-grade IN"):
            high, low = found.probabilities[grades].mean((1, 2))
            graded.append((name == "High-grade IN", high / max(high + low, 1e-6)))
        neoplastic = found.neoplastic.mean()
        invasive = found.of("carcinoma").mean() / max(neoplastic, 1e-6)
        rows.append(
            (EBHI_LABELS[name] != ("Negative",), name == "Adenocarcinoma", neoplastic, invasive)
        )
    is_neoplasm, is_carcinoma, neoplastic, invasive = np.array(rows).T
    neoplasms = is_neoplasm > 0
    return {
        "EBHI fields": len(rows),
        "EBHI high against low grade AUC": roc_auc_score(*zip(*graded, strict=True)),
        "EBHI neoplastic AUC": roc_auc_score(is_neoplasm, neoplastic),
        "EBHI carcinoma against dysplasia AUC": roc_auc_score(
            is_carcinoma[neoplasms], invasive[neoplasms]
        ),
    }


def _subtype_auc(model: Model, data: Path) -> float:
    """Poorly against moderately differentiated fields of GlaS test A."""
    grades = public_sets.glas_grades(data)
    kinds = [model.manifest.classes.index(name) for name in ("Undifferentiated", "Differentiated")]
    poor, scores = [], []
    for path, _ in public_sets.glas(data, "testA"):
        if grades[path.stem] in ("poorly differentiated", "moderately differentiated"):
            slide = open_slide(path, public_sets.GLAS_MPP)
            (found,) = lesion_maps(Scan(slide, model), slide.outline)
            undifferentiated, differentiated = found.probabilities[kinds].mean((1, 2))
            poor.append(grades[path.stem].startswith("poorly"))
            scores.append(undifferentiated / max(undifferentiated + differentiated, 1e-6))
    return float(roc_auc_score(poor, scores))


def slide_figures(model: Model, data: Path, name: str) -> dict[str, float]:
    """Percentages of the tissue, and of the model-labelled regions."""
    objects = find_objects(atlas.open_atlas(data, name), [], Plan({"lesions": model}))
    tissue = union(item for item in objects if item.kind == "annotation")
    counted = [item for item in objects if not item.measurements.get(names.ISOLATED)]
    found = {
        classification: union(item for item in counted if names.has_class(item, classification))
        for classification in (names.SUSPECTED_CARCINOMA, names.SUSPECTED_DYSPLASIA, names.ARTEFACT)
    }
    figures = {f"% {key}": 100 * region.area / tissue.area for key, region in found.items()}
    figures["isolated spots"] = len(objects) - len(counted)
    suspected = found[names.SUSPECTED_CARCINOMA] | found[names.SUSPECTED_DYSPLASIA]
    fields = [field for field in atlas.labelled("lesions") if field.slide == name]
    for title, labels in (
        ("carcinoma", _CARCINOMA_LABELS),
        ("dysplasia", ("low-grade", "high-grade")),
        ("benign", ("negative",)),
    ):
        regions = [field.region(label) for field in fields for label in labels]
        if area := sum(region.area for region in regions):
            flagged = sum(region.intersection(suspected).area for region in regions)
            figures[f"% of labelled {title} suspected"] = 100 * flagged / area
    return {f"{name}: {key}": value for key, value in figures.items()}


def figures(model: Model, data: Path) -> dict[str, float]:
    found = ebhi_figures(model, data, "test")
    found["GlaS test A undifferentiated AUC"] = _subtype_auc(model, data)
    for name in TEST_SLIDES:
        found |= slide_figures(model, data, name)
    return found
