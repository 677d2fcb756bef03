"""What `--verbose` shows, and the file that keeps the tracebacks of unexpected errors."""

import logging
import traceback
from datetime import datetime
from pathlib import Path

from platformdirs import user_log_path

from gastropath.errors import GastropathError
from gastropath.version import __version__

logger = logging.getLogger("gastropath")
logger.addHandler(logging.NullHandler())


def show_log() -> None:
    """Print our log on standard error from now on."""
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", datefmt="%H:%M:%S")
    logger.setLevel(logging.DEBUG)


def is_shown() -> bool:
    """Whether `show_log` was called, or the calling program asked for as much."""
    return logger.isEnabledFor(logging.DEBUG)


def in_words(error: Exception) -> str:
    """A message for the user. An unexpected error also leaves its traceback in the log file."""
    if isinstance(error, GastropathError):
        return str(error)
    logger.debug("Unexpected error", exc_info=error)
    file = user_log_path("gastropath", appauthor=False) / "errors.log"
    try:
        _append(file, _traceback_without_data(error))
        evidence = f"{file}, which holds no patient's details"
    except OSError:
        evidence = "what --verbose prints"
    return (
        f"An unexpected error occurred ({type(error).__name__}: {error}). Run “gastropath "
        f"doctor”. If that finds nothing, report the error with {evidence}."
    )


def _append(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)


def _traceback_without_data(error: BaseException) -> str:
    """Code and types alone: a message or a whole path can name a patient."""
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S} Gastropath {__version__}", "Traceback:"]
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    for link in reversed(chain):
        for frame in traceback.extract_tb(link.__traceback__):
            module = "/".join(Path(frame.filename).parts[-2:])
            lines.append(f"  {module}, line {frame.lineno}, in {frame.name}: {frame.line}")
        lines.append(type(link).__name__)
    return "\n".join(lines) + "\n\n"
