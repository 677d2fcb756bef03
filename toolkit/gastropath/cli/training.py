"""The commands for a laboratory's own models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options
from gastropath.cli.terminal import progress_bars
from gastropath.errors import GastropathError
from gastropath.training import TaskName

if TYPE_CHECKING:
    from gastropath.training.evaluation.report import Evaluation

Sources = Annotated[
    list[Path],
    Argument(help="QuPath projects, case sheets, annotated slides, or folders of class folders."),
]
HoldOut = Annotated[
    list[str] | None, Option(metavar="CASE", help="Test on this patient. Repeatable.")
]
Pattern = Annotated[
    str | None, Option(metavar="REGEX", help="Finds the patient in each file's name.")
]
Independent = Annotated[
    bool, Option("--independent", help="No two slides or tiles without a case share a patient.")
]
Complete = Annotated[
    bool, Option("--complete", help="Every slide was checked all over: nothing is missing.")
]


def train(
    sources: Sources,
    task: Annotated[TaskName, Option(help="The step to train, or a classifier of whole slides.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new model's folder.")],
    model: Annotated[
        Path | None, Option(metavar="DIR", help="The current model, if not the shipped one.")
    ] = None,
    backbone: Annotated[
        str | None, Option(metavar="NAME", help="Train a tile classifier on this timm network.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="NAME[=A,B]", help="A class, and its labels. Repeatable."),
    ] = None,
    field: Annotated[int | None, Option(metavar="PX", help="The side of a field.")] = None,
    scale: Annotated[
        float | None, Option(metavar="X", min=0.05, max=8, help="µm per pixel of a field.")
    ] = None,
    steps: Annotated[int | None, Option(metavar="N", min=1, help="Batches to train on.")] = None,
    hold_out: HoldOut = None,
    test: Annotated[
        list[Path] | None, Option(metavar="SOURCE", help="Test on these labels. Repeatable.")
    ] = None,
    mpp: options.Mpp = None,
    patient_pattern: Pattern = None,
    independent: Independent = False,
    complete: Complete = False,
    device: options.Device = "cpu",
) -> None:
    """Adapt a model to your corrections, or train a new one."""
    merged: dict[str, list[str]] = {}
    for text in classes or ():
        name, _, labels = text.partition("=")
        merged.setdefault(name, []).extend((labels or name).split(","))
    with progress_bars() as progress:
        result = gastropath.train(
            sources,
            out,
            task=task,
            model=model,
            method=gastropath.Method(backbone, merged, field, scale, steps),
            hold_out=hold_out or (),
            test=test or (),
            reading=gastropath.Reading(mpp, patient_pattern, independent, complete),
            device=device,
            progress=progress,
        )
    _summarise(result, out)
    echo(f"Nothing was replaced. {result.caution or f'To use the new model, add --model {out}'}")


def evaluate(
    sources: Sources,
    out: options.Out,
    task: Annotated[TaskName | None, Option(help="Test the shipped model of this step.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="The model to test.")] = None,
    against: Annotated[
        str | None, Option(metavar="DIR", help="A second model's folder, or the word shipped.")
    ] = None,
    reference: Annotated[
        bool, Option("--reference", help="The source is the public data of the model cards.")
    ] = False,
    hold_out: HoldOut = None,
    mpp: options.Mpp = None,
    patient_pattern: Pattern = None,
    independent: Independent = False,
    complete: Complete = False,
    device: options.Device = "cpu",
) -> None:
    """Test a model on unseen labels, or compare two."""
    if reference and (len(sources) > 1 or against or hold_out or device != "cpu"):
        raise GastropathError("--reference takes one data folder, and only --task or --model.")
    if reference:
        result = gastropath.evaluate_reference(sources[0], out, task=task, model=model)
        return _summarise(result, out)
    with progress_bars() as progress:
        result = gastropath.evaluate(
            sources,
            out,
            task=task,
            model=model,
            against=against,
            hold_out=hold_out or (),
            reading=gastropath.Reading(mpp, patient_pattern, independent, complete),
            device=device,
            progress=progress,
        )
    _summarise(result, out)


def _summarise(result: "Evaluation", folder: Path) -> None:
    for step, figures in result.reference.items():
        for name, value in figures.items():
            echo(f"{step}: {name}: {value:g}")
    for section in result.sections:
        echo(f"{section.title}. {section.verdict}")
        if section.not_judged:
            echo(f"  Left out, as not one of its classes: {', '.join(section.not_judged)}")
    if result.patients:
        echo(f"Patients tested: {len(result.patients)}. Without labels: {len(result.unlabelled)}.")
    echo(f"Device: {result.device}. Report: {folder / 'report.html'}")
