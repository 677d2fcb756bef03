"""A slide or tile as it is handed in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gastropath.cases.job import Source
from gastropath.objects import PathObject
from gastropath.qupath.entries import Entry
from gastropath.storage.tables import fold


@dataclass(frozen=True)
class Material:
    name: str
    source: Source
    objects: Path | Sequence[PathObject] = ()
    patient: str = ""
    label: str = ""
    """Of the whole slide or tile."""
    tile: bool = False
    case: str = ""
    """Stands for the patient, where no slide of the case names one."""


def of_entry(entry: Entry, source: Source, objects: Sequence[PathObject]) -> Material:
    stated = {fold(key): text.strip() for key, text in entry.metadata.items()}
    case, patient, label = (stated.get(key, "") for key in ("case", "patient", "label"))
    return Material(entry.name, source, objects, patient, label, case=case)
