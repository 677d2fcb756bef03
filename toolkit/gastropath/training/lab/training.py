"""`train`: labels in; a new model folder out, with its comparison against the current model."""

import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from safetensors import SafetensorError

from gastropath.errors import GastropathError
from gastropath.models.gpu import find_device
from gastropath.models.manifest import Classifier, DataSource, Manifest, read_manifest
from gastropath.models.model import Device, Model
from gastropath.models.tile_plan import CELL
from gastropath.objects.geometry import polygons_of
from gastropath.progress import Progress, quiet
from gastropath.storage.tables import fold, listed
from gastropath.training.lab import splitting
from gastropath.training.lab.adapting import adapt
from gastropath.training.lab.classifying import classify
from gastropath.training.lab.evaluating import judge, model_for, write
from gastropath.training.lab.examples import (
    Example,
    Goal,
    Sources,
    Subject,
    check_fine_enough,
    read_examples,
    spelt,
    tally,
)
from gastropath.training.lab.labels import joined
from gastropath.training.lab.lesion_classes import group_of, why_no_map
from gastropath.training.lab.loading import built_in
from gastropath.training.lab.places import squares
from gastropath.training.lab.result import Evaluation
from gastropath.training.lab.slide_classifier import classify_slides
from gastropath.training.lab.sources import Reading
from gastropath.training.lab.splitting import Examples

_LEAST_LABELS = 10
_LEAST_SLIDES = 3
_FIELD, _SCALE = 256, 0.5
_SURE_SUBTYPE = 0.7
_MOST_TESTED_MM2 = {"glands": 20, "metaplasia": 10, "til": 4, "lesions": 300}
_TESTED_SQUARE_UM = 750
_OWN_DATA = DataSource(name="A laboratory's own labels", credit="That laboratory", terms="Its own")


@dataclass(frozen=True)
class Method:
    """Without a `backbone`, the current model is adapted."""

    backbone: str | None = None
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The labels that make up each class, where they are to be chosen, merged or renamed."""
    field_px: int | None = None
    scale: float | None = None
    """The µm/px at which a tile classifier looks."""
    steps: int | None = None


def train(
    sources: Sources,
    out: Path | str,
    *,
    task: Subject,
    model: Path | str | None = None,
    method: Method | None = None,
    hold_out: Sequence[str] = (),
    test: Sources = (),
    reading: Reading | None = None,
    device: Device = "cpu",
    progress: Progress = quiet,
) -> Evaluation:
    """Write a model for `task` to the new folder `out`. `model` is the current one, if not shipped.

    It is tested on the patients in `hold_out` and `test`, or else on a quarter of all.
    """
    method, reading = method or Method(), reading or Reading()
    _check(task, method, Path(out))
    current, card = model_for(task, model, device), find_device(device)
    goal = Goal(task, _merged(method.classes))
    examples, unlabelled = read_examples(sources, goal, reading, progress)
    if absent := sorted({goal.class_of(label) or "" for label in goal.merged} - {*tally(examples)}):
        raise GastropathError(f"No label is of the class {listed(absent)}. Check its --class.")
    least, every_class = (_LEAST_SLIDES, True) if task == "slides" else (_LEAST_LABELS, False)
    every_class |= bool(method.backbone)
    splitting.check_enough(examples, least, every_class)
    training, held = splitting.named(examples, hold_out)
    if test:
        more, without = read_examples(test, goal, reading, progress)
        held, unlabelled = [*held, *more], unlabelled + without
    if not held:
        training, held = splitting.split(examples, set(current.manifest.patients or ()))
    splitting.check_apart(training, held)
    splitting.check_unseen(current, held)
    splitting.check_enough(training, least, every_class)
    manifest = _manifest(current, goal, method, training, Path(out).resolve().name)
    check_fine_enough([*training, *held], manifest.coarsest_mpp)
    with _new_folder(Path(out)) as folder:
        if task == "slides":
            classify_slides(current, manifest, training, folder, progress)
        elif method.backbone:
            classify(manifest, training, method.steps, card, folder, progress)
        else:
            adapt(current, manifest, training, method.steps, card, folder, progress)
        result, pictures = _test(folder, current, task, held, unlabelled, progress)
        caution = why_no_map(manifest.classes) if task == "lesions" else None
        told = {"command": "train", "device": device, "trained_on": dict(tally(training))}
        result = result.model_copy(update=told | {"caution": caution})
        _record(folder, result)
        write(folder, result, pictures)
    return result


def _merged(classes: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The class of each label."""
    merged: dict[str, str] = {}
    for name, label in ((spelt(name), spelt(old)) for name, own in classes.items() for old in own):
        if merged.setdefault(fold(label), name) != name:
            raise GastropathError(f"--class puts {label} in {merged[fold(label)]} and in {name}.")
    return {spelt(old): merged[fold(spelt(old))] for own in classes.values() for old in own}


