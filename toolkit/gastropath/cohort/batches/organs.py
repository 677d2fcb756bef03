"""Which organ a specimen heading names."""

import re

from gastropath.objects.sites import read_site
from gastropath.sheets import fold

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


def organs_named(text: str) -> str:
    """Several are joined by “and”, which no model serves."""
    folded = fold(text)
    return " and ".join(organ for organ, words in _PATTERNS.items() if words.search(folded))


def organ_of(heading: str) -> str:
    """An unknown organ is called by its heading. “Corpus” is gastric, but not “uterine corpus”."""
    gastric_site = len(heading.split()) == 1 and read_site(heading).site
    return organs_named(heading) or (STOMACH if gastric_site else fold(heading))
