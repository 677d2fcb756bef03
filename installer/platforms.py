"""The Pythons and computers for which all of Gastropath's libraries are built.

An old Python must be able to run this file, in order to be turned down by it.
"""

from __future__ import annotations

import platform
import sys
import sysconfig
from dataclasses import dataclass

OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)
_OLDEST_MACOS = (14,)
_OLDEST_GLIBC = (2, 28)
_INSTALLER = "the installer that docs/installing.md describes, which brings its own Python"


@dataclass(frozen=True)
class Computer:
    """As the running Python sees it, which may be through emulation."""

    python: tuple[int, ...]
    system: str
    processor: str
    release: tuple[int, ...] = ()
    """Of macOS, or of glibc on Linux."""


def this_computer() -> Computer:
    """The one that this Python runs on."""
    python = sys.version_info[:2]
    system = platform.system()
    if system == "Windows":  # `platform.machine` names the hardware there
        return Computer(python, system, sysconfig.get_platform())
    release = platform.mac_ver()[0] if system == "Darwin" else platform.libc_ver()[1]
    numbers = tuple(int(part) for part in release.split(".") if part.isdigit())
    return Computer(python, system, platform.machine(), numbers)


def why_unsupported(computer: Computer) -> str:
    """The cause and the remedy, or "" where Gastropath can be installed."""
    if not OLDEST_PYTHON <= computer.python <= NEWEST_PYTHON:
        return (
            f"Gastropath needs Python {_dotted(OLDEST_PYTHON)} to {_dotted(NEWEST_PYTHON)}, and "
            f"this is {_dotted(computer.python)}. Use one of those, or {_INSTALLER}."
        )
    if computer.system == "Windows":
        return _why_not_windows(computer)
    if computer.system == "Darwin":
        return _why_not_macos(computer)
    if computer.system == "Linux":
        return _why_not_linux(computer)
    return f"Gastropath runs on Windows, macOS and Linux, and this is {computer.system}."


def _why_not_windows(computer: Computer) -> str:
    if computer.processor == "win-amd64":
        return ""
    return (
        f"Gastropath needs Python for x64, on ARM computers too, and this is {computer.processor}. "
        f"Use that Python, or {_INSTALLER}."
    )


def _why_not_macos(computer: Computer) -> str:
    if computer.processor != "arm64":
        return (
            "Gastropath does not run on Intel Macs, since its PDF library is not built for them. "
            "If this Mac has Apple silicon, use a Python and a terminal that do not run in Rosetta."
        )
    if computer.release < _OLDEST_MACOS:
        return (
            f"Gastropath needs macOS {_dotted(_OLDEST_MACOS)} or later for its PDF library, and "
            f"this is {_dotted(computer.release)}. Update macOS."
        )
    return ""


def _why_not_linux(computer: Computer) -> str:
    if computer.processor != "x86_64":
        return (
            "On Linux, Gastropath needs an x86-64 processor, since its PDF library is not built "
            f"for {computer.processor}."
        )
    if computer.release < _OLDEST_GLIBC:
        return (
            f"Gastropath needs a Linux with glibc {_dotted(_OLDEST_GLIBC)} or later, such as "
            "Ubuntu 20.04, Debian 10 or RHEL 8."
        )
    return ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    sys.exit(why_unsupported(this_computer()) or 0)
