"""The folder of installed scripts."""

import filecmp
import hashlib
import json
import re
import sys
from functools import cache
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.qupath.class_list import HIDDEN
from gastropath.resources import bundled
from gastropath.storage.files import replace_files

MENU = "Gastropath"
RECORD = "gastropath.installation"

_EARLIER_RECORD = "settings.json"
"""0.2.0 wrote it, and QuPath lists it as a script."""
_EARLIER_OPTION = b", points: false"
"""All in which an unedited script of 0.2.0 differs."""
_LOADER = "Bridge.gvy"
_OPTIONS = re.compile(rb"^def options\b.*?(?=^def common\b)", re.MULTILINE | re.DOTALL)


def copy_scripts(scripts: Path) -> Path:
    """Put our scripts in a submenu of the folder `scripts`, and record this interpreter."""
    folder = scripts / MENU
    files = {folder / RECORD: installation_record()}
    try:
        for source in _scripts():
            files |= _upgraded(folder / source.name, source.read_bytes())
        replace_files(files)
        (folder / _EARLIER_RECORD).unlink(missing_ok=True)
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
    if old.replace(_EARLIER_OPTION, b"") == content:
        return {file: content}
    earlier = file.with_suffix(".earlier")
    if earlier.exists() and earlier.read_bytes() != old:
        earlier = file.with_suffix(f".{hashlib.sha256(old).hexdigest()[:8]}.earlier")
    return {earlier: old, file: content}


def remove_scripts(scripts: Path) -> Path | None:
    """Gives the submenu's folder, if there was one. A script that the user edited stays in it."""
    folder = scripts / MENU
    if not folder.is_dir():
        return None
    for source in _scripts():
        copy = folder / source.name
        if copy.exists() and (copy.suffix == ".gvy" or copy.read_bytes() == source.read_bytes()):
            copy.unlink()
    for name in (RECORD, _EARLIER_RECORD):
        (folder / name).unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()
    return folder


def compiled_sources() -> list[Path]:
    """Those of the extension, with those that it shares with the scripts."""
    sources = sorted(bundled("qupath_scripts").rglob("*.gvy"))
    return [source for source in sources if source.name != _LOADER]


def installation_record() -> bytes:
    """For `Installation.gvy`."""
    return json.dumps({"python": sys.executable, "build": _build(), "hidden": HIDDEN}).encode()


def check_build(build: str, place: object = "QuPath") -> None:
    """`build` is what an installation recorded."""
    if build != _build():
        raise GastropathError(
            f"What is installed in {place} belongs to another version of Gastropath. "
            "Run “gastropath install” again, and restart QuPath."
        )


def check_up_to_date(folder: Path) -> None:
    for source in _scripts():
        copy = folder / source.name
        outdated = copy.suffix == ".gvy" and copy.exists() and not filecmp.cmp(copy, source, False)
        if outdated or not copy.exists():
            raise GastropathError(
                f"The scripts in {folder} are missing or belong to another version of Gastropath. "
                "Run “gastropath install” again."
            )


def recorded_python(record: bytes, place: Path) -> Path:
    """From the record of an installation in `place`, which has to be of this version."""
    try:
        recorded = json.loads(record)
        check_build(recorded["build"], place)
        return Path(recorded["python"])
    except (ValueError, LookupError, TypeError) as error:
        raise GastropathError(
            f"{place} records no Python. Run “gastropath install” again."
        ) from error


def _scripts() -> list[Path]:
    return [source for source in bundled("qupath_scripts").iterdir() if source.is_file()]


@cache
def _build() -> str:
    digest = hashlib.sha256()
    for source in compiled_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()
