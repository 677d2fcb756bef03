"""`evaluate`: a report on one model, or on two, from labels that neither was trained on."""

from collections.abc import Sequence
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.models.manifest import SHIPPED, read_manifest
from gastropath.models.model import Device, Model
from gastropath.progress import Progress, quiet
from gastropath.storage.folder import check_out
from gastropath.storage.tables import fold
from gastropath.training import TASK_TITLES, TaskName
from gastropath.training.evaluation.comparison import compare
from gastropath.training.evaluation.report import Evaluation, publish_report
from gastropath.training.lab.examples import split_at
from gastropath.training.lab.reader import Goal, Sources, read_examples
from gastropath.training.lab.sources import Reading
from gastropath.training.subjects import SHIPPED_SUBJECTS, Subject, subject_named


def model_for(subject: Subject, folder: Path | str | None, device: Device = "cpu") -> Model:
    """The shipped one, where no folder is given."""
    model = Model(Path(folder or SHIPPED / subject.step), device)
    if model.manifest.task != subject.step:
        raise GastropathError(
            f"{folder} is a model for {model.manifest.task}, not for {subject.name}. "
            "Choose another."
        )
    return model


def evaluate(
    sources: Sources,
    out: Path | str,
    *,
    task: TaskName | None = None,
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
    subject = subject_named(task or _task_of(model), TASK_TITLES)
    first = model_for(subject, model, device)
    models = {first.folder.resolve().name if model else "shipped": first}
    if against:
        second = model_for(subject, None if against == "shipped" else against, device)
        name = "shipped" if against == "shipped" else second.folder.resolve().name
        models[f"{name} (second)" if name in models else name] = second
    if not all(subject.classes_of(own.manifest) for own in models.values()):
        raise GastropathError("Only a model trained with --task slides classifies slides.")
    spellings = {fold(name): name for name in subject.classes_of(first.manifest)}
    goal = Goal(subject, first.manifest.merged or {}, spellings)
    examples, unlabelled = read_examples(sources, goal, reading or Reading(), progress)
    if hold_out:
        _, examples = split_at(examples, hold_out)
    result, pictures = compare(models, subject, examples, progress)
    result = result.model_copy(update={"unlabelled": unlabelled})
    publish_report(Path(out), result, pictures)
    return result


def _task_of(model: Path | str | None) -> str:
    if not model:
        raise GastropathError("Say what to test: a shipped model with --task, or --model.")
    manifest = read_manifest(Path(model))
    if manifest.task not in TASK_TITLES:
        raise GastropathError(f"{model} is tested on public data only. Add --reference.")
    return "slides" if manifest.slide_classifier else manifest.task


def card_figures(model: Model, data: Path) -> dict[str, float]:
    """A model's figures on the public test data, as its manifest keeps them."""
    figures = subject_named(model.manifest.task).card_figures(model, data)
    return {name: round(float(value), 3) for name, value in figures.items()}


def evaluate_reference(
    data: Path | str,
    out: Path | str,
    *,
    task: TaskName | None = None,
    model: Path | str | None = None,
) -> Evaluation:
    """The model cards' figures, on the public test data: of `model`, or of the shipped ones."""
    subjects = [subject_named(task)] if task else SHIPPED_SUBJECTS
    models = [Model(Path(model))] if model else [model_for(own, None) for own in subjects]
    figures = {own.manifest.task: card_figures(own, Path(data)) for own in models}
    versions = {own.manifest.task: own.version for own in models}
    result = Evaluation(task=", ".join(figures), device="cpu", models=versions, reference=figures)
    publish_report(Path(out), result, {"curves": [], "maps": []})
    return result
