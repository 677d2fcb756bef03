"""The case number and site that an image's name tells, as in "B24-117 antrum.svs"."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from gastropath.objects.sites import is_site_name
from gastropath.qupath.entries import Entry

_SUFFIX = re.compile(r"(\.ome)?\.[a-z]{3,6}$", re.IGNORECASE)
_STAIN = re.compile(r"(?<![^\W_])h\s*&?\s*e(?![^\W_])", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s_,-]+")
_CASE_NUMBER = re.compile(r"\d.*\d.*\d")
_ENDS_WITH_A_WORD = re.compile(r"[^\W\d_]{2}$")
_JAR = re.compile(r"[\s_,-]+([a-z]\d?|\d)$", re.IGNORECASE)


def proposals(entries: Sequence[Entry]) -> dict[str, dict[str, str]]:
    """By entry id, what its name adds to its metadata. Images that were worked on get nothing."""
    proposed = {}
    for entry in entries:
        stated = {key.strip().casefold() for key in entry.metadata}
        told = {key: text for key, text in told_by(entry.name).items() if key not in stated}
        if told and not _has_objects(entry):
            proposed[entry.id] = told
    return proposed


def with_proposals(entries: Sequence[Entry], proposed: dict[str, dict[str, str]]) -> list[Entry]:
    return [
        replace(entry, metadata={**entry.metadata, **proposed.get(entry.id, {})})
        for entry in entries
    ]


@cache
def told_by(name: str) -> dict[str, str]:
    """A name tells only if it is a number and then a site in words, with no other stain's name."""
    stem = _STAIN.sub("", _SUFFIX.sub("", name))
    starts = [0, *(separator.end() for separator in _SEPARATORS.finditer(stem))]
    for start in starts:
        site = _SEPARATORS.sub(" ", stem[start:]).strip()
        first_word = site.partition(" ")[0]
        if first_word.isalpha() and is_site_name(first_word):
            return _with_case(stem[:start].strip(" _,-"), site) if is_site_name(site) else {}
    return {}


def _with_case(before: str, site: str) -> dict[str, str]:
    """A jar's letter or number belongs to the specimen. A case number has three digits or more."""
    if _ENDS_WITH_A_WORD.search(before):
        return {}
    if jar := _JAR.search(before):
        before, site = before[: jar.start()], f"{jar[1]} {site}"
    return {"site": site} | ({"case": before} if _CASE_NUMBER.search(before) else {})


def _has_objects(entry: Entry) -> bool:
    """Also where QuPath's summary of the saved objects cannot be read."""
    if not entry.data_file.exists():
        return False
    try:
        counts = json.loads((entry.folder / "summary.json").read_bytes())["hierarchy"]
        return bool(counts["objectTypeCounts"].keys() - {"Root objects"})
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return True
