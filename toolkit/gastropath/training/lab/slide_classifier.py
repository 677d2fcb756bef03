"""A classifier of whole slides on the lesion map, from slide labels alone."""

import shutil
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from gastropath.findings.slide_call import map_features, slide_maps
from gastropath.models.manifest import WEIGHTS_FILE, Manifest, SlideClassifier
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.progress import Progress
from gastropath.slides.tissue import find_tissue
from gastropath.training.lab.splitting import Examples

_LEAST_SPREAD = 0.02
"""A feature that hardly varies among the training slides must not be magnified."""


def classify_slides(
    start: Model, manifest: Manifest, examples: Examples, folder: Path, progress: Progress
) -> None:
    """The folder gets the map's network as it is, with a logistic regression in its manifest."""
    rows = []
    for done, example in enumerate(examples, 1):
        with example.material.source.open() as slide:
            rows.append(map_features(slide_maps(Scan(slide, start), find_tissue(slide))))
        progress("Mapping slides", done / len(examples))
    mean, spread = np.mean(rows, 0), np.maximum(np.std(rows, 0), _LEAST_SPREAD)
    labels = [next(iter(example.labels.counts)) for example in examples]
    fitted = LogisticRegression(class_weight="balanced", max_iter=1000)
    fitted.fit((rows - mean) / spread, labels)
    slopes = fitted.coef_ / spread
    weights = np.column_stack([slopes, fitted.intercept_ - slopes @ mean])
    weights = np.vstack([np.zeros_like(weights), weights]) if len(weights) == 1 else weights
    head = SlideClassifier(classes=fitted.classes_.tolist(), weights=weights.tolist())
    for name in (manifest.onnx_file, WEIGHTS_FILE):
        shutil.copyfile(start.folder / name, folder / name)
    manifest.model_copy(update={"slide_classifier": head}).save(folder)
