"""What goes wrong on Windows alone: the C++ runtime, and the Microsoft Store's Python."""

import site
import sys
from contextlib import suppress
from pathlib import Path

from gastropath.errors import GastropathError

_CPP_LIBRARIES = ("msvcp140.dll", "msvcp140_1.dll")


def load_cpp_runtime() -> None:
    """Load our own copy first, so that Windows gives it to every library that asks by name.

    ONNX Runtime needs a recent one. Windows may have none, and a child of QuPath would find the
    older copy in QuPath's Java.
    """
    if sys.platform == "win32" and (folder := _cpp_runtime_folder()):
        import ctypes

        for name in _CPP_LIBRARIES:
            with suppress(OSError):  # `doctor` must still start
                ctypes.WinDLL(str(folder / name))


def check_windows() -> str:
    """For `doctor`. Raises the first fault that it finds."""
    if "WindowsApps" in sys.base_prefix:
        raise GastropathError(
            "This is the Microsoft Store's Python, which keeps what it writes to the registry and "
            "to AppData from QuPath. Install Gastropath with install.cmd, which brings another."
        )
    folder = _cpp_runtime_folder()
    if folder is None:
        raise GastropathError(
            "Gastropath's copy of Microsoft's C++ runtime is missing. The models need a recent "
            "one, and QuPath 0.5's is too old. Install Gastropath again."
        )
    return f"the C++ runtime is in {folder}"


def _cpp_runtime_folder() -> Path | None:
    """Where the package msvc-runtime puts it."""
    for folder in (Path(sys.prefix), Path(site.getuserbase())):
        if all((folder / name).is_file() for name in _CPP_LIBRARIES):
            return folder
    return None
