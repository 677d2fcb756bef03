"""Reviewers' verdicts: the form of `verdicts.json`, and of the files that the worklist saves."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field

from gastropath.diagnosis_text.keywords import Class
from gastropath.part import Part
from gastropath.storage.folder import replace_each
from gastropath.storage.tables import fold
from gastropath.storage.text import read_parsed

VERDICTS_FILE = "verdicts.json"


class SlideRead(Part):
    path: str
    mpp: float | None = None
    """Where it was given and not read from the file."""


class Verdict(Part):
    """The worst class on a case's slides of one organ, on review."""

    case: str = Field(min_length=1)
    organ: str
    verdict: Class
    reviewer: str = Field(min_length=1)
    time: AwareDatetime
    comment: str = ""
    signed_class: Class | None = None
    model_class: Class | None = None
    """These two and the slides are what the reviewer was shown."""
    slides: list[SlideRead] = Field(default_factory=list)


class Verdicts(Part):
    format: Literal[1] = 1
    verdicts: list[Verdict]

    def latest(self) -> dict[tuple[str, str], Verdict]:
        """By folded case number and organ."""
        return {(fold(v.case), v.organ): v for v in sorted(self.verdicts, key=lambda v: v.time)}


def read_verdicts(paths: Iterable[Path]) -> Verdicts:
    """All that the files hold, each once, the oldest first."""
    found = {verdict.model_dump_json(): verdict for path in paths for verdict in _read(path)}
    return Verdicts(verdicts=sorted(found.values(), key=lambda verdict: verdict.time))


def store_verdicts(out: Path, given: Iterable[Path]) -> Verdicts:
    """They cannot be made again, so they are no part of the results that a later run replaces."""
    stored = read_verdicts([*sorted(out.glob("verdicts*.json")), *given])
    replace_each(out, {out / VERDICTS_FILE: stored.model_dump_json(indent=2).encode() + b"\n"})
    return stored


def _read(path: Path) -> list[Verdict]:
    remedy = "Give a file that the worklist saved, or restore this one from a backup."
    fault = "holds no readable verdicts"
    return read_parsed(path, Verdicts.model_validate_json, fault, remedy).verdicts
