"""A saved QuPath project: reading it, and storing objects in it safely."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.vocabulary import COLOURS
from gastropath.qupath.application import Application
from gastropath.qupath.changes import read_exported, write_changes
from gastropath.qupath.entries import Entry
from gastropath.qupath.images import QuPathImage, path_of

PROJECT_FILE = "project.qpproj"


def project_file(project: Path | str) -> Path:
    """From the project's folder or its file."""
    path = Path(project).absolute()
    files = sorted(path.glob("*.qpproj")) if path.is_dir() else [path]
    if len(files) != 1 or files[0].suffix != ".qpproj" or not files[0].is_file():
        raise GastropathError(
            f"{project} is not a QuPath project. Give its {PROJECT_FILE}, or the folder of that."
        )
    return files[0]


def _checksum(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None


class Project(ExitStack):
    """Nothing but `write` changes the project's files."""

    def __init__(self, project: Path | str) -> None:
        super().__init__()
        self.file = project_file(project)
        self._as_read = {self.file: _checksum(self.file)}
        self._backups = (
            self.file.parent / "gastropath-backups" / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"
        )
        with ExitStack() as resources:
            self._scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
            self._qupath = resources.enter_context(Application())
            described = self._qupath.call(f"open {self.file}", "describe", project=self.file)
            self.push(resources.pop_all())
        moved = (path_of(described["saved_at"]).parent, self.file.parent)
        self.entries = [Entry.of(image) for image in described["images"]]
        self.images = {
            i["id"]: QuPathImage(i["name"], i["builder"], i["builder"].get("metadata", {}), moved)
            for i in described["images"]
        }

    def _call(self, task: str, function: str, entry: Entry, **arguments: object) -> None:
        task = f"{task} the objects of {entry.name}"
        self._qupath.call(task, function, project=self.file, entry=entry.id, **arguments)

    def read(self, entry: Entry) -> list[PathObject]:
        self._as_read[entry.data_file] = _checksum(entry.data_file)
        entry.check_whole()
        file = self._scratch / "exported.geojson"
        self._call("read", "export", entry, file=file)
        return read_exported(file, entry.name)

    def write(self, edits: Sequence[tuple[Entry, list[PathObject], list[PathObject]]]) -> None:
        """Each edit is an entry, its objects as they were read, and as they should be."""
        entries = [entry for entry, _, _ in edits]
        self._check_unchanged(entries)
        changed = [entry for entry, before, after in edits if self._change(entry, before, after)]
        self._check_unchanged(entries)
        for entry in changed:
            self._call("save", "save", entry)

    def _change(self, entry: Entry, before: list[PathObject], after: list[PathObject]) -> bool:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            if changes := write_changes(before, after, Path(folder)):
                self._back_up(entry)
                image = self.images[entry.id]
                moved = {} if path_of(image.uri) == image.file else {image.uri: image.file.as_uri()}
                self._call("change", "change", entry, changes=changes, uris=moved)
        return changes is not None

    def _check_unchanged(self, entries: Sequence[Entry]) -> None:
        for file in (self.file, *(entry.data_file for entry in entries)):
            if _checksum(file) != self._as_read[file]:
                raise GastropathError(
                    f"{file} changed during the analysis, so the objects were not stored in the "
                    "project. Close QuPath and run again."
                )

    def _back_up(self, entry: Entry) -> None:
        try:
            if entry.folder.exists():
                shutil.copytree(entry.folder, self._backups / "data" / entry.id)
        except OSError as error:
            raise GastropathError(
                f"{entry.name} cannot be backed up to {self._backups}, so it was not changed. "
                "Check that the folder is writable and has free space."
            ) from error


def create_project(
    folder: Path, slides: Sequence[tuple[Path, Mapping[str, str], list[PathObject]]]
) -> None:
    """A new project from each slide's file, image metadata and objects."""
    with tempfile.TemporaryDirectory() as scratch, Application() as qupath:
        images = [
            {
                "file": file.absolute(),
                "metadata": dict(metadata),
                "changes": write_changes([], objects, Path(scratch)),
            }
            for file, metadata, objects in slides
        ]
        file = folder.absolute() / PROJECT_FILE
        qupath.call(f"create {file}", "create", project=file, images=images, colours=COLOURS)
