"""Reading a biopsy's site from what it is called."""

import re
from dataclasses import dataclass
from typing import Literal

Site = Literal["antrum", "incisura", "corpus"]

_WORDS: dict[Site, tuple[str, ...]] = {
    "antrum": ("antrum", "antral", "antro", "antre"),
    "incisura": ("incisura", "incisure", "incisural", "angulus", "angularis", "angular"),
    "corpus": ("corpus", "body", "korpus", "corpo", "corps", "cuerpo"),
}
_CODES: dict[str, Site] = {
    "a1": "antrum",
    "a2": "antrum",
    "a3": "incisura",
    "c1": "corpus",
    "c2": "corpus",
}
_ELSEWHERE = re.compile(
    "duoden.*|bulb|o?esophag.*|cardia|fundus|fundic|ileum|ileal|jejun.*|colon|colonic|rect(um|al)"
)
_SECTION = re.compile(r"\b(level|section|serial|cut|recut|deeper)\b\s*\d*")


@dataclass(frozen=True)
class SiteReading:
    site: Site | None
    how: str
    """For the report."""
    key: str
    """Equal for serial sections of one biopsy."""


def is_site_name(text: str) -> bool:
    """Whether the text names a site, unlike a note such as "foreign body reaction"."""
    words = set(re.findall(r"[^\W\d_]{2,}", _SECTION.sub("", text.casefold())))
    other = words.difference(*_WORDS.values())
    return bool(read_site(text).site) and not other


def read_site(name: str, classification: str = "", slide_site: str = "") -> SiteReading:
    """Words outrank codes, since laboratories also number cassettes A1 and C1."""
    text = " ".join([name, classification, slide_site]).casefold()
    words = re.findall(r"[^\W\d_]+", text)
    key = " ".join(re.findall(r"[^\W_]+", _SECTION.sub("", (name or classification).casefold())))
    if elsewhere := next(filter(_ELSEWHERE.fullmatch, words), None):
        return SiteReading(None, f"“{elsewhere}” is not a Sydney site", key)
    named = {site: word for word in words for site, known in _WORDS.items() if word in known}
    if "incisura" in named:
        named.pop("antrum", None)
    codes = sorted(_CODES.keys() & re.findall(r"[^\W_]+", text))
    if len(named) == 1:
        ((site, word),) = named.items()
        return SiteReading(site, f"from the word “{word}”", key)
    if not named and len({_CODES[code] for code in codes}) == 1:
        spelt = " ".join(codes)
        return SiteReading(_CODES[codes[0]], f"from the code {spelt.upper()}", spelt)
    if clues := list(named.values()) or [code.upper() for code in codes]:
        return SiteReading(None, f"{' and '.join(clues)} name different sites", key)
    return SiteReading(None, "the name gives no site", key)
