"""A slide or tile as it is handed in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gastropath.objects import PathObject
from gastropath.qupath.entries import Entry
from gastropath.sheets import fold
from gastropath.workflow.cases import Source


@dataclass(frozen=True)
class Material:
    name: str
    source: Source
    objects: Path | Sequence[PathObject] = ()
    patient: str = ""
    label: str = ""
    """Of the whole slide or tile."""
    tile: bool = False


def of_entry(entry: Entry, source: Source, objects: Sequence[PathObject]) -> Material:
    label = next((text for key, text in entry.metadata.items() if fold(key) == "label"), "")
    return Material(entry.name, source, objects, entry.stated["case"], label.strip())
