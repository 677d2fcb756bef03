"""The commands that work on one case."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options
from gastropath.cli.terminal import progress_bars, summarise


def demo(out: options.Out = Path("gastropath-demo")) -> None:
    """Analyse two drawn sample cases and print their reports."""
    with progress_bars() as progress:
        results = gastropath.demo(out, progress=progress)
    for folder, result in results.items():
        summarise(result, folder)
    if (project := out / "qupath-project" / "project.qpproj").exists():
        echo(f"QuPath project: {project}")


def analyze(
    slide: Annotated[Path, Argument(help="A scanned slide, or a PNG, JPEG or TIFF with --mpp.")],
    out: options.Out,
    annotations: Annotated[
        Path | None, Option(metavar="FILE", help="Biopsy outlines; else all tissue is outlined.")
    ] = None,
    site: options.Site = None,
    mpp: options.Mpp = None,
    case: options.CaseName = None,
    age: options.Age = None,
    only: options.Only = None,
    models: options.Models = None,
    device: options.Device = "cpu",
    share_by: options.ShareBy = None,
    averaging: options.Averaging = None,
    fit: options.Fit = None,
    paper: options.Paper = "A4",
) -> None:
    """Run the models on one slide and print its report."""
    with progress_bars() as progress:
        result = gastropath.analyze(
            slide,
            out,
            annotations=annotations,
            site=site,
            mpp=mpp,
            only=only,
            models=models or (),
            device=device,
            fit=fit,
            paper=paper,
            progress=progress,
            case=case,
            age=age,
            share_by=share_by,
            averaging=averaging,
        )
    echo(f"Device: {device}")
    summarise(result, out)


def report(
    objects: Annotated[list[Path], Argument(help="The objects of each slide of one case.")],
    out: options.Out,
    slide: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The slide, for pictures; repeat it for each file."),
    ] = None,
    mpp: options.Mpp = None,
    case: options.CaseName = None,
    age: options.Age = None,
    sign: Annotated[str | None, Option(metavar="NAME", help="Sign the case off.")] = None,
    share_by: options.ShareBy = None,
    averaging: options.Averaging = None,
    fit: options.Fit = None,
    paper: options.Paper = "A4",
) -> None:
    """Score objects as they stand and print the report. No model runs."""
    result = gastropath.report(
        objects,
        out,
        slide=slide or (),
        mpp=mpp,
        sign=sign,
        fit=fit,
        paper=paper,
        case=case,
        age=age,
        share_by=share_by,
        averaging=averaging,
    )
    summarise(result, out)
