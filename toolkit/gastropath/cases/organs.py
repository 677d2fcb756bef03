"""Which organ a specimen heading names."""

import re

from gastropath.objects.sites import read_site
from gastropath.storage.tables import fold

STOMACH, COLORECTUM = "stomach", "colorectum"

_WORDS = {
    STOMACH: r"stomach|gastri[cq]\w*|magen|est[oóô]mago|estomac|stomaco",
    COLORECTUM: r"colorect\w*|(recto)?sigmoid|[ck][oóô]lon(ic)?|re[ck]t(um|al)|ca?ec(um|al)"
    r"|large (bowel|intestine)",
    "oesophagus": r"\w*[eö]sophag\w*",
    "duodenum": r"\w*duoden\w*|ampulla\w*",
    "small bowel": r"ile(um|al|oc\w+)|jejun\w*|small (bowel|intestine)",
    "anus": r"anus|anal",
    "appendix": r"appendix",
    "liver": r"liver",
    "pancreas": r"pancrea\w*",
    "lymph node": r"lymph nodes?",
}
_PATTERNS = {organ: re.compile(rf"\b({words})\b") for organ, words in _WORDS.items()}
_SAYS_NO_ORGAN = re.compile(
    r"\b(biops\w+|bx|mucosa\w*|polyps?|ulcers?|(less|great)er|curv\w+|(ant|post)erior|wall"
    r"|upper|lower|mid|proximal|distal|of|the|and|x?\d+)\b|[\W_]"
)
_GASTRIC_TOO = re.compile(r"cardia|fundus|(pre)?pylor(us|ic)")


def organs_named(text: str) -> str:
    """Several are joined by “and”, which no model serves."""
    folded = fold(text)
    return " and ".join(organ for organ, words in _PATTERNS.items() if words.search(folded))


def organ_of(heading: str) -> str:
    """An unknown organ is called by its heading. “Corpus” is gastric, but not “uterine corpus”."""
    return organs_named(heading) or (STOMACH if _is_gastric_site(heading) else fold(heading))


def organ_of_site(site: str) -> str:
    """Empty for a site such as “A1”, which may be any organ's cassette."""
    worded = not re.search(r"\b[ac]\d", fold(site)) and _is_gastric_site(site)
    return organs_named(site) or (STOMACH if worded else "")


def _is_gastric_site(text: str) -> bool:
    words = _SAYS_NO_ORGAN.sub(" ", fold(text)).split()
    return bool(words) and all(_GASTRIC_TOO.fullmatch(w) or read_site(w).site for w in words)
