"""The images that a QuPath project lists, and the cases that they form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gastropath.cases.case_folder import folder_name, safe_name
from gastropath.cases.listed_case import group_by_case
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.outlines import outlines_of
from gastropath.sections.facts import CaseFacts, stray_entries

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

    def saved_data(self) -> bytes | None:
        """QuPath never stops reading some files that are cut off, and takes others as empty."""
        spare = self.folder / "data.qpdata.bkp"  # left by a save that did not finish
        content = self.data_file.read_bytes() if self.data_file.exists() else None
        if content.endswith(_END_OF_DATA) if content is not None else not spare.exists():
            return content
        raise GastropathError(
            f"The saved objects of {self.name} are cut off. Restore {self.data_file} "
            f"from {spare.name if spare.exists() else 'a backup'}."
        )

    def check_entries(self, objects: list[PathObject]) -> None:
        """Before objects are stored again, which would drop entries made under another number."""
        biopsies = (outline.annotation for outline in outlines_of(objects))
        if stray := stray_entries(biopsies, self.stated["case"]):
            raise GastropathError(f"{stray} Run Set up on {self.name} to keep or remove them.")


def cases_of(entries: Sequence[Entry]) -> list[list[Entry]]:
    return group_by_case((entry.stated["case"], entry) for entry in entries)


def facts_of(case: Sequence[Entry]) -> CaseFacts:
    """A case's number and age, from what is stated for each of its images."""
    number = case[0].stated["case"]
    stated = {CaseFacts.checked(age=entry.stated["age"]).age for entry in case}
    ages = sorted(filter(None, stated))
    if len(ages) > 1:
        raise GastropathError(
            f"The slides of case {number} give the ages {' and '.join(map(str, ages))}. "
            "Correct the age, or the case number."
        )
    return CaseFacts.checked(case=number, age=ages[0] if ages else None)


def folder_of(case: Sequence[Entry]) -> str:
    """The dot keeps an image without a case apart from every case's folder."""
    first = case[0]
    number = first.stated["case"]
    return folder_name(number) if number else f"{safe_name(first.name)}.{first.id}"
