"""The commands for a laboratory's day: many cases, and their second reading."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options
from gastropath.cli.day_messages import (
    show_audit,
    show_batch,
    show_listing,
    show_problem,
    show_round,
)
from gastropath.cli.terminal import progress_bars
from gastropath.errors import GastropathError

Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def batch(
    cases: Annotated[Path, Argument(help="A folder of slides, or a CSV or Excel case sheet.")],
    out: options.Out,
    cases_by_folder: Annotated[
        bool, Option("--cases-by-folder", help="Each subfolder is a case; file names give sites.")
    ] = False,
    name_pattern: Annotated[
        str | None,
        Option(metavar="TEXT", help="How files are named, such as {case}_{specimen}_{site}."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show the cases, and how each name is read.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Go on analysing slides as they arrive, until Ctrl-C.")
    ] = False,
    qupath_project: Annotated[
        bool, Option("--qupath-project", help="Also write a QuPath project, already analysed.")
    ] = False,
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
    """Analyse many cases, and list them by urgency. Run it again to resume."""
    from gastropath.batches.listing import Intake
    from gastropath.batches.watch import Watch
    from gastropath.qupath.application import find_qupath

    if dry_run:
        show_listing(Intake(cases, out, mpp, cases_by_folder, name_pattern).listing())
        return
    if qupath_project:
        find_qupath()
    if watch:
        echo(f"Watching {cases}. The day's list is {out / 'index.html'}. Ctrl-C stops.")
    with progress_bars() as progress:
        result = gastropath.batch(
            cases,
            out,
            cases_by_folder=cases_by_folder,
            name_pattern=name_pattern,
            watch=Watch(on_round=show_round, on_problem=show_problem) if watch else None,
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
    show_batch(result, out)
    if qupath_project:
        from gastropath.qupath.day_project import write_day_project

        project = write_day_project(result, out)
        echo(f"QuPath project: {project}" if project else "No new case needs a QuPath project.")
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
    serve: Annotated[
        bool, Option("--serve", help="Serve the list on this computer, storing each verdict.")
    ] = False,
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
    show_audit(result, out)
    if serve:
        _serve(out)
    _fail([(case.case, case.reason) for case in result.cases if case.failed], len(result.cases))


def _serve(out: Path) -> None:
    from gastropath.audits.review_server import serving

    with serving(out) as address, suppress(KeyboardInterrupt):
        echo(f"Give your verdicts at this address, which works on this computer alone:\n{address}")
        echo("Each is stored as you give it. Press Ctrl-C when you have finished.")
        while True:
            time.sleep(1)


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
