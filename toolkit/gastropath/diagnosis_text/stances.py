"""Whether a sentence states a finding, denies it or leaves it in doubt.

A sentence is given as the kinds of its tokens. There are too many ways to deny a cancer to list
them, so a finding counts as stated only where the words round it are all known.
"""

from itertools import takewhile
from typing import Literal

from gastropath.diagnosis_text.keywords import DENIALS, FINDINGS, JOINS

Stance = Literal["stated", "denied", "doubtful"]

_UNKNOWN = {"word", "abbreviation"}
_OTHER_WORDS = {*_UNKNOWN, "descriptive", "diagnosis"}
_NEGATIONS = {*DENIALS, "no_after"}


def stance_of(kinds: list[str], index: int) -> Stance:
    before = kinds[:index]
    after = kinds[index + 1 :]
    if after[:1] == ["question"]:
        return "doubtful"
    stance = _denial_after(kinds[index], after) or _denial_before(before, kinds[index], after)
    if stance:
        return stance
    is_plain = _opens_plainly(before) and _closes_plainly(after)
    return "stated" if is_plain else "doubtful"


def _opens_plainly(before: list[str]) -> bool:
    """Unlike “mother had” and “insufficient evidence of”."""
    telling = [kind for kind in before if kind not in ("filler", "colon")]
    return not set(telling) & {*_UNKNOWN, "history"} and telling[-1:] != ["U"]


def _closes_plainly(after: list[str]) -> bool:
    """Up to the second comma, beyond which words seldom take a finding back."""
    own, following = [*_phrases(after), []][:2]
    if "history" in after or "question" in own or _UNKNOWN & set(own):
        return False
    if _is_in_heading(after) or _ends_a_denied_name(own):
        return False
    if own[:1] == ["colon"] and own[1:2] not in (["descriptive"], ["filler"]):
        return False
    if _is_bare_denial(own) or _is_bare_denial(following):
        return False
    return not set(following) & _UNKNOWN or not set(following) <= {*_UNKNOWN, "filler"}


def _is_in_heading(after: list[str]) -> bool:
    """As in “malignant ulcer, biopsy: gastritis”."""
    return "colon" in after and bool({"N", "healthy"} & set(after[after.index("colon") :]))


def _ends_a_denied_name(phrase: list[str]) -> bool:
    """As after “signet ring” in “signet ring cell carcinoma is not seen”."""
    denials = [n for n, kind in enumerate(phrase) if kind in ("no_after", "no_before")]
    if not denials:
        return False
    denied = set(phrase[: denials[0]])
    return bool(denied & {"M", "unclear"}) and not denied & {"N", "marker"}


def _phrases(kinds: list[str]) -> list[list[str]]:
    phrases: list[list[str]] = [[]]
    for kind in kinds:
        if kind == "comma":
            phrases.append([])
        else:
            phrases[-1].append(kind)
    return phrases


def _is_bare_denial(phrase: list[str]) -> bool:
    """A denial with nothing of its own to deny, unlike “negative for HER2”."""
    return bool(_NEGATIONS & set(phrase)) and not set(phrase) & {*FINDINGS, "marker"}


def _denial_before(before: list[str], kind: str, after: list[str]) -> Stance | None:
    cues = [n for n, earlier in enumerate(before) if earlier in _NEGATIONS]
    if not cues:
        return None
    cue = before[cues[-1]]
    between = [other for other in before[cues[-1] + 1 :] if other not in ("filler", "colon")]
    if between[:1] == ["comma"]:
        return None if cues[-1] else "doubtful"
    if "stop" in between:
        return "doubtful" if between[0] == "stop" else None
    if cue == "no_after":
        return None if before[: cues[-1]][-1:] in (["N"], ["marker"]) else "doubtful"
    return _reach(cue, kind, between, after)


def _reach(cue: str, kind: str, between: list[str], after: list[str]) -> Stance:
    """Whether a denial carries over `between` to a finding of this `kind`."""
    while between and between[-1] == kind:
        between = between[:-1]
    if not between or between[-1] == "or":
        return "denied"
    rest = list(takewhile(lambda other: other not in _NEGATIONS, after))
    if between[-1] == "and":
        return "denied" if cue == "no_list" and not _OTHER_WORDS & set(rest) else "doubtful"
    if between[-1] == "comma":
        items = list(takewhile(lambda other: other not in ("or", "and"), rest))
        is_list = rest[len(items) :][:1] == ["or"] or (cue == "no_list" and items != rest)
        if is_list and not _OTHER_WORDS & set(items):
            return "denied"
    return "doubtful"


def _denial_after(finding: str, after: list[str]) -> Stance | None:
    """As in “dysplasia or malignancy is not seen” and “dysplasia: no”.

    Its reach is in doubt back over a list's commas, and where more words follow it.
    """
    kinds = [kind for kind in after if kind not in ("filler", "colon")]
    joins: list[str] = []
    while len(kinds) > 1 and kinds[0] in JOINS and kinds[1] in FINDINGS:
        if kinds[:2] == ["and", "N"] and not joins:
            return None
        joins.append(kinds[0])
        kinds = kinds[2:]
    ends = kinds[1:2] in ([], ["comma"])
    if kinds[:1] != ["no_after"]:
        is_answer = after[:1] == ["no_before"] or after[:2] == ["colon", "no_before"]
        return "denied" if ends and is_answer else None
    if joins[-1:] == ["comma"]:
        stands_apart = joins == ["comma"] and (finding != "M" or after[1] == "N")
        return None if stands_apart else "doubtful"
    return "denied" if ends and "comma" not in joins else "doubtful"
