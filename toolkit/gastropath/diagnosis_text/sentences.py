"""A diagnosis as sentences, each under the heading that it stands below."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from gastropath.diagnosis_text.keywords import DENIALS, FINDINGS, JOINS, Token

Heading = Literal["diagnosis", "history", "unknown", "neutral"]

_LONGEST_SHORTENED_WORD = 5
_WRAPS_AFTER = {*JOINS, "colon", "filler", "word"}


def sentences_of(tokens: Iterable[Token]) -> list[list[Token]]:
    """A sentence that is a bare denial, as in “Malignancy. No.”, answers the one before it."""
    sentences: list[list[Token]] = []
    for sentence in _split(tokens):
        kinds = {token.kind for token in sentence} - {"filler"}
        if sentences and kinds and kinds <= {*DENIALS, "no_after"}:
            sentences[-1] += [Token("comma", ""), *sentence]
        elif sentence:
            sentences.append(sentence)
    return sentences


def heading_of(sentence: list[Token]) -> Heading | None:
    """What the words before the sentence's first colon announce, if they are a heading."""
    kinds = [token.kind for token in sentence]
    if "colon" not in kinds:
        return None
    before = set(kinds[: kinds.index("colon")])
    if before & FINDINGS:
        return None
    if "history" in before:
        return "unknown" if "descriptive" in before else "history"
    if before & {"word", "abbreviation", "no_after", *DENIALS}:
        return "unknown"
    return "diagnosis" if "diagnosis" in before else "neutral"


def _split(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """The lines below “negative for:” may be its list, so they are joined as if by commas."""
    sentence: list[Token] = []
    listing = False
    for token, following in pairwise([*tokens, Token("end", "")]):
        if token.kind not in ("end", "line"):
            sentence.append(token)
        elif token.text == "." and _is_shortened(sentence):
            continue
        elif token.kind == "line" and _is_heading(sentence):
            sentence.append(Token("colon", ""))
        elif token.kind == "line" and _awaits_finding(sentence):
            listing = True
        elif token.kind == "line" and sentence and sentence[-1].kind in _WRAPS_AFTER:
            continue
        elif token.kind == "line" and listing:
            sentence.append(Token("comma", ""))
        elif token.kind == "line" and following.kind in ("or", "and"):
            continue
        elif token.text != "." and _denial_may_run_on(sentence, following):
            sentence.append(Token("word", ""))
        else:
            yield sentence
            sentence = []
            listing = False
    yield sentence


def _denial_may_run_on(sentence: list[Token], following: Token) -> bool:
    """Over a line break or a semicolon, as within “no MALT lymphoma”."""
    if not any(token.kind in DENIALS for token in sentence):
        return False
    return sentence[-1].kind in ("M", "D", "descriptive") and following.kind in ("M", "D", "filler")


def _is_shortened(sentence: list[Token]) -> bool:
    """Whether a full stop here may only shorten a word, as in “neg.” and “no evid.”."""
    if not sentence:
        return False
    last = sentence[-1]
    is_short = last.text.isalpha() and len(last.text) <= _LONGEST_SHORTENED_WORD
    if last.kind == "word":
        return is_short
    return (is_short or last.kind in (*DENIALS, "history")) and _awaits_finding(sentence)


def _is_heading(sentence: list[Token]) -> bool:
    kinds = {token.kind for token in sentence} - {"filler", "descriptive"}
    return bool(kinds) and kinds <= {"history", "diagnosis"}


def _awaits_finding(sentence: list[Token]) -> bool:
    """As after “negative for” or “no sign of”, but not after the answer in “dysplasia: no”."""
    kinds = [token.kind for token in sentence]
    while kinds and kinds[-1] not in (*DENIALS, "history"):
        if kinds.pop() in FINDINGS:
            return False
    is_answer = kinds[-2:] == ["colon", "no_before"] and len(kinds) == len(sentence)
    return bool(kinds) and not is_answer
