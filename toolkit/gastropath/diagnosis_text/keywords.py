"""The keyword file, and text as the sequence of its phrases."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from gastropath.errors import GastropathError
from gastropath.storage.text import read_parsed

Class = Literal["M", "U", "D", "N"]
Role = Literal[
    "healthy",
    "unclear",
    "no_before",
    "no_list",
    "no_after",
    "history",
    "diagnosis",
    "stop",
    "or",
    "and",
    "filler",
    "descriptive",
    "marker",
]
Phrase = tuple[str, ...]

CLASSES: tuple[Class, ...] = ("M", "U", "D", "N")
"""The worst comes first."""
FINDINGS = {*CLASSES, "healthy", "unclear"}
DENIALS = ("no_before", "no_list")
JOINS = {"or", "and", "comma"}
KEYWORD_FILE = Path(__file__).with_name("keywords.toml")

_CODE = r"[a-z]\d[\da]\.\d+"
_ONLY_CODES = re.compile(r"(?:[a-z]\d[\da]\.?\d*(?:[\s,;/+]+|$))+")
_WORD = re.compile(rf"{_CODE}|(?<!\w)[a-z]\.|(?:[^\W_]|\*)+|\n|[^\s\-–—_'’\"“”%+>=•·]")
_ABBREVIATION = re.compile(r"\b[A-Z]{3,5}\b")
_SHORTHAND = {
    re.compile(r"(?:, | \()(?:endoscopic )?biops(?:y|ies)\)? *[-–—.\n]"): ", biopsy: ",
    re.compile(r"(?<=grade) *\n(?= *dysplas)|(?<=malignant) *\n(?= *(?:lymphoma|neoplas))"): " ",
    re.compile(r"(?:^|(?<=[,;.\n])) *\( ?[-−–] ?\)"): " no ",
    re.compile(r"\( ?[-−–] ?\)"): " negative,",
    re.compile(r"(?<!\w)[-−–]ve\b"): "negative",
    re.compile(r"[-–—](?= *(?:[,;.\n]|$))|(?<=[,;] )[-–](?=\w)"): " − ",
    re.compile(r"(?<![\w)?])\?+(?= ?\w)"): " r/o ",
    re.compile(r"(?<!ca)n['’]t\b"): " not",
}
_PUNCTUATION = dict.fromkeys(",()", "comma") | dict.fromkeys(";.", "end")
_PUNCTUATION |= {"\n": "line", "?": "question", ":": "colon"}


class Token(NamedTuple):
    kind: str
    """A `Class`, a `Role`, a kind of punctuation, or an unknown "word" or "abbreviation"."""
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
    def __init__(self, phrases: Mapping[Phrase, str], codes: Mapping[str, str]) -> None:
        self._kinds = phrases
        self._by_first_word: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            self._by_first_word[phrase[0]].append(phrase)
        self._patterns = [word for word in self._by_first_word if "*" in word]
        self._any_pattern = re.compile("|".join(map(translate, self._patterns)))
        self._codes = sorted(codes.items(), key=lambda code: -len(code[0]))
        self._starting_with = lru_cache(50_000)(self._candidates)

    def tokens(self, text: str) -> Iterator[Token]:
        plain = _plain(text).replace("*", " ")
        for shorthand, spelt in _SHORTHAND.items():
            plain = shorthand.sub(spelt, plain)
        if _ONLY_CODES.fullmatch(plain):
            yield from map(self._code, re.findall(r"[\w.]+", plain))
            return
        abbreviations = _abbreviations(text)
        words = _words(plain)
        start = 0
        while start < len(words):
            token, length = self._token(words, start)
            is_abbreviation = token.kind == "word" and token.text in abbreviations
            yield Token("abbreviation", token.text) if is_abbreviation else token
            start += length

    def _candidates(self, word: str) -> list[Phrase]:
        """The longest comes first."""
        first_words = [word]
        if self._any_pattern.match(word):
            first_words += [pattern for pattern in self._patterns if _is(word, pattern)]
        phrases = [one for first in first_words for one in self._by_first_word.get(first, ())]
        return sorted(phrases, key=_length, reverse=True)

    def _token(self, words: Sequence[str], start: int) -> tuple[Token, int]:
        word = words[start]
        for phrase in self._starting_with(word):
            here = words[start : start + len(phrase)]
            if len(here) == len(phrase) and all(map(_is, here[1:], phrase[1:])):
                return Token(self._kinds[phrase], " ".join(here)), len(phrase)
        if "." in word[1:]:
            return self._code(word), 1
        return Token(_PUNCTUATION.get(word, "word"), word), 1

    def _code(self, code: str) -> Token:
        bare = code.replace(".", "")
        return Token(next((k for start, k in self._codes if bare.startswith(start)), "U"), code)


def _abbreviations(text: str) -> set[str]:
    """Words in capitals, other than in a run of such words."""
    unshouted = re.sub(r"\b[A-Z]{2,}(?:[ ,.:]+[A-Z]+\b)+", " ", text)
    return {word.lower() for word in _ABBREVIATION.findall(unshouted)}


def _length(phrase: Phrase) -> tuple[int, int]:
    return len(phrase), len("".join(phrase).replace("*", ""))


def _is(word: str, pattern: str) -> bool:
    return fnmatchcase(word, pattern) if "*" in pattern else word == pattern


def read_keywords(path: Path | str | None = None) -> Keywords:
    """From a laboratory's keyword file, or else the shipped one, which also fills in its gaps."""
    shipped = _read(KEYWORD_FILE)
    own = _read(Path(path)) if path else shipped
    lacking = {kind: texts for kind, texts in shipped.phrases.items() if kind not in own.phrases}
    name = Path(path or KEYWORD_FILE).name
    phrases = _phrases(lacking, name) | _phrases(own.phrases, name)
    codes = {_plain(c).replace(".", ""): kind for kind, some in own.codes.items() for c in some}
    return Keywords(phrases, codes)


def _phrases(lists: Mapping[Literal[Class, Role], list[str]], name: str) -> dict[Phrase, str]:
    phrases: dict[Phrase, str] = {}
    for kind, texts in lists.items():
        for text in texts:
            words = tuple(_words(_plain(text)))
            if not words or phrases.setdefault(words, kind) != kind:
                raise GastropathError(
                    f"{name}: “{text}” under {kind} is empty or in another list. Remove it."
                )
    return phrases


def _read(path: Path) -> _File:
    remedy = f"Start from a copy of {KEYWORD_FILE}."
    return read_parsed(path, _parsed, "is no keyword file", remedy)


def _parsed(text: str) -> _File:
    return _File.model_validate(tomllib.loads(text))
