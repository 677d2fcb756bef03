"""Reading a biopsy's site from its own name and from its specimen's."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Literal

Site = Literal["antrum", "incisura", "corpus"]
Basis = Literal["word", "code", "elsewhere", "question", "unknown", "unstated"]
"""A site comes from a word or a code. Else the text names another place, raises a question, says
that the site is not known, or says nothing."""

_SITE_WORDS: dict[Site, str] = {
    "antrum": r"(magen)?antr(um(biopsien?|schleimhaut)?|al|ale|o|e)|prepyloric|антрум"
    r"|антральн\w+|\w*(胃[窦竇]|前庭|전정부)\w*",
    "incisura": r"incisur(a|e|al)|angul(us|aris|ar|o)|угол|\w*(胃角|위각부)\w*",
    "corpus": r"(magen)?[ck]orpus(biopsien?|schleimhaut)?|body|corpo|corps|cuerpo|тело"
    r"|\w*(胃[体體]|体部|체부)\w*",
}
_OTHER_PLACES = (
    r"duoden\w*|bulb(us)?|(o?e|o)so(ph|f)ag\w*|barrett\w*|[ck]ardias?|fundus|fundic|g[eo]j|[eo]gj"
    r"|ile(um|al)|jejun\w*|[ck]olon(ic)?|sigm(a|oid)|ca?ecum|re[ck]t(um|al)|ampull\w+|pancrea\w+"
    r"|uter(us|ine)|elsewhere|\w*(十二指[肠腸]|食[道管]|[贲噴賁][门門]|胃底)\w*"
)
_FILLERS = (
    r"biops\w+|bx|stomach|gastri[cq]\w*|magen|estomac|estomago|stomaco|胃|mucosa\w*|tissue|site"
    r"|specimen|fragments?|pieces?|slide|case|region|sydney|endoscop\w+|forceps"
    r"|he|of|the|and|from"
)
_DETAILS = r"[a-z]|(less|great)er|curv\w+|(ant|post)erior|wall|proximal|distal|mid|jar|pot|block"
"""Words that tell specimens apart, and name no other place."""
_UNKNOWN = re.compile(r"\b(unknown|unspecified|not (known|stated|given))\b")
_CODES: dict[str, Site] = {
    "a1": "antrum",
    "a2": "antrum",
    "a3": "incisura",
    "c1": "corpus",
    "c2": "corpus",
}
_LEVEL = re.compile(
    r"(?<![^\W_])((levels?|sections?|serials?|cut|recuts?|deepers?|stufe|schnitt|niveau)"
    r"(?![^\W\d_])\s*(\d+(\s*-\s*\d+)?|[ivx]{1,4}\b)?|l\d\b)",
    re.IGNORECASE,
)
_AND = r"\s*([+&/]|\b(and|und|et|y)\b)\s*"
_IN_THE_STOMACH = r"[ck]ardias?|fundus|fundic|\w*([贲噴賁][门門]|胃底)\w*"
_NOT_A_PLACE = re.compile(r"fundic[\s-]gland|\bh\s*&\s*e\b|\bx\s*\d+\b")


@dataclass(frozen=True)
class SiteReading:
    site: Site | None
    basis: Basis
    how: str
    """In words, for a reviewer."""
    may_be_stomach: bool = True


@dataclass(frozen=True)
class _Clues:
    """What one text holds."""

    sites: dict[Site, str]
    """With the word that names each."""
    other_places: list[str]
    codes: list[str]
    strange: list[str]
    """Words that we do not know, and that may therefore name another place."""
    marks: tuple[str, ...]
    """All that tells it from another text for the same site."""
    says_unknown: bool


def without_level(text: str) -> str:
    """The text less such parts as "level 2", which differ between sections of one biopsy."""
    return " ".join(_LEVEL.sub("", text).split()).strip(" ,;:_-")


@cache
def _clues(text: str) -> _Clues:
    decomposed = unicodedata.normalize("NFKD", without_level(text).casefold())
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    plain = _NOT_A_PLACE.sub(" ", unicodedata.normalize("NFC", unaccented))
    plain = plain.replace("pre-pyloric", "prepyloric")
    says_unknown = bool(_UNKNOWN.search(plain))
    plain = _UNKNOWN.sub(" ", plain)
    sites: dict[Site, str] = {}
    other_places, strange, marks = [], [], []
    for word in re.findall(r"(?<![^\W_])[a-z]\d+|[^\W\d_]+|\d+", plain):
        named = [site for site, pattern in _SITE_WORDS.items() if re.fullmatch(pattern, word)]
        sites.update(dict.fromkeys(named, word))
        if re.fullmatch(_OTHER_PLACES, word):
            other_places.append(word)
        elif named or re.fullmatch(_FILLERS, word):
            continue
        elif re.fullmatch(r"d[1-4]|\D+", word) and not re.fullmatch(_DETAILS, word):
            strange.append(word)
        marks.append(word)
    if "incisura" in sites:
        sites.pop("antrum", None)
    if sites:
        joined = (rf"{_AND}{word}\b|\b{word}{_AND}" for word in strange)
        other_places += compress(strange, (re.search(pattern, plain) for pattern in joined))
    codes = sorted(_CODES.keys() & marks)
    return _Clues(sites, other_places, codes, strange, tuple(marks), says_unknown)


def marks_in(text: str) -> tuple[str, ...]:
    """What `text` says besides a site, a level and words such as "biopsy"."""
    return _clues(text).marks


def is_site_name(text: str) -> bool:
    """Whether the text is just a place's name, unlike a note such as "foreign body reaction"."""
    clues = _clues(text)
    if clues.other_places:
        notes = set(clues.strange) - {"possible", "probable", "contaminant", "contamination"}
        return not notes and "fundic" not in clues.other_places
    words = set(re.findall(r"[^\W\d_]{2,}", without_level(text)))
    return bool(read_site(text).site) and all(_clues(word).sites for word in words)


