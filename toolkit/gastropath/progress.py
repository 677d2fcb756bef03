"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the stage's name, and the part of it that is done, from 0 to 1."""


def quiet(stage: str, done: float) -> None:
    """Show no progress."""
