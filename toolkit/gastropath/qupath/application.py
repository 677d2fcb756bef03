"""Finding QuPath, and running it in a process of its own, where a hang can be ended."""

import os
import re
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gastropath.errors import GastropathError
from gastropath.qupath.channel import Channel

_OLDEST = (0, 5)
_PATIENCE_S = 300
_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+DisableExplicitGC -XX:+SuppressFatalErrorMessage"
"""The optimising compiler costs short jobs more than it gains, and a crash leaves no log about."""
_GET_IT = (
    "Install QuPath 0.5 to 0.7 from https://qupath.github.io. If it is in an unusual place, "
    "set PAQUO_QUPATH_DIR to its folder."
)


@dataclass(frozen=True)
class Installation:
    folder: Path
    version: str
    """Major and minor."""


def find_qupath() -> Installation:
    """The QuPath that paquo's settings name, or else the newest in the usual places."""
    from paquo import jpype_backend, settings

    try:
        app = jpype_backend.find_qupath(
            qupath_dir=settings.qupath_dir,
            qupath_search_dirs=[Path(place).expanduser() for place in settings.qupath_search_dirs],
            qupath_search_dir_regex=settings.qupath_search_dir_regex,
            qupath_search_conda=settings.qupath_search_conda,
        ).app_dir
    except (ValueError, OSError) as error:
        place = f" in {settings.qupath_dir}" if settings.qupath_dir else ""
        raise GastropathError(f"QuPath was not found{place}. {_GET_IT}") from error
    folder = app.parent if sys.platform == "win32" else app.parents[1]
    found = re.search(r"qupath-core-(\d+)\.(\d+)", " ".join(jar.name for jar in app.iterdir()))
    if not found or (int(found[1]), int(found[2])) < _OLDEST:
        raise GastropathError(f"The QuPath in {folder} is too old. {_GET_IT}")
    return Installation(folder, f"{found[1]}.{found[2]}")


class Application:
    """Calls the functions of `java.py`. After a crash, the next call starts QuPath again."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        options = f"{_JAVA_OPTIONS} {os.environ.get('JAVA_TOOL_OPTIONS', '')}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gastropath.qupath.java"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"JAVA_TOOL_OPTIONS": options},
        )
        assert self._process.stdout and self._process.stdin
        self._channel = Channel(self._process.stdout, self._process.stdin)

    def call(self, task: str, function: str, **arguments: object) -> Any:
        """`task` completes the sentence "QuPath could not"."""
        if self._process.returncode is not None:
            self._start()
        watchdog = threading.Timer(_PATIENCE_S, self._process.kill)
        watchdog.start()
        try:
            answer = self._channel.call(function, **arguments)
        except (EOFError, OSError) as error:
            self._stop()
            raise GastropathError(
                f"QuPath could not {task}: it stopped or did not answer. Try it in QuPath itself."
            ) from error
        finally:
            watchdog.cancel()
        if "refusal" in answer:
            raise GastropathError(answer["refusal"])
        if "error" in answer:
            raise GastropathError(f"QuPath could not {task}: {answer['error'].rstrip('.')}.")
        return answer["value"]

    def _stop(self) -> None:
        self._process.kill()
        self._process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
