"""The keyword file, and text as the sequence of its phrases."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from gastropath.errors import GastropathError
from gastropath.storage.text import read_parsed

Class = Literal["M", "U", "D", "N"]
Role = Literal[
    "healthy", "unclear", "no_before", "no_after", "history", "stop", "or", "and", "filler"
]

CLASSES: tuple[Class, ...] = ("M", "U", "D", "N")
"""The worst comes first."""
KEYWORD_FILE = Path(__file__).with_name("keywords.toml")

_CODE = r"[a-z]\d[\da]\.\d+"
_ONLY_CODES = re.compile(r"(?:[a-z]\d[\da]\.?\d*(?:[\s,;/+]+|$))+")
_WORD = re.compile(rf"{_CODE}|(?<!\w)[a-z]\.|(?:[^\W_]|\*)+|[,;.\n/&()?]")
_SHORTHAND = {
    re.compile(r"\( ?[-−–] ?\)"): " negative,",
    re.compile(r"(?<!\w)[-−–]ve\b"): "negative",
    re.compile(r"(?<![\w)?])\?+(?= ?\w)"): " r/o ",
    re.compile(r"(?<!ca)n['’]t\b"): " not",
}
_PUNCTUATION = dict.fromkeys(",()", "comma") | dict.fromkeys(";.", "stop")
_PUNCTUATION |= {"\n": "line", "?": "question"}


class Token(NamedTuple):
    kind: str
    """A `Class`, a `Role`, or comma, line, question or word."""
    text: str


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrases: dict[Literal[Class, Role], list[str]]
    codes: dict[Class, list[str]] = {}


def _plain(text: str) -> str:
    split = unicodedata.normalize("NFKD", text.casefold().strip())
    return re.sub("[\u0300-\u036f]", "", split).replace("\r\n", "\n").replace("\r", "\n")


def _words(plain: str) -> list[str]:
    """The full stop of an initial, as in H. pylori, ends no sentence."""
    return [word.removesuffix(".") or word for word in _WORD.findall(plain)]


class Keywords:
    def __init__(self, phrases: Mapping[tuple[str, ...], str], codes: Mapping[str, str]) -> None:
        self._phrases = sorted(
            phrases.items(), key=lambda p: (-len(p[0]), -len("".join(p[0]).replace("*", "")))
        )
        self._codes = sorted(codes.items(), key=lambda code: -len(code[0]))
        self._starting_with = lru_cache(50_000)(self._candidates)

    def tokens(self, text: str) -> Iterator[Token]:
        plain = _plain(text).replace("*", " ")
        for shorthand, spelt in _SHORTHAND.items():
            plain = shorthand.sub(spelt, plain)
        if _ONLY_CODES.fullmatch(plain):
            yield from map(self._code, re.findall(r"[\w.]+", plain))
            return
        words = _words(plain)
        start = 0
        while start < len(words):
            token, length = self._token(words, start)
            yield token
            start += length

    def _candidates(self, word: str) -> list[tuple[tuple[str, ...], str]]:
        return [(phrase, kind) for phrase, kind in self._phrases if _is(word, phrase[0])]

    def _token(self, words: Sequence[str], start: int) -> tuple[Token, int]:
        word = words[start]
        for phrase, kind in self._starting_with(word):
            here = words[start : start + len(phrase)]
            if len(here) == len(phrase) and all(map(_is, here[1:], phrase[1:])):
                return Token(kind, " ".join(here)), len(phrase)
        if "." in word[1:]:
            return self._code(word), 1
        return Token(_PUNCTUATION.get(word, "word"), word), 1

    def _code(self, code: str) -> Token:
        bare = code.replace(".", "")
        return Token(next((k for start, k in self._codes if bare.startswith(start)), "U"), code)


def _is(word: str, pattern: str) -> bool:
    return fnmatchcase(word, pattern) if "*" in pattern else word == pattern


def read_keywords(path: Path | str | None = None) -> Keywords:
    """From a laboratory's keyword file, or else the shipped one."""
    path = Path(path or KEYWORD_FILE)
    remedy = f"Start from a copy of {KEYWORD_FILE}."
    file = read_parsed(path, _parsed, "is no keyword file", remedy)
    phrases: dict[tuple[str, ...], str] = {}
    for kind, texts in file.phrases.items():
        for text in texts:
            words = tuple(_words(_plain(text)))
            if not words or phrases.setdefault(words, kind) != kind:
                raise GastropathError(
                    f"{path.name}: “{text}” under {kind} is empty or in another list. Remove it."
                )
    codes = {_plain(c).replace(".", ""): kind for kind, some in file.codes.items() for c in some}
    return Keywords(phrases, codes)


def _parsed(text: str) -> _File:
    return _File.model_validate(tomllib.loads(text))
