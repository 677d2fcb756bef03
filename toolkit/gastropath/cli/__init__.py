"""The command line. Commands import their work when they run, so that `--help` is quick."""

import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from gastropath.cli import cases, cohort, laboratory, qupath, training
from gastropath.errors import GastropathError
from gastropath.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [
    *(cases.demo, cases.analyze, cases.report),
    *(qupath.install, qupath.doctor, qupath.project, qupath.export),
    *(laboratory.batch, laboratory.audit, cohort.agreement, cohort.survival),
    *(training.train, training.evaluate),
]
for command in _COMMANDS:
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"Gastropath {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Glands, metaplasia, lymphocytes and lesions in gastric biopsies. For research use only."""


def main() -> None:
    gc.set_threshold(200_000)  # coordinates come as many small lists, none of them in a cycle
    run(app, "gastropath")


def run(commands: typer.Typer, name: str) -> None:
    try:
        commands(prog_name=name)
    except GastropathError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