def read_site(name: str, classification: str = "", specimen: str = "") -> SiteReading:
    """From an outline's name and class, and the heading of its specimen.

    Words outrank codes, since laboratories also number their blocks A1 and C1.
    """
    own = _clues(f"{name} {classification}")
    jar = _clues(specimen)
    if own.sites or own.other_places:
        return _from_words(own, jar)
    if (jar.sites or jar.other_places) and not own.says_unknown:
        return _from_words(jar, jar)
    both = _clues(f"{name} {classification} {specimen}")
    if both.says_unknown:
        return SiteReading(None, "unknown", "its site is not known")
    if both.codes:
        return _from_codes(both)
    if jar.strange:
        return SiteReading(None, "question", f"“{jar.strange[0]}” is no site that we know")
    return SiteReading(None, "unstated", "its name gives no site")


def _from_words(clues: _Clues, jar: _Clues) -> SiteReading:
    """A jar with several sites leaves the choice among them to its outlines."""
    if not clues.sites:
        place = clues.other_places[0]
        gastric = bool(re.fullmatch(_IN_THE_STOMACH, place))
        return SiteReading(None, "elsewhere", f"“{place}” is not a Sydney site", gastric)
    site, word = next(iter(clues.sites.items()))
    words = [*clues.sites.values(), *clues.other_places]
    in_jar = site in jar.sites or {site, *jar.sites} == {"antrum", "incisura"}
    if not in_jar:
        words += [*jar.sites.values(), *jar.other_places]
    if len(words) > 1:
        return SiteReading(None, "question", f"{' and '.join(words)} name different sites")
    if "incisura" in jar.sites and site == "antrum":
        site, word = "incisura", jar.sites["incisura"]
    return SiteReading(site, "word", f"from the word “{word}”")


def _from_codes(clues: _Clues) -> SiteReading:
    spelt = [code.upper() for code in clues.codes]
    sites = {_CODES[code] for code in clues.codes}
    if clues.strange:
        how = f"“{clues.strange[0]}” beside {spelt[0]} may name another place"
        return SiteReading(None, "question", how)
    if len(sites) > 1:
        return SiteReading(None, "question", f"{' and '.join(spelt)} name different sites")
    return SiteReading(sites.pop(), "code", f"from the code {' '.join(spelt)}")
