"""The stain that a slide's name or a sheet's cell names. Only H&E is scored."""

import re

_HE = r"he|hes|h\W?&\W?e|h[\W_]and[\W_]e|h[+_.-]e|ha?ematoxylin[\W_]*(and[\W_])?eosin"
_OTHER = (
    r"gie(m|msa)?|warthin([\W_]starry)?|steiner|(d|ab)?[\W_]?pas(d|[\W_]?ab)?|alcian([\W_]blue)?"
    r"|mucicarmine|congo([\W_]red)?|perls?|trichrome|grocott|gms|ziehl([\W_]neelsen)?|toluidine"
    r"|ihc|immuno|ish|eber|cmv|her[\W_]?2|ki[\W_]?67|mib[\W_]?1|p53|pd[\W_]?l1|cldn[\W_]?18|claudin"
    r"|mlh1|pms2|msh[26]|cdx2|dog1|s100|muc\d+(ac)?|cd\d{1,3}|ck\d{0,2}|pan[\W_]?ck|(cyto)?keratin"
    r"|ae1([\W_]?ae3)?|chromogranin|synaptophysin|gastrin|helicobacter|h[\W_]?pylori|hp"
)
_AMBIGUOUS = re.compile(
    r"(?: ?(?:hp|h[\W_]?pylori|helicobacter|cmv|gastrin|steiner|perl|congo|claudin|ck))+",
    re.IGNORECASE,
)


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?=[^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


_HE_WORD = _word(_HE)
_OTHER_WORD = _word(_OTHER)


def is_he(text: str) -> bool:
    """“He” may be a patient."""
    return any(found[0] != "He" for found in _HE_WORD.finditer(text))


def other_stain_in(name: str) -> str | None:
    """As the name spells it. A name that also says H&E has none."""
    words = [found[0] for found in _OTHER_WORD.finditer(name)]
    return " ".join(words) if words and not is_he(name) else None


def is_ambiguous(stain: str) -> bool:
    """An H&E slide too may be named “HP”, for what it shows, or “Steiner”, for its patient."""
    return bool(_AMBIGUOUS.fullmatch(stain))


def without_stains(name: str) -> str:
    return _OTHER_WORD.sub(" ", _HE_WORD.sub(" ", name))
