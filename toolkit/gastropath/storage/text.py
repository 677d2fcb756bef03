"""Bytes to text, for every file that users save."""

import logging

from bs4.dammit import UnicodeDammit

from gastropath.errors import GastropathError

logging.getLogger("bs4").addHandler(logging.NullHandler())


def decode(content: bytes, name: str, remedy: str = "Save it as UTF-8.") -> str:
    """The text of the file `name`: Unicode, or else Windows-1252."""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text or ("\ufffd" in text and "\ufffd".encode() not in content):
        raise GastropathError(f"{name} is not text in a known encoding. {remedy}")
    return text
