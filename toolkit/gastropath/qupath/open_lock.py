"""Whether a QuPath has a project open. `ProjectLock.gvy` holds a locked file for that long."""

import sys
from pathlib import Path

from gastropath.errors import GastropathError

_LOCKS = ".gastropath-open-*"


def check_not_open(project_file: Path) -> None:
    """A lock ends with its QuPath, so the file that a crash leaves behind stops nothing."""
    if any(map(_is_locked, project_file.parent.glob(_LOCKS))):
        raise GastropathError(
            f"{project_file} is open in QuPath, whose next save would undo what is written. "
            "Close the project there, or use “Analyse the rest” in its Gastropath tab."
        )


def _is_locked(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(stream.fileno(), msvcrt.LK_NBRLCK, 1)
            else:
                import fcntl

                fcntl.lockf(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return False
