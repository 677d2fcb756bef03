"""Finding QuPath, and running it in a process of its own, where a hang can be ended."""

import os
import platform
import re
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gastropath.errors import GastropathError
from gastropath.qupath.channel import Channel

_OLDEST = (0, 5)
_INTEL_MAC_LIBRARY = b"\xcf\xfa\xed\xfe\x07\x00\x00\x01"
"""How a Mach-O file for x86-64 starts."""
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
    release: tuple[int, ...]
    """Major, minor, patch, and 1 unless it is a candidate or a snapshot."""

    @property
    def version(self) -> str:
        """Major and minor."""
        return f"{self.release[0]}.{self.release[1]}"


def find_qupath() -> Installation:
    """The QuPath that paquo's settings name, or else the newest in the usual places."""
    return find_every_qupath()[0]


def find_every_qupath() -> list[Installation]:
    """The last of each version, the newest first. Where paquo's settings name one, only that."""
    from paquo import settings

    if settings.qupath_dir:
        return [_installation(Path(settings.qupath_dir))]
    found = []
    refusals = [GastropathError(f"QuPath was not found. {_GET_IT}")]
    for folder in _candidates():
        try:
            found.append(_installation(folder))
        except GastropathError as error:
            refusals.append(error)
    if not found:
        raise refusals[-1]
    found.sort(key=lambda installation: installation.release)
    last = {installation.version: installation for installation in found}
    return list(reversed(last.values()))


def _candidates() -> list[Path]:
    """The folders in the usual places that hold a QuPath, and conda's."""
    from paquo import jpype_backend, settings

    places = [Path(place).expanduser() for place in settings.qupath_search_dirs]
    entries = [entry for place in places for entry in sorted(place.glob("*"))]
    named = [entry for entry in entries if re.match(settings.qupath_search_dir_regex, entry.name)]
    apps = []
    for folder in [*named, None]:
        with suppress(ValueError, OSError):
            conda = settings.qupath_search_conda
            apps.append(jpype_backend.find_qupath(qupath_dir=folder, qupath_search_conda=conda))
    return [app.app_dir.parents[0 if platform.system() == "Windows" else 1] for app in apps]


def _installation(folder: Path) -> Installation:
    from paquo import jpype_backend

    try:
        found = jpype_backend.find_qupath(qupath_dir=folder)
        release = _release(found.app_dir)
        with found.jvm_path.open("rb") as java:
            for_intel = java.read(len(_INTEL_MAC_LIBRARY)) == _INTEL_MAC_LIBRARY
    except (ValueError, OSError) as error:
        raise GastropathError(f"QuPath was not found in {folder}. {_GET_IT}") from error
    if release < _OLDEST:
        raise GastropathError(f"The QuPath in {folder} is too old. {_GET_IT}")
    if for_intel and platform.machine() == "arm64":
        raise GastropathError(
            f"The QuPath in {folder} is for Intel Macs. Install the one for Apple silicon from "
            "https://qupath.github.io."
        )
    return Installation(folder, release)


def _release(app: Path) -> tuple[int, ...]:
    """Empty where it is not known."""
    for jar in app.iterdir():
        if named := re.fullmatch(r"qupath-core-(\d+)\.(\d+)\.(\d+)(-.*)?\.jar", jar.name):
            return (*map(int, named.groups()[:3]), int(not named[4]))
    return ()


class Application:
    """Calls the functions of `java.py`. After a crash, the next call starts QuPath again."""

    def __init__(self, installation: Installation | None = None) -> None:
        """By default, the one that `find_qupath` gives."""
        self._chosen = {"PAQUO_QUPATH_DIR": str(installation.folder)} if installation else {}
        self._start()

    def _start(self) -> None:
        options = f"{_JAVA_OPTIONS} {os.environ.get('JAVA_TOOL_OPTIONS', '')}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gastropath.qupath.java"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | self._chosen | {"JAVA_TOOL_OPTIONS": options},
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
