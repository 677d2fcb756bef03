"""Keeping each patient on one side of a split, and refusing labels that cannot teach."""

import hashlib
from collections.abc import Collection, Sequence, Set

import numpy as np

from gastropath.errors import GastropathError
from gastropath.models.model import Model
from gastropath.storage.tables import fold, listed
from gastropath.training.lab.examples import Example, tally

Examples = Sequence[Example]

_HELD_SHARE = 0.25
_TRIES = 200


def _checksum(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()[:12]


def mark(example: Example) -> str:
    """Stands for the patient."""
    return _checksum(example.patient)


def marks(example: Example) -> set[str]:
    """What a manifest keeps. The picture is known again under another case number."""
    return {mark(example), _checksum(example.fingerprint)}


def check_enough(examples: Examples, least: int, every_class: bool) -> None:
    counts = tally(examples)
    found = listed(f"{label} {count}" for label, count in counts.most_common())
    if len(counts) < 2:
        raise GastropathError(
            f"The labels to train on are of a single class ({found}). Label another class too."
        )
    short = [label for label, count in counts.items() if count < least]
    if len(counts) - len(short) < 2 or (short and every_class):
        raise GastropathError(
            f"There are too few labels to train on ({found}). Label at least {least} of "
            f"{listed(short)}, besides those of the held-out patients."
            + " Or merge or leave out rare classes with --class."
            * (len(counts) > 2)
        )


def check_apart(training: Examples, held: Examples) -> None:
    patients, pictures = {mark(e) for e in training}, {e.fingerprint: e for e in training}
    if both := sorted({e.called for e in held if mark(e) in patients}):
        raise GastropathError(
            f"Patient {listed(both)} is on both sides of the split. Keep each patient to one."
        )
    for example in (e for e in held if e.fingerprint in pictures):
        raise GastropathError(
            f"{example.material.name} and {pictures[example.fingerprint].material.name} are the "
            "same picture, on both sides of the split. Remove one, or correct its case number."
        )


def check_unseen(model: Model, held: Examples) -> None:
    seen = set(model.manifest.patients or ())
    if both := sorted({e.called for e in held if marks(e) & seen}):
        raise GastropathError(
            f"{model.folder} was trained on patient {listed(both)}, who would be on both sides "
            "of the split. Name other patients with --hold-out."
        )


def named(examples: Examples, patients: Collection[str]) -> tuple[Examples, Examples]:
    """The other patients' examples, and those of `patients`."""
    known, wanted = {fold(e.called) for e in examples}, set(map(fold, patients))
    if unknown := [patient for patient in patients if fold(patient) not in known]:
        raise GastropathError(
            f"No labels are of patient {listed(unknown)}. Hold out some of {listed(sorted(known))}."
        )
    return _parted(examples, {mark(e) for e in examples if fold(e.called) in wanted})


def split(examples: Examples, seen: Set[str] = frozenset()) -> tuple[Examples, Examples]:
    """Holds out a quarter of the patients, none of `seen`, with as many classes as can be.

    The same patients give the same split.
    """
    everyone, classes = {mark(e) for e in examples}, len(tally(examples))
    used = {mark(e) for e in examples if marks(e) & seen}
    free, rng = sorted(everyone - used), np.random.default_rng(0)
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
    return [e for e in examples if mark(e) not in held], [e for e in examples if mark(e) in held]
