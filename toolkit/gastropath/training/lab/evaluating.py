"""`evaluate`: a report on one model, or on two, from labels that neither was trained on."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from gastropath.errors import GastropathError
from gastropath.models.manifest import SHIPPED, Task
from gastropath.models.model import Device, Model
from gastropath.progress import Progress, quiet
from gastropath.storage.folder import check_out
from gastropath.storage.pages import publish_result, render_page
from gastropath.storage.tables import fold
from gastropath.training.evaluation import measure
from gastropath.training.lab.comparing import compare
from gastropath.training.lab.examples import (
    Goal,
    Sources,
    Subject,
    check_fine_enough,
    read_examples,
    tally,
)
from gastropath.training.lab.result import Evaluation
from gastropath.training.lab.sources import Reading
from gastropath.training.lab.splitting import Examples, check_unseen, named


def step_of(subject: Subject) -> Task:
    return "lesions" if subject == "slides" else subject


def model_for(subject: Subject, folder: Path | str | None, device: Device) -> Model:
    """The shipped one, where no folder is given."""
    model = Model(Path(folder or SHIPPED / step_of(subject)), device)
    if model.manifest.task != step_of(subject):
        raise GastropathError(
            f"{folder} is a model for {model.manifest.task}, not for {subject}. Choose another."
        )
    return model


def evaluate(
    sources: Sources,
    out: Path | str,
    *,
    task: Subject | None = None,
    model: Path | str | None = None,
    against: Path | str | None = None,
    hold_out: Sequence[str] = (),
    reading: Reading | None = None,
    device: Device = "cpu",
    progress: Progress = quiet,
) -> Evaluation:
    """Test `model`, or the shipped one for `task`, on all patients or on those in `hold_out`.

    `against` is a second model's folder, or the word "shipped".
    """
    check_out(Path(out), "evaluate")
    if model and not task:
        manifest = Model(Path(model)).manifest
        if manifest.task == "fitness":
            raise GastropathError(f"{model} is tested on public data only. Add --reference.")
        task = "slides" if manifest.slide_classifier else manifest.task
    if not task:
        raise GastropathError("Say what to test: a shipped model with --task, or --model.")
    first = model_for(task, model, device)
    models = {first.folder.resolve().name if model else "shipped": first}
    if against:
        second = model_for(task, None if against == "shipped" else against, device)
        name = "shipped" if against == "shipped" else second.folder.resolve().name
        models[f"{name} (second)" if name in models else name] = second
    if task == "slides" and not all(m.manifest.slide_classifier for m in models.values()):
        raise GastropathError("Only a model trained with --task slides classifies slides.")
    known = (first.manifest.slide_classifier if task == "slides" else None) or first.manifest
    goal = Goal(task, first.manifest.merged or {}, {fold(name): name for name in known.classes})
    examples, unlabelled = read_examples(sources, goal, reading or Reading(), progress)
    held = named(examples, hold_out)[1] if hold_out else examples
    result, pictures = judge(models, task, held, unlabelled, progress)
    write(Path(out), result, pictures)
    return result


def judge(
    models: Mapping[str, Model],
    task: Subject,
    examples: Examples,
    unlabelled: list[str],
    progress: Progress,
) -> tuple[Evaluation, dict[str, object]]:
    for model in models.values():
        check_unseen(model, examples)
        check_fine_enough(examples, model.manifest.coarsest_mpp)
    sections, pictures = compare(models, task, examples, progress)
    result = Evaluation(
        task=task,
        device=next(iter(models.values())).device,
        models={name: model.version for name, model in models.items()},
        patients=sorted({example.called for example in examples}),
        labels=tally(examples),
        unlabelled=unlabelled,
        sections=sections,
    )
    return result, pictures


def write(out: Path, result: Evaluation, pictures: Mapping[str, object]) -> None:
    page = render_page("evaluation.html", result, pictures=pictures)
    publish_result(out, result, {"report.html": page}, ())


def evaluate_reference(
    data: Path | str,
    out: Path | str,
    *,
    task: Subject | None = None,
    model: Path | str | None = None,
) -> Evaluation:
    """The model cards' figures, on the public test data: of `model`, or of the shipped ones."""
    steps = [step_of(task)] if task else get_args(Task)
    models = [Model(Path(model))] if model else [Model(SHIPPED / step) for step in steps]
    with tempfile.TemporaryDirectory() as scratch:  # `measure` writes into the manifest
        copies = (shutil.copytree(m.folder, Path(scratch, m.manifest.task)) for m in models)
        figures = {copy.name: measure(copy, Path(data)) for copy in copies}
    result = Evaluation(
        task=", ".join(figures),
        device="cpu",
        models={m.manifest.task: m.version for m in models},
        reference=figures,
    )
    write(Path(out), result, {"curves": [], "maps": []})
    return result
