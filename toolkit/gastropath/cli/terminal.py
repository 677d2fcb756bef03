"""What commands show in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from gastropath.progress import Progress

if TYPE_CHECKING:
    from gastropath.scoring.result import Result


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage, on standard error where that is a terminal."""
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    shown = screen.is_terminal
    with progress.Progress(*columns, console=screen, transient=True, disable=not shown) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def update(stage: str, done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
            bars.update(tasks[stage], completed=done)

        yield update


def summarise(result: "Result", folder: Path) -> None:
    from gastropath.printing import words

    typer.echo(" ".join(words.summary(result)))
    for note in words.notes(result):
        typer.echo(f"  - {note}")
    typer.echo(f"Report: {folder / 'report.pdf'}")
