"""The images that a QuPath project lists, and the cases that they form."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gastropath.errors import GastropathError
from gastropath.scoring.facts import CaseFacts
from gastropath.workflow.cases import folder_name, group_by_case, shared_facts
from gastropath.workflow.issuing import safe_name

_END_OF_DATA = b"t\x00\x03EOF"


@dataclass(frozen=True)
class Entry:
    """Names need not be unique in a project, but ids are."""

    id: str
    name: str
    folder: Path
    metadata: Mapping[str, str]

    @classmethod
    def of(cls, listed: Mapping[str, Any]) -> Self:
        return cls(listed["id"], listed["name"], Path(listed["folder"]), listed["metadata"])

    @property
    def stated(self) -> dict[str, str]:
        """The image's `case`, `site` and `age`, however their keys are capitalised."""
        given = {k.strip().casefold(): v.strip() for k, v in self.metadata.items() if v.strip()}
        return {key: given.get(key, "") for key in ("case", "site", "age")}

    @property
    def data_file(self) -> Path:
        return self.folder / "data.qpdata"

    def check_whole(self) -> None:
        """QuPath never stops reading some files that are cut off, and takes others as empty."""
        if not self.data_file.exists():
            return
        with self.data_file.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - len(_END_OF_DATA), 0))
            if file.read() != _END_OF_DATA:
                raise GastropathError(
                    f"The saved objects of {self.name} are cut off. Restore {self.data_file} "
                    "from a backup."
                )


def cases_of(entries: Sequence[Entry]) -> list[list[Entry]]:
    return group_by_case((entry.stated["case"], entry) for entry in entries)


def facts_of(case: Sequence[Entry]) -> CaseFacts:
    return shared_facts([entry.stated for entry in case])


def folder_of(case: Sequence[Entry]) -> str:
    """The dot keeps an image without a case apart from every case's folder."""
    first = case[0]
    number = first.stated["case"]
    return folder_name(number) if number else f"{safe_name(first.name)}.{first.id}"
