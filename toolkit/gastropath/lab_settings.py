"""The laboratory's settings file: its letterhead, its list of diagnoses, and its paper."""

import base64
import io
import os
import re
import tomllib
from pathlib import Path
from typing import Literal, get_args

from PIL import Image
from pydantic import ConfigDict, ValidationError, field_validator

from gastropath.errors import GastropathError
from gastropath.part import Part
from gastropath.sections.facts import Meaning, Severity
from gastropath.storage.files import replace_files
from gastropath.storage.text import decode

Paper = Literal["A4", "Letter"]

_USUAL = Path(__file__).with_suffix(".toml")
_VARIABLE = "GASTROPATH_SETTINGS"
_LOGO_PIXELS = (900, 300)


class _Setting(Part):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Laboratory(_Setting):
    name: str = ""
    address: str = ""
    logo: str = ""
    """In the file, a path. Once read, the picture itself as a data URI."""


class ListedDiagnosis(_Setting):
    name: str
    icd10: str = ""
    severity: Severity
    means: Meaning | None = None
    also: list[str] = []

    @field_validator("severity", "means", mode="before")
    @classmethod
    def _in_any_letter_case(cls, word: object) -> object:
        return word.strip().casefold() if isinstance(word, str) else word


class Settings(_Setting):
    paper: Paper = "A4"
    laboratory: Laboratory = Laboratory()
    diagnoses: list[ListedDiagnosis] = []

    @property
    def printed(self) -> tuple[Paper, Laboratory]:
        """All that shapes a draft report."""
        return self.paper, self.laboratory

    def listed(self, text: str) -> ListedDiagnosis | None:
        """The diagnosis that `text` names, whatever its letter case, spacing and punctuation."""
        for diagnosis in self.diagnoses:
            if _letters(text) in map(_letters, [diagnosis.name, *diagnosis.also]):
                return diagnosis
        return None


def settings() -> Path:
    """The path of the settings file, which is first made with the usual values if there is none."""
    file = _own_file()
    try:
        if not file.exists():
            replace_files({file: _USUAL.read_bytes()})
    except OSError as error:
        raise GastropathError(f"{file} cannot be written: {error.strerror}.") from error
    return file


def read_settings(file: Path | str | None = None, paper: str | None = None) -> Settings:
    """From `file`, or else from the user's own if there is one. `paper` outranks the file's."""
    path = Path(file) if file else _own_file()
    values = _values(_USUAL)
    if file or _VARIABLE in os.environ or path.exists():
        values |= _values(path)
    papers = {name.casefold(): name for name in get_args(Paper)}
    wanted = str(paper or values["paper"]).strip()
    if wanted.casefold() not in papers:
        raise GastropathError(f"The paper must be {' or '.join(papers.values())}, not “{wanted}”.")
    try:
        read = Settings.model_validate(values | {"paper": papers[wanted.casefold()]})
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(n + 1) if isinstance(n, int) else n for n in problem["loc"])
        raise GastropathError(f"{path} is not valid: {place}: {problem['msg']}.") from error
    if not read.laboratory.logo:
        return read
    logo = _data_uri(path.parent / read.laboratory.logo)
    return read.model_copy(update={"laboratory": read.laboratory.model_copy(update={"logo": logo})})


def _own_file() -> Path:
    return Path(os.environ.get(_VARIABLE) or Path.home() / "Gastropath" / "settings.toml")


def _values(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(decode(file.read_bytes(), str(file)))
    except OSError as error:
        raise GastropathError(f"{file} cannot be read: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise GastropathError(
            f"{file} is not valid: {error}. Put text in straight quotation marks, and write paths "
            "with / and not with \\."
        ) from error


def _data_uri(file: Path) -> str:
    try:
        with Image.open(file, formats=("PNG", "JPEG")) as picture:
            picture.thumbnail(_LOGO_PIXELS)
            stream = io.BytesIO()
            picture.convert("RGBA").save(stream, "PNG")
    except (OSError, Image.DecompressionBombError) as error:
        raise GastropathError(
            f"The logo {file} cannot be read. Name a PNG or JPEG file in the settings."
        ) from error
    return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()


def _letters(text: str) -> str:
    return re.sub(r"[\s.,_]|(?<=\w)-(?=\w)", "", text.casefold())
