"""Reading a slide's case, specimen and stain from the name of its file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from gastropath.cases.stains import other_stain_in, without_stains
from gastropath.errors import GastropathError
from gastropath.objects.sites import marks_in, read_site
from gastropath.storage.tables import listed

_FIELDS = ("case", "specimen", "site", "stain", "level")
_EXAMPLE = "{case}_{specimen}_{site}"


@dataclass(frozen=True)
class NameParts:
    case: str
    specimen: str
    stain: str | None
    """None for H&E."""


class Naming(Protocol):
    misfit: str
    """What to say of a name that cannot be read."""

    def read(self, name: str) -> NameParts | None:
        """`name` is a slide's path within the folder, without its suffix."""


class ByFolder:
    misfit = "It lies in no case's folder"

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, name: str) -> NameParts | None:
        case, slash, rest = name.partition("/")
        if not slash and not (self._folder / case).is_dir():  # a DICOM slide has its folder's name
            return None
        number = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", case)))
        rest = re.sub(rf"(?:^|(?<=/)){number}(?!\d)", " ", rest, flags=re.IGNORECASE)
        return NameParts(case, _specimen(rest), other_stain_in(rest))


class ByPattern:
    """Each field takes as little as it can, and `*` stands for anything."""

    misfit = "Its name does not fit the pattern"

    def __init__(self, pattern: str) -> None:
        pieces = re.split(r"(\{[^{}]*\}|\*)", pattern)
        fields = [piece.strip("{}") for piece in pieces[1::2] if piece != "*"]
        are_known = set(fields) <= set(_FIELDS) and len(set(fields)) == len(fields)
        if "case" not in fields or not are_known or not all(pieces[2:-1:2]):
            raise GastropathError(
                f"“{pattern}” is no name pattern. Write one such as {_EXAMPLE}, with {{case}} and "
                f"any of {listed(_FIELDS[1:])}, each once and with something between them."
            )
        self._has_folders = "/" in pattern
        self._expression = re.compile("".join(map(_expression, pieces)), re.IGNORECASE)

    def read(self, name: str) -> NameParts | None:
        found = self._expression.fullmatch(name if self._has_folders else name.rpartition("/")[2])
        if not found or not found["case"].strip():
            return None
        fields = found.groupdict()
        rest = " ".join(fields.get(field, "") for field in ("specimen", "site"))
        stain = other_stain_in(found[0].replace(fields["case"], " ", 1))
        return NameParts(fields["case"].strip(), _specimen(rest), stain)


def _expression(piece: str) -> str:
    if piece == "*":
        return "[^/]*?"
    is_field = piece.startswith("{") and piece.strip("{}") in _FIELDS
    return f"(?P<{piece.strip('{}')}>[^/]+?)" if is_field else re.escape(piece)


def _specimen(text: str) -> str:
    """Empty for a name such as “slide”, which says nothing of it."""
    words = " ".join(re.findall(r"[^\W_]+", without_stains(text)))
    return words if marks_in(words) or read_site(words).basis != "unstated" else ""
