"""`install`: put the scripts where QuPath shows them."""

from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.qupath.application import Application
from gastropath.qupath.projects import project_file
from gastropath.qupath.scripts import copy_scripts


def install(*, project: Path | str | None = None, folder: Path | str | None = None) -> list[Path]:
    """Install into a project, a folder of scripts, or else QuPath's user scripts. Says where."""
    return [copy_scripts(scripts) for scripts in script_folders(project, folder)]


def script_folders(project: Path | str | None, folder: Path | str | None) -> list[Path]:
    named = [project_file(project).parent / "scripts"] if project else []
    named += [Path(folder).absolute()] if folder else []
    return named or [user / "scripts" for user in _user_folders()]


def _user_folders() -> list[Path]:
    """The one set in QuPath's preferences, and those that its versions made for themselves."""
    usual = Path.home() / "QuPath"
    folders = sorted(usual.glob("v0.[5-9]"))
    try:
        with Application() as qupath:
            chosen = qupath.call("read its preferences", "user_folder")
            folders.append(Path(chosen or usual / f"v{qupath.installation.version}"))
    except GastropathError as error:
        if not folders:
            raise GastropathError(f"{error} Or give --project or --folder.") from error
    return list(dict.fromkeys(folders))