def _check(task: Subject, method: Method, out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise GastropathError(f"{out} exists, and training replaces nothing. Choose a new --out.")
    if method.backbone and task not in ("metaplasia", "lesions"):
        raise GastropathError(
            "A tile classifier serves --task metaplasia, or --task lesions for any other classes."
        )
    if not method.backbone and (method.field_px or method.scale):
        raise GastropathError("--field and --scale describe a tile classifier. Add --backbone.")
    if method.classes and task in ("glands", "til"):
        raise GastropathError(f"The classes of the {task} step are fixed. Leave --class out.")
    if method.field_px is not None and (method.field_px < CELL or method.field_px % CELL):
        raise GastropathError(f"--field must be a multiple of {CELL} pixels, such as {_FIELD}.")


def _manifest(
    current: Model, goal: Goal, method: Method, training: Examples, name: str
) -> Manifest:
    base, labels = current.manifest, sorted(tally(training))
    inherited = () if method.backbone else base.patients or ()
    changes: dict[str, object] = {
        "version": name,
        "figures": {},
        "patients": sorted(set(inherited).union(*map(splitting.marks, training))),
        "merged": dict(goal.merged) or None,
        "slide_classifier": None,
        "training_data": [*(d for d in base.training_data if d != _OWN_DATA), _OWN_DATA],
    }
    if method.backbone:
        changes |= _tile_classifier(method.backbone, method, training) | {"classes": labels}
        if sum(group_of(label) == "Carcinoma" for label in labels) > 1:
            changes["settings"] = base.settings | {"subtype": _SURE_SUBTYPE}
    elif goal.subject == "lesions" and (unknown := [k for k in labels if not group_of(k)]):
        raise GastropathError(
            f"The lesion model has no class for {listed(unknown)}. Map them to lesion codes with "
            "--class, or train a classifier of your own classes with --backbone."
        )
    elif goal.subject == "metaplasia" and any(example.material.tile for example in training):
        raise GastropathError("Tiles do not say where goblet cells lie. Add --backbone.")
    return base.model_copy(update=changes)


def _tile_classifier(backbone: str, method: Method, training: Examples) -> dict[str, object]:
    """Tiles are taken at their own size and scale, unless the user says otherwise."""
    side, mpp = _FIELD, max(_SCALE, *(example.mpp for example in training))
    if (first := training[0]).material.tile:
        width = min(first.labels.area.bounds[2:])
        mpp = method.scale or first.mpp
        side = max(int(width * first.mpp / mpp) // CELL, 1) * CELL
    side, mpp = method.field_px or side, method.scale or mpp
    weights = DataSource(name=f"Weights of {backbone}", credit="timm", terms="See its model card")
    return {
        "architecture": f"{backbone} on fields of {side} pixels",
        "classifier": Classifier(backbone=backbone, field=side),
        "mpp": mpp,
        "coarsest_mpp": 1.3 * mpp,
        "stride": CELL,
        "margin": 2 * CELL,
        "training_data": [weights, _OWN_DATA],
    }


def _test(
    folder: Path,
    current: Model,
    task: Subject,
    held: Examples,
    unlabelled: list[str],
    progress: Progress,
) -> tuple[Evaluation, dict[str, object]]:
    models = {"new": Model(folder, current.device if built_in(read_manifest(folder)) else "cpu")}
    answers = task != "slides" or current.manifest.slide_classifier
    if answers and all(example.mpp <= current.manifest.coarsest_mpp for example in held):
        models["current"] = current
    sample = _sample(held, _MOST_TESTED_MM2.get(task, math.inf))
    result, pictures = judge(models, task, sample, unlabelled, progress)
    percent = 100 * sum(map(_mm2, sample)) / sum(map(_mm2, held))
    return result.model_copy(update={"tested_percent": round(percent, 1)}), pictures


def _mm2(example: Example) -> float:
    return example.labels.area.area * example.mpp**2 / 1e6


def _sample(held: Examples, most_mm2: float) -> Examples:
    """About the same share of every slide, in random squares, so that large ones take no longer."""
    if (share := most_mm2 / sum(map(_mm2, held))) >= 1:
        return held

    def thinned(example: Example) -> Example:
        area, side = example.labels.area, _TESTED_SQUARE_UM / example.mpp
        places = list(squares(area, side, side))
        kept = polygons_of(area & joined(places[: math.ceil(share * len(places))]))
        return replace(example, labels=replace(example.labels, area=kept if kept.area else area))

    return [example if example.material.tile else thinned(example) for example in held]


def _record(folder: Path, result: Evaluation) -> None:
    own = result.sections[-1].models[0].figures
    figures = {k: round(found.value, 3) for k, found in own.items() if found.value is not None}
    read_manifest(folder).model_copy(update={"figures": figures}).save(folder)


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """It gets its name only once it is whole."""
    whole = out.resolve()
    try:
        whole.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=whole.parent, prefix=".training-") as scratch:
            (folder := Path(scratch, "model")).mkdir()
            yield folder
            if whole.exists():
                whole.rmdir()
            folder.rename(whole)
    except (OSError, SafetensorError) as error:
        raise GastropathError(
            f"The model cannot be written to {out}: {getattr(error, 'strerror', error)}. Make "
            "room, or choose another --out."
        ) from error
