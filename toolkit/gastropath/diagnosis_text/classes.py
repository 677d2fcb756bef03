"""Which findings a diagnosis states, denies or leaves in doubt."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Literal

from gastropath.diagnosis_text.keywords import CLASSES, Class, Keywords, Token, read_keywords

Stance = Literal["stated", "denied", "doubtful"]

_FINDINGS = {*CLASSES, "healthy", "unclear"}
_JOINS = {"or", "and", "comma"}
_shipped_keywords = cache(read_keywords)


@dataclass(frozen=True)
class Classified:
    label: Class
    reason: str
    """The words that decided it, for a reviewer."""


def classify(text: str, keywords: Keywords | None = None) -> Classified:
    """The worst class that `text` states. Where a denial's reach is in doubt, that is U."""
    reasons: dict[str, str] = {}
    for clause in _clauses((keywords or _shipped_keywords()).tokens(text)):
        kinds = [token.kind for token in clause]
        for index, token in enumerate(clause):
            if token.kind in _FINDINGS:
                reasons.setdefault(*_finding(token, _stance(kinds, index)))
    if "unclear" in reasons and "D" not in reasons:
        reasons.setdefault("U", reasons["unclear"])
    label = next((label for label in CLASSES if label in reasons), None)
    return Classified(label, reasons[label]) if label else Classified("U", "no keyword matches")


def _finding(token: Token, stance: Stance) -> tuple[str, str]:
    if stance == "denied":
        return "unclear" if token.kind == "healthy" else "N", f"“{token.text}” is denied"
    if token.kind in ("N", "healthy"):
        return "N", f"“{token.text}”"
    if stance == "doubtful":
        return "U", f"“{token.text}” may not be a finding"
    return token.kind, f"“{token.text}”"


def _clauses(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """The lines below “negative for:” may be its list, so they are joined as if by commas."""
    clause: list[Token] = []
    listing = False
    for token in tokens:
        if token.kind not in ("stop", "line"):
            clause.append(token)
        elif token.kind == "line" and _unfinished(clause):
            listing = listing or clause[-1].kind not in _JOINS
        elif token.kind == "line" and listing:
            clause.append(Token("comma", ""))
        else:
            yield clause
            clause = []
            listing = False
    yield clause


def _unfinished(clause: list[Token]) -> bool:
    """Whether a line break here only wraps a sentence, as after “negative for” or “no sign of”."""
    if not clause:
        return False
    last = clause[-1]
    if last.kind == "filler":
        return [token.kind for token in clause if token.kind != "filler"][-1:] == ["no_before"]
    return last.kind in _JOINS or (last.kind == "no_before" and " " in last.text)


def _stance(kinds: list[str], index: int) -> Stance:
    if kinds[index + 1 : index + 2] == ["question"]:
        return "doubtful"
    if stance := _denial_after(kinds[index + 1 :]):
        return stance
    cues = [n for n in range(index) if kinds[n] in ("no_before", "history")]
    if not cues:
        return "stated"
    between = [kind for kind in kinds[cues[-1] + 1 : index] if kind != "filler"]
    if kinds[cues[-1]] == "history":
        return "doubtful"
    if between[:1] == ["comma"]:
        return "stated"
    return _reach(kinds[index], between, kinds[index + 1 :])


def _reach(kind: str, between: list[str], after: list[str]) -> Stance:
    """Whether a denial carries over `between` to a finding of this `kind`."""
    while between and between[-1] == kind:
        between = between[:-1]
    if not between or between[-1] == "or":
        return "denied"
    rest = list(takewhile(lambda k: k not in ("no_before", "no_after"), after))
    if between[-1] == "and":
        return "doubtful" if "word" in rest else "denied"
    if between[-1] == "comma":
        items = list(takewhile(lambda k: k not in ("or", "and"), rest))
        if len(items) < len(rest) and "word" not in items:
            return "denied"
    return "doubtful"


def _denial_after(after: list[str]) -> Stance | None:
    """As in “dysplasia or malignancy is not seen” and “dysplasia: no”.

    Its reach is in doubt back over a list's commas, and where more words follow it.
    """
    kinds = [kind for kind in after if kind != "filler"]
    joins: list[str] = []
    while len(kinds) > 1 and kinds[0] in _JOINS and kinds[1] in _FINDINGS:
        if kinds[:2] == ["and", "N"] and not joins:
            return None
        joins.append(kinds[0])
        kinds = kinds[2:]
    ends = kinds[1:2] in ([], ["comma"])
    if kinds[:1] != ["no_after"]:
        return "denied" if ends and after[:1] == ["no_before"] else None
    if joins[-1:] == ["comma"]:
        return None
    return "denied" if ends and "comma" not in joins else "doubtful"
