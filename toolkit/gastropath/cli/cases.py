"""The commands that work on one case."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options
from gastropath.cli.terminal import progress_bars, summarise
from gastropath.errors import GastropathError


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
    settings: options.SettingsFile = None,
    paper: options.Paper = None,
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
            settings=settings,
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
    site: Annotated[
        list[str] | None, Option(metavar="TEXT", help="The specimen; repeat it for each file.")
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename a biopsy. One name joins sections. Repeatable."),
    ] = None,
    decide: Annotated[
        list[str] | None,
        Option(metavar="NUMBER=CLASS", help="Such as S1=TACG2 or rest=Rejected. Repeatable."),
    ] = None,
    diagnosis: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]TEXT", help="A specimen's diagnosis. Repeat it for each."),
    ] = None,
    enter: Annotated[
        list[str] | None,
        Option(metavar="[LABEL.]FIELD=VALUE", help="Such as Antrum.atrophy=1. Repeatable."),
    ] = None,
    patient_name: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    patient_id: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    date_of_birth: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    sex: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    requested_by: Annotated[str | None, Option(metavar="TEXT", help="The clinician.")] = None,
    received: Annotated[str | None, Option(metavar="DATE", help="For the report.")] = None,
    clinical_details: Annotated[str | None, Option(metavar="TEXT", help="From the form.")] = None,
    comment: Annotated[str | None, Option(metavar="TEXT", help="On the whole case.")] = None,
    sign: Annotated[str | None, Option(metavar="NAME", help="Sign the case off.")] = None,
    reason: Annotated[str, Option(metavar="TEXT", help="Why a signed case is amended.")] = "",
    share_by: options.ShareBy = None,
    averaging: options.Averaging = None,
    fit: options.Fit = None,
    settings: options.SettingsFile = None,
    paper: options.Paper = None,
) -> None:
    """Enter your findings, sign, and print the report. No model runs."""
    result = gastropath.report(
        objects,
        out,
        slide=slide or (),
        mpp=mpp,
        site=site or (),
        names=_pairs("--name", name),
        decisions=_pairs("--decide", decide),
        diagnosis=diagnosis or (),
        entries=_pairs("--enter", enter),
        patient_name=patient_name,
        patient_id=patient_id,
        date_of_birth=date_of_birth,
        sex=sex,
        requested_by=requested_by,
        received=received,
        clinical_details=clinical_details,
        case_comment=comment,
        sign=sign,
        reason=reason,
        fit=fit,
        settings=settings,
        paper=paper,
        case=case,
        age=age,
        share_by=share_by,
        averaging=averaging,
    )
    summarise(result, out)


def settings() -> None:
    """Say where the settings file is: your letterhead, diagnoses and paper. Make it if need be."""
    echo(gastropath.settings())


def _pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise GastropathError(f"{option} {text} lacks an equals sign. See --help.")
        pairs[key] = value
    return pairs
