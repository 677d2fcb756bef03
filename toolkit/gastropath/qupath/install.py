"""`install`: put the scripts where QuPath shows them."""

from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.qupath.application import Application, find_qupath
from gastropath.qupath.projects import project_file
from gastropath.qupath.scripts import copy_scripts


def install(*, project: Path | str | None = None, folder: Path | str | None = None) -> list[Path]:
    """Install into a project, a folder of scripts, or else QuPath's user scripts. Says where."""
    return [copy_scripts(scripts) for scripts in script_folders(project, folder, adopt=True)]


def script_folders(
    project: Path | str | None, folder: Path | str | None, adopt: bool = False
) -> list[Path]:
    """QuPath lists no user scripts without a user directory. `adopt` gives it the usual one."""
    named = [project_file(project).parent / "scripts"] if project else []
    named += [Path(folder).absolute()] if folder else []
    return named or [user / "scripts" for user in _user_folders(adopt)]


def _user_folders(adopt: bool) -> list[Path]:
    """The one set in QuPath's preferences, and those that its versions made for themselves."""
    usual = Path.home() / "QuPath"
    folders = sorted(usual.glob("v0.[5-9]"))
    try:
        default = usual / f"v{find_qupath().version}" if adopt else None
        with Application() as qupath:
            chosen = qupath.call("use its preferences", "user_folder", default=default)
    except GastropathError as error:
        if not folders:
            raise GastropathError(f"{error} Or give --project or --folder.") from error
        return folders
    if not chosen:
        raise GastropathError("QuPath has no user directory yet. Run “gastropath install”.")
    return list(dict.fromkeys([*folders, Path(chosen)]))
