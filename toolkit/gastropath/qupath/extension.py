"""The extension's jar. The user's own QuPath compiles it from our Groovy sources."""

import io
import tempfile
import zipfile
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.qupath.application import Application
from gastropath.qupath.scripts import RECORD, compiled_sources, installation_record
from gastropath.resources import bundled
from gastropath.storage.files import replace_files
from gastropath.version import __version__

_PACKAGE = "gastropath"
_SERVICE = "META-INF/services/qupath.lib.gui.extensions.QuPathExtension"


def jar_in(user_folder: Path) -> Path:
    return user_folder / "extensions" / "gastropath.jar"


def install_extension(qupath: Application, user_folder: Path) -> Path:
    jar = jar_in(user_folder)
    with tempfile.TemporaryDirectory() as classes:
        sources = compiled_sources()
        qupath.call("compile the extension", "compile_groovy", sources=sources, folder=classes)
        content = _packed(Path(classes))
    try:
        replace_files({jar: content})
    except OSError as error:
        raise GastropathError(
            f"{jar} cannot be written: {error.strerror}. Close QuPath, and try again."
        ) from error
    return jar


def record_in(jar: Path) -> bytes:
    """What `install` recorded in it. Empty where that cannot be read."""
    try:
        with zipfile.ZipFile(jar) as archive:
            return archive.read(f"{_PACKAGE}/{RECORD}")
    except (OSError, KeyError, zipfile.BadZipFile):
        return b""


def _packed(classes: Path) -> bytes:
    stream = io.BytesIO()
    manifest = f"Manifest-Version: 1.0\nImplementation-Version: {__version__}\n"
    styles = bundled("qupath_scripts") / "extension" / "gastropath.css"
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", manifest)
        jar.writestr(_SERVICE, f"{_PACKAGE}.Extension\n")
        jar.writestr(f"{_PACKAGE}/{RECORD}", installation_record())
        jar.write(styles, f"{_PACKAGE}/{styles.name}")
        for file in sorted(classes.rglob("*.class")):
            jar.write(file, file.relative_to(classes).as_posix())
    return stream.getvalue()
