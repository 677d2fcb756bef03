"""The commands for a laboratory's day: many cases, and their second reading."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options
from gastropath.cli.cohort import summarise
from gastropath.cli.terminal import progress_bars
from gastropath.errors import GastropathError

Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def batch(
    cases: Annotated[Path, Argument(help="A folder of slides, or a CSV or Excel case sheet.")],
    out: options.Out,
    mpp: options.Mpp = None,
    only: options.Only = None,
    models: options.Models = None,
    device: options.Device = "cpu",
    share_by: options.ShareBy = None,
    averaging: options.Averaging = None,
    fit: options.Fit = None,
    settings: options.SettingsFile = None,
    paper: options.Paper = None,
    redo_edited: Annotated[
        bool,
        Option("--redo-edited", help="Also redo outdated cases whose folder was edited."),
    ] = False,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse many cases, into a folder each and two tables. Run it again to resume."""
    with progress_bars() as progress:
        result = gastropath.batch(
            cases,
            out,
            mpp=mpp,
            only=only,
            models=models or (),
            device=device,
            share_by=share_by,
            averaging=averaging,
            fit=fit,
            settings=settings,
            paper=paper,
            redo_edited=redo_edited,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    echo(f"Cases: {', '.join(f'{count} {state}' for state, count in result.counts().items())}.")
    for case in result.cases:
        if case.note and case.state != "failed":
            echo(f"  - {case.case}: {case.note}")
    if result.unused_files:
        echo(f"  - Files not used: {len(result.unused_files)}")
    summarise(result, out, "index.html")
    _fail([(case.case, case.note) for case in result.in_state("failed")], len(result.cases))


def audit(
    cases: Annotated[Path, Argument(help="A CSV or Excel case sheet with signed diagnoses.")],
    out: options.Out,
    batch: Annotated[
        Path | None, Option(metavar="DIR", help="Take the model's classes from this batch.")
    ] = None,
    keywords: options.Keywords = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="ORGAN=DIR", help="Your own lesion model for an organ. Repeatable."),
    ] = None,
    device: options.Device = "cpu",
    verdicts: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Store the verdicts that the worklist saved. Repeatable."),
    ] = None,
    mpp: options.Mpp = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """List the signed diagnoses that the model disagrees with."""
    with progress_bars() as progress:
        result = gastropath.audit(
            cases,
            out,
            batch=batch,
            keywords=keywords,
            models=dict(map(_organ_and_folder, model or ())),
            device=device,
            verdicts=verdicts or (),
            mpp=mpp,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    for finding, count in result.counts.items():
        echo(f"{finding.capitalize()}: {count}")
    summarise(result, out)
    _fail([(case.case, case.reason) for case in result.cases if case.failed], len(result.cases))


def _organ_and_folder(text: str) -> tuple[str, str]:
    organ, _, folder = text.partition("=")
    if not organ.strip() or not folder:
        raise GastropathError(f"--model {text} lacks an organ or a folder. Write it as ORGAN=DIR.")
    return organ, folder


def _fail(failures: list[tuple[str, str | None]], cases: int) -> None:
    for case, error in failures:
        echo(f"{case} failed: {error}", err=True)
    if failures:
        raise GastropathError(f"{len(failures)} of {cases} cases failed.")
