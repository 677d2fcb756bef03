"""One run of a script, as Python sees it. `Bridge.gvy` answers the calls."""

import math
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gastropath.cases.job import SlideJob
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.outlines import outlines_of
from gastropath.pixel_size import checked_mpp
from gastropath.qupath.changes import read_exported, write_changes
from gastropath.qupath.channel import Channel
from gastropath.qupath.entries import Entry, cases_of
from gastropath.qupath.images import QuPathImage, UnmatchedImageError
from gastropath.slides import Pixels, Slide
from gastropath.slides.levels import TiledLevel, shrink

_TILE = 512


class Session(ExitStack):
    def __init__(self, channel: Channel, request: Mapping[str, Any]) -> None:
        super().__init__()
        self._channel, self._request = channel, request
        self._stages: set[str] = set()
        self.args: list[str] = request["args"]
        self.interactive: bool = request["interactive"]
        self.saving: bool = request["saving"]
        self.selected: list[str] = request["selected"]
        self.scratch = Path(request["scratch"])
        self.project = Path(request["project"]).parent if request.get("project") else None
        self.entries = [Entry.of(listed) for listed in request["entries"]]

    def ask(self, call: str, **arguments: object) -> Any:
        return self._channel.call(call, **arguments).get("value")

    def say(self, text: str, open_file: Path | None = None) -> None:
        self.ask("say", text=text, open=open_file)

    def progress(self, stage: str, done: float) -> None:
        self.ask("progress", stage=stage, done=done, first=stage not in self._stages)
        self._stages.add(stage)

    @cached_property
    def current(self) -> "OpenImage":
        entry = next((e for e in self.entries if e.id == self._request["id"]), None)
        if entry:
            entry.saved_data()
        return OpenImage(self, entry, self._request["image"])

    @property
    def case_entries(self) -> Sequence[Entry]:
        """Empty outside a project."""
        return next((case for case in cases_of(self.entries) if self.current.entry in case), [])

    def case_images(self) -> list["OpenImage"]:
        """Every image of the open image's case, in the project's order."""
        return [self._image(entry) for entry in self.case_entries] or [self.current]

    def project_images(self) -> list["OpenImage"]:
        return [self._image(entry) for entry in self.entries]

    def _image(self, entry: Entry) -> "OpenImage":
        if entry == self.current.entry:
            return self.current
        entry.saved_data()
        return OpenImage(self, entry, self.ask("export", id=entry.id, points=True))


class OpenImage:
    """An image that QuPath holds for this run. `objects` follows what is stored in it."""

    def __init__(self, session: Session, entry: Entry | None, exported: Mapping[str, Any]) -> None:
        self.session, self.entry = session, entry
        self.id = entry.id if entry else ""
        self.site = entry.stated["site"] if entry else None
        metadata = exported["metadata"]
        self.name: str = entry.name if entry else metadata.get("name", "image")
        self.image = QuPathImage(self.name, exported.get("builder") or {}, metadata)
        self.objects = read_exported(Path(exported["objects"]), self.name)

    @cached_property
    def slide(self) -> Slide:
        try:
            return self.session.enter_context(self.image.open())
        except UnmatchedImageError:
            return self._through_qupath()

    def open(self) -> Slide:
        """As a `Source`. The session closes the slide, and not whoever reads it."""
        return replace(self.slide, resources=ExitStack())

    def job(self) -> SlideJob:
        """The image as it stands, as one slide of a case."""
        if self.entry:
            self.entry.check_entries(self.objects)
        return SlideJob(self, self.objects, self.site)

    def outlined_job(self) -> SlideJob:
        """Refuses a slide that its case's report would say nothing about."""
        if not outlines_of(self.objects):
            raise GastropathError(
                f"No biopsy is outlined on {self.name}, so a report would leave it out. "
                "Run Analyse on it and save it, or take it out of the case."
            )
        return self.job()

    def _through_qupath(self) -> Slide:
        if not self.image.metadata["isRGB"]:
            raise GastropathError(f"{self.name} is not an RGB image. Use a colour scan of H&E.")
        width, height = self.image.size
        steps = (2**n for n in range(math.ceil(math.log2(max(width, height, 2 * _TILE) / _TILE))))
        levels = [
            _ExportedLevel(step, (width // step, height // step), (_TILE, _TILE), self)
            for step in steps
        ]
        return Slide(self.name, width, height, checked_mpp(self.image.mpp, self.name), levels)

    def store(self, objects: list[PathObject], save: bool = False, guarded: bool = True) -> None:
        """If `guarded`, it is refused when the user has edited the objects meanwhile."""
        if changes := write_changes(self.objects, objects, self.session.scratch):
            self.session.ask("store", id=self.id, changes=changes, save=save, guarded=guarded)
        self.objects = objects


@dataclass(frozen=True)
class _ExportedLevel(TiledLevel):
    """Tiles that QuPath exports as they are needed."""

    source: OpenImage

    def tile(self, column: int, row: int, reduction: int) -> Pixels:
        session, side = self.source.session, _TILE * self.downsample
        x, y = column * side, row * side
        width, height = self.source.image.size
        region = [self.downsample, x, y, min(side, width - x), min(side, height - y), _TILE]
        file = session.scratch / f"{uuid.uuid4()}.bgr"
        session.ask("pixels", id=self.source.id, region=region, file=file)
        pixels = np.fromfile(file, np.uint8).reshape(_TILE, _TILE, 3)[..., ::-1]
        file.unlink()
        return shrink(np.ascontiguousarray(pixels), reduction)
