"""A classifier of whole slides on the lesion map, from slide labels alone."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from gastropath.findings.slide_call import map_features, slide_call, slide_maps
from gastropath.models.manifest import WEIGHTS_FILE, Manifest, SlideClassifier
from gastropath.models.scan import Scan
from gastropath.slides.tissue import find_tissue
from gastropath.training.evaluation.observations import Observation, of_whole_picture, scans
from gastropath.training.lab.examples import Example, Lesson
from gastropath.training.subjects.lesions import LesionSubject
from gastropath.training.subjects.subject import Subject

_LEAST_SPREAD = 0.02
"""A feature that hardly varies among the training slides must not be magnified."""


class SlideSubject(Subject):
    name = "slides"
    recipe = LesionSubject.recipe
    least_labels = 3
    whole_slides = True

    def classes_of(self, manifest: Manifest) -> list[str]:
        return manifest.slide_classifier.classes if manifest.slide_classifier else []

    def observe(self, scan: Scan, example: Example) -> Observation:
        chances = slide_call(slide_maps(scan, find_tissue(scan.slide)))
        return of_whole_picture(example.label, list(chances), np.array(list(chances.values())))


def train_slide_classifier(lesson: Lesson) -> None:
    """The folder gets the map's network as it is, with a logistic regression in its manifest."""
    rows = []
    for scan, _ in scans(lesson.current, lesson.examples):
        rows.append(map_features(slide_maps(scan, find_tissue(scan.slide))))
        lesson.progress("Mapping slides", len(rows) / len(lesson.examples))
    mean = np.mean(rows, 0)
    spread = np.maximum(np.std(rows, 0), _LEAST_SPREAD)
    fitted = LogisticRegression(class_weight="balanced", max_iter=1000)
    fitted.fit((rows - mean) / spread, [example.label for example in lesson.examples])
    slopes = fitted.coef_ / spread
    weights = np.column_stack([slopes, fitted.intercept_ - slopes @ mean])
    if len(weights) == 1:
        weights = np.vstack([np.zeros_like(weights), weights])
    head = SlideClassifier(classes=fitted.classes_.tolist(), weights=weights.tolist())
    names = (lesson.manifest.onnx_file, WEIGHTS_FILE)
    files = {name: (lesson.current.folder / name).read_bytes() for name in names}
    lesson.manifest.model_copy(update={"slide_classifier": head}).save(lesson.folder, files)
