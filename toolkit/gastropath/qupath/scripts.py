"""The folder of installed scripts."""

import hashlib
import json
import re
import sys
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.resources import bundled
from gastropath.storage.files import replace_files

MENU = "Gastropath"
_SETTINGS = "settings.json"
_OPTIONS = re.compile(rb"^def options\b.*?(?=^def common\b)", re.MULTILINE | re.DOTALL)


def copy_scripts(scripts: Path) -> Path:
    """Put our scripts in a submenu of the folder `scripts`, and record this interpreter."""
    folder = scripts / MENU
    files = {folder / _SETTINGS: json.dumps({"python": sys.executable}).encode()}
    try:
        for source in bundled("qupath_scripts").iterdir():
            files |= _upgraded(folder / source.name, source.read_bytes())
        replace_files(files)
    except OSError as error:
        raise GastropathError(
            f"The scripts cannot be written to {folder}: {error.strerror}. Check that it is "
            "writable and has free space, or choose another --folder."
        ) from error
    return folder


def _upgraded(file: Path, content: bytes) -> dict[Path, bytes]:
    """A user's `options` carry over, since they choose the models. Other edits are kept aside."""
    old = file.read_bytes() if file.suffix == ".groovy" and file.exists() else content
    if options := _OPTIONS.search(old):
        content = _OPTIONS.sub(lambda _: options[0], content)
    if old == content:
        return {file: content}
    earlier = file.with_suffix(".earlier")
    if earlier.exists() and earlier.read_bytes() != old:
        earlier = file.with_suffix(f".{hashlib.sha256(old).hexdigest()[:8]}.earlier")
    return {earlier: old, file: content}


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
