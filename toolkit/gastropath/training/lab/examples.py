"""Labelled slides and tiles, each with its patient, who stays on one side of a split."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gastropath.errors import GastropathError
from gastropath.models.manifest import Manifest
from gastropath.models.model import Model
from gastropath.progress import Progress
from gastropath.slides import Slide
from gastropath.storage.tables import fold, listed
from gastropath.training.lab.labels import Labels
from gastropath.training.lab.sources import Material

_HELD_SHARE = 0.25
_TRIES = 200


@dataclass(frozen=True)
class Example:
    material: Material
    patient: str
    fingerprint: str
    """Equal for copies of one picture."""
    mpp: float
    labels: Labels

    def open(self) -> Slide:
        return self.material.source.open()

    @property
    def called(self) -> str:
        """The patient, or the picture of one who has no number."""
        return self.material.name if self.patient == self.fingerprint else self.patient

    @property
    def label(self) -> str:
        """The class of a tile or a whole slide."""
        return next(iter(self.labels.counts))

    @property
    def mark(self) -> str:
        """Stands for the patient."""
        return _checksum(self.patient)

    @property
    def marks(self) -> set[str]:
        """What a manifest keeps. The picture is known again under another case number."""
        return {self.mark, _checksum(self.fingerprint)}


Examples = Sequence[Example]


@dataclass(frozen=True)
class Lesson:
    """What each method of `train` is given. It trains on the current model's device."""

    current: Model
    manifest: Manifest
    """Of the new model."""
    examples: Examples
    steps: int | None
    folder: Path
    progress: Progress


def _checksum(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()[:12]


def tally(examples: Examples) -> Counter[str]:
    """The number of labels of each class that has any."""
    total: Counter[str] = Counter()
    for example in examples:
        total.update(example.labels.counts)
    return +total


def check_fine_enough(examples: Examples, coarsest_mpp: float) -> None:
    """Refuse pixels that are too coarse for a model."""
    for example in examples:
        if example.mpp > coarsest_mpp:
            raise GastropathError(
                f"{example.material.name} has pixels of {example.mpp:.2f} µm, too coarse for a "
                f"model that needs {coarsest_mpp:g}. Use a finer scan."
            )


def check_enough(examples: Examples, least: int, every_class: bool) -> None:
    """Refuse to train unless two classes, or every class, has at least so many labels."""
    counts = tally(examples)
    found = listed(f"{label} {count}" for label, count in counts.most_common())
    if len(counts) < 2:
        raise GastropathError(
            f"The labels to train on are of a single class ({found}). Label another class too."
        )
    short = [label for label, count in counts.items() if count < least]
    if len(counts) - len(short) < 2 or (short and every_class):
        merge = " Or merge or leave out rare classes with --class." if len(counts) > 2 else ""
        raise GastropathError(
            f"There are too few labels to train on ({found}). Label at least {least} of "
            f"{listed(short)}, besides those of the held-out patients.{merge}"
        )


def check_apart(training: Examples, held: Examples) -> None:
    """Refuse a patient or a picture that is on both sides of the split."""
    patients = {example.mark for example in training}
    if both := sorted({e.called for e in held if e.mark in patients}):
        raise GastropathError(
            f"Patient {listed(both)} is on both sides of the split. Keep each patient to one."
        )
    pictures = {example.fingerprint: example for example in training}
    for example in held:
        if twin := pictures.get(example.fingerprint):
            raise GastropathError(
                f"{example.material.name} and {twin.material.name} are the same picture, on both "
                "sides of the split. Remove one, or correct its case number."
            )


def check_unseen(model: Model, held: Examples) -> None:
    """Refuse to test a model on patients or pictures that it was trained on."""
    seen = set(model.manifest.patients or ())
    if both := sorted({e.called for e in held if e.marks & seen}):
        raise GastropathError(
            f"{model.folder} was trained on patient {listed(both)}, who would be on both sides "
            "of the split. Name other patients with --hold-out."
        )


def split_at(examples: Examples, patients: Collection[str]) -> tuple[Examples, Examples]:
    """The other patients' examples, and those of `patients`."""
    known = {fold(example.called) for example in examples}
    wanted = set(map(fold, patients))
    if unknown := [patient for patient in patients if fold(patient) not in known]:
        raise GastropathError(
            f"No labels are of patient {listed(unknown)}. Hold out some of {listed(sorted(known))}."
        )
    return _parted(examples, {e.mark for e in examples if fold(e.called) in wanted})


def split(examples: Examples, seen: Collection[str] = ()) -> tuple[Examples, Examples]:
    """Holds out a quarter of the patients, none of `seen`, with as many classes as can be.

    The same patients give the same split.
    """
    classes = len(tally(examples))
    everyone = {example.mark for example in examples}
    used = {example.mark for example in examples if example.marks.intersection(seen)}
    free = sorted(everyone - used)
    rng = np.random.default_rng(0)
    count = min(max(round(len(everyone) * _HELD_SHARE), 1), len(free))
    best: tuple[Examples, Examples] = examples, []
    for _ in range(_TRIES):
        training, held = _parted(examples, set(rng.permutation(free)[:count]))
        if len(tally(training)) == classes and len(tally(held)) > len(tally(best[1])):
            best = training, held
        if len(tally(best[1])) == classes:
            break
    if not best[1]:
        raise GastropathError(
            f"The labels are from too few patients ({len(everyone)} to split): no new patient "
            "can be held out while every class is left to train on. Label more cases."
        )
    return best


def _parted(examples: Examples, held: Collection[str]) -> tuple[Examples, Examples]:
    return [e for e in examples if e.mark not in held], [e for e in examples if e.mark in held]
