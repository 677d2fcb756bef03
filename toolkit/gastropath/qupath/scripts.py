"""The folder of installed scripts."""

import json
import sys
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.resources import bundled

MENU = "Gastropath"
_SETTINGS = "settings.json"


def copy_scripts(scripts: Path) -> Path:
    """Put our scripts in a submenu of the folder `scripts`, and record this interpreter."""
    folder = scripts / MENU
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in bundled("qupath_scripts").iterdir():
            _replace(folder / source.name, source.read_bytes())
        (folder / _SETTINGS).write_text(json.dumps({"python": sys.executable}), encoding="utf-8")
    except OSError as error:
        raise GastropathError(
            f"The scripts cannot be written to {folder}: {error.strerror}. Choose another --folder."
        ) from error
    return folder


def _replace(file: Path, content: bytes) -> None:
    """Users set options in the scripts, so a script that differs is kept beside the new one."""
    if file.suffix == ".groovy" and file.exists() and file.read_bytes() != content:
        file.replace(file.with_suffix(".earlier"))
    file.write_bytes(content)


def check_up_to_date(folder: Path) -> None:
    for source in bundled("qupath_scripts").iterdir():
        copy = folder / source.name
        if not copy.exists() or (
            copy.suffix == ".gvy" and copy.read_bytes() != source.read_bytes()
        ):
            raise GastropathError(
                f"The scripts in {folder} are missing or belong to another version of Gastropath. "
                "Run “gastropath install” again."
            )


def recorded_python(folder: Path) -> Path:
    try:
        return Path(json.loads((folder / _SETTINGS).read_bytes())["python"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise GastropathError(
            f"{folder} records no Python. Run “gastropath install” again."
        ) from error
