"""Bytes to text, for every file that users save."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bs4.dammit import UnicodeDammit
from pydantic import ValidationError

from gastropath.errors import GastropathError

T = TypeVar("T")

logging.getLogger("bs4").addHandler(logging.NullHandler())


def decode(content: bytes, name: str, remedy: str = "Save it as UTF-8.") -> str:
    """The text of the file `name`: Unicode, or else Windows-1252."""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text or ("\ufffd" in text and "\ufffd".encode() not in content):
        raise GastropathError(f"{name} is not text in a known encoding. {remedy}")
    return text


def read_parsed(path: Path, parse: Callable[[str], T], fault: str, remedy: str) -> T:
    """What `parse` makes of the file's text. `fault` follows the file's name where that fails."""
    try:
        return parse(decode(path.read_bytes(), str(path), remedy))
    except OSError as error:
        raise GastropathError(f"{path} cannot be read: {error.strerror}. {remedy}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        cause = f"{place} {problem['msg'].lower()}".strip()
        raise GastropathError(f"{path} {fault} ({cause}). {remedy}") from error
    except ValueError as error:
        raise GastropathError(f"{path} {fault} ({error}). {remedy}") from error
