"""The commands that work with QuPath and other viewers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gastropath
from gastropath.cli import options
from gastropath.cli.terminal import progress_bars, summarise
from gastropath.errors import GastropathError

InProject = Annotated[
    Path | None, Option(metavar="PATH", help="A QuPath project, for its own scripts.")
]
InFolder = Annotated[Path | None, Option(metavar="DIR", help="A folder of QuPath scripts.")]


def install(project: InProject = None, folder: InFolder = None) -> None:
    """Add the Gastropath tab and the scripts to QuPath."""
    installed = gastropath.install(project=project, folder=folder)
    for path in installed:
        typer.echo(f"Installed {path}")
    if any(path.suffix == ".jar" for path in installed):
        typer.echo("Start QuPath, or restart it. The Gastropath tab is beside the Project tab.")
    elif project or folder:
        typer.echo("QuPath lists the scripts in its Automate menu, under Gastropath.")
    else:
        typer.echo("QuPath was not found, so it has no tab. Set PAQUO_QUPATH_DIR to its folder.")


def uninstall(project: InProject = None, folder: InFolder = None) -> None:
    """Remove the tab and the scripts from QuPath. Your cases stay."""
    removed = gastropath.uninstall(project=project, folder=folder)
    for path in removed:
        typer.echo(f"Removed {path}")
    if not removed:
        typer.echo("Nothing was installed.")


def doctor(
    project: InProject = None, folder: InFolder = None, models: options.Models = None
) -> None:
    """Check the set-up, and say how to mend it."""
    checks = gastropath.doctor(project=project, folder=folder, models=models or ())
    for check in checks:
        typer.echo(f"{'ok  ' if check.passed else 'FAIL'} {check.name}: {check.text}")
    if failed := [check.name for check in checks if not check.passed]:
        raise GastropathError(f"These checks failed: {', '.join(failed)}.")


def project(
    project: Annotated[Path, Argument(help="A QuPath project's folder, or its project.qpproj.")],
    out: options.Out,
    write: Annotated[
        bool, Option("--write", help="Also store the objects in the project. Close QuPath first.")
    ] = False,
    only: options.Only = None,
    models: options.Models = None,
    device: options.Device = "cpu",
    fit: options.Fit = None,
    settings: options.SettingsFile = None,
    paper: options.Paper = None,
    workers: options.Workers = None,
) -> None:
    """Analyse every case of a QuPath project, into a folder each. Run it again to resume."""
    with progress_bars() as progress:
        outcomes = gastropath.project(
            project,
            out,
            write=write,
            only=only,
            models=models or (),
            device=device,
            fit=fit,
            settings=settings,
            paper=paper,
            workers=workers,
            progress=progress,
        )
    typer.echo(f"Device: {device}")
    for outcome in outcomes:
        if outcome.result:
            typer.echo(f"{outcome.name}{' (unchanged)' * outcome.unchanged}: ", nl=False)
            summarise(outcome.result, outcome.out)
        if outcome.error:
            typer.echo(f"{outcome.name} failed: {outcome.error}", err=True)
    if failed := sum(outcome.error is not None for outcome in outcomes):
        raise GastropathError(f"{failed} of {len(outcomes)} cases failed.")


def export(
    objects: Annotated[Path, Argument(help="The objects of one slide.")],
    slide: Annotated[Path, Option(metavar="FILE", help="The slide that they lie on.")],
    out: options.Out,
    mpp: options.Mpp = None,
) -> None:
    """Write objects as ASAP XML, with a thumbnail."""
    for file in gastropath.export(objects, slide, out, mpp=mpp):
        typer.echo(file)
