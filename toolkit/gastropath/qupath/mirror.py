"""The objects that QuPath last sent of each image, so that it need send only what has changed."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gastropath.objects import PathObject
from gastropath.qupath.changes import read_exported

_MOST_IMAGES = 24


@dataclass(frozen=True)
class Snapshot:
    revision: str = ""
    """What `Snapshots.gvy` calls this state of the objects."""
    objects: Mapping[str, PathObject] = field(default_factory=dict)


class Mirror:
    def __init__(self) -> None:
        self._snapshots: dict[str, Snapshot] = {}
        self._lock = threading.Lock()

    def known(self, image: str) -> Snapshot:
        return self._snapshots.get(image, Snapshot())

    def update(
        self, image: str, known: Snapshot, exported: Mapping[str, Any], name: str
    ) -> list[PathObject]:
        """The image's objects, from what QuPath `exported` when told the `known` revision."""
        objects = {} if exported["whole"] else dict(known.objects)
        for key in exported["outdated"]:
            objects.pop(key, None)
        if file := exported.get("objects"):
            objects.update((item.id, item) for item in read_exported(Path(file), name))
        with self._lock:
            self._snapshots.pop(image, None)
            self._snapshots[image] = Snapshot(exported["revision"], objects)
            if len(self._snapshots) > _MOST_IMAGES:
                del self._snapshots[next(iter(self._snapshots))]
        return list(objects.values())
