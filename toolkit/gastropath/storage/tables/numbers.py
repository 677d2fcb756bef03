"""Numbers as they are written in different countries."""

import math
import re
from collections.abc import Iterable
from typing import Literal

Mark = Literal[".", ","]


class Exact(str):
    """The text of a workbook's numeric cell, whose point can only be a decimal point."""


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping}\s'’]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_PATTERNS: dict[Mark, re.Pattern[str]] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_INTEGER, _POINTED = re.compile(r"\d{1,15}"), re.compile(r"\d{1,15}\.(\d\d?|\d{4,})")
_SIGNS = str.maketrans("−－．，％", "--.,%")
_GROUPING = {".": re.compile(r"[,\s'’]"), ",": re.compile(r"[.\s'’]")}


def readings(text: str) -> dict[Mark, float]:
    """The value under each decimal mark that `text` can be read with. `41%` is 41."""
    if _INTEGER.fullmatch(text):
        return {".": float(text), ",": float(text)}
    if _POINTED.fullmatch(text):
        return {".": float(text)}
    bare = text.translate(_SIGNS).removesuffix("%").strip()
    values = {
        mark: float(_GROUPING[mark].sub("", bare).replace(mark, "."))
        for mark, pattern in _PATTERNS.items()
        if (mark == "." or not isinstance(text, Exact)) and pattern.fullmatch(bare)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def marks_proven(texts: Iterable[str]) -> set[Mark]:
    """The decimal marks of those `texts` that can be read in one way only."""
    typed = {text for text in texts if not isinstance(text, Exact)}
    return {mark for found in map(readings, typed) if len(found) == 1 for mark in found}
