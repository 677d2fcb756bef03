"""The command line. Commands import their work when they run, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated

import typer

from gastropath.cli import cases, cohort, laboratory, qupath, training
from gastropath.log import in_words, show_log
from gastropath.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Verbose = Annotated[bool, typer.Option("--verbose", help="Show each step as it runs.")]


def _with_verbose(command: Callable[..., None]) -> Callable[..., None]:
    """The command with one more option."""

    @wraps(command)
    def run_command(verbose: bool, **options: object) -> None:
        if verbose:
            show_log()
        command(**options)

    own = signature(command)
    verbose = Parameter("verbose", Parameter.KEYWORD_ONLY, default=False, annotation=Verbose)
    vars(run_command)["__signature__"] = own.replace(parameters=[*own.parameters.values(), verbose])
    return run_command


_COMMANDS: list[Callable[..., None]] = [
    *(cases.demo, cases.analyze, cases.report, cases.settings),
    *(qupath.install, qupath.uninstall, qupath.doctor, qupath.project, qupath.export),
    *(laboratory.batch, laboratory.audit, cohort.agreement, cohort.survival),
    *(training.train, training.evaluate),
]
for command in _COMMANDS:
    app.command()(_with_verbose(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"Gastropath {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Glands, metaplasia, lymphocytes and lesions in gastric biopsies. For research use only."""
    if verbose:
        show_log()


def main() -> None:
    gc.set_threshold(200_000)  # coordinates come as many small lists, none of them in a cycle
    atexit.register(gc.freeze)  # the last collection would take a tenth of a report's time
    run(app, "gastropath")


def run(commands: typer.Typer, name: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack “µ” or a patient's “Ł”
    try:
        commands(prog_name=name)
    except Exception as error:
        typer.echo(f"Error: {in_words(error)}", err=True)
        sys.exit(1)
