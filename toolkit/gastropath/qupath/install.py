"""`install` and `uninstall`: the extension and the scripts, where QuPath looks for them."""

from collections.abc import Iterator
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.qupath.application import Application, find_every_qupath
from gastropath.qupath.extension import install_extension, jar_in
from gastropath.qupath.projects import project_file
from gastropath.qupath.scripts import copy_scripts, remove_scripts

_ASK = "use its preferences"


def install(*, project: Path | str | None = None, folder: Path | str | None = None) -> list[Path]:
    """Add the extension and the scripts to each QuPath that is found. Gives what was written.

    With a `project` or a `folder`, only the scripts go there.
    """
    if named := named_folders(project, folder):
        return [copy_scripts(scripts) for scripts in named]
    jars = []
    for qupath, version in _every_qupath():
        usual = Path.home() / "QuPath" / f"v{version}"
        chosen = Path(qupath.call(_ASK, "user_folder", default=usual))
        jars.append(install_extension(qupath, chosen))
    users = dict.fromkeys([*_usual_folders(), *(jar.parents[1] for jar in jars)])
    return [*dict.fromkeys(jars), *(copy_scripts(user / "scripts") for user in users)]


def uninstall(*, project: Path | str | None = None, folder: Path | str | None = None) -> list[Path]:
    """Remove what `install` wrote, and give that. Cases, and scripts that were edited, stay."""
    named = named_folders(project, folder)
    users = [] if named else user_folders()
    jars = [jar for jar in map(jar_in, users) if jar.exists()]
    try:
        for jar in jars:
            jar.unlink()
        menus = [remove_scripts(each) for each in named or [user / "scripts" for user in users]]
    except OSError as error:
        raise GastropathError(
            f"{error.filename} cannot be removed: {error.strerror}. Close QuPath, and try again."
        ) from error
    return [*jars, *filter(None, menus)]


def named_folders(project: Path | str | None, folder: Path | str | None) -> list[Path]:
    """The folders of scripts that the user named."""
    named = [project_file(project).parent / "scripts"] if project else []
    return named + ([Path(folder).absolute()] if folder else [])


def user_folders() -> list[Path]:
    """Those that QuPath's versions made for themselves, and those set in their preferences."""
    return list(dict.fromkeys([*_usual_folders(), *chosen_folders()]))


def chosen_folders() -> list[Path]:
    """The user directory of each QuPath that is found and has one."""
    chosen = [qupath.call(_ASK, "user_folder") for qupath, _ in _every_qupath()]
    return [Path(folder) for folder in chosen if folder]


def _usual_folders() -> list[Path]:
    return sorted((Path.home() / "QuPath").glob("v0.[5-9]"))


def _every_qupath() -> Iterator[tuple[Application, str]]:
    """Each with its version. The oldest comes last: the others can use a jar that it compiled."""
    try:
        found = find_every_qupath()
    except GastropathError as error:
        if not _usual_folders():
            raise GastropathError(f"{error} Or give --project or --folder.") from error
        return
    for installation in found:
        with Application(installation) as qupath:
            yield qupath, installation.version
