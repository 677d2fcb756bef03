"""The project's cases with their state, the most urgent first."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gastropath.cases.listed_case import stamp
from gastropath.errors import GastropathError
from gastropath.qupath.entries import Entry, cases_of
from gastropath.qupath.live_case import is_analysed, live_case
from gastropath.qupath.session import OpenImage, Session
from gastropath.qupath.tab.rows import Action, LinkRow
from gastropath.qupath.tab.state import (
    NEEDS_ATTENTION,
    NOT_ANALYSED,
    NOT_READ,
    SIGNED_URGENCY,
    CaseState,
    state_of,
)
from gastropath.scoring.assess import assess
from gastropath.storage.files import replace_files
from gastropath.version import __version__

_NOTE = "gastropath.state"
"""In the folder of a case's first image. It saves reading the case's objects again."""
_SECONDS_BETWEEN_LISTS = 1


def worklist(session: Session) -> list[dict[str, object]]:
    """QuPath gets the list as it fills, since the first reading of a large project takes long."""
    cases = cases_of(session.entries)
    shown = set(session.request["shown"])
    unsaved = [any(entry.id in shown for entry in case) for case in cases]
    states = [
        _as_in_the_tab(case, session.request.get("open")) if live else _noted(case)
        for case, live in zip(cases, unsaved, strict=True)
    ]
    last_sent = 0.0
    for index, case in enumerate(cases):
        if states[index]:
            continue
        if time.monotonic() - last_sent > _SECONDS_BETWEEN_LISTS:
            session.ask("worklist", cases=_listed(cases, states))
            last_sent = time.monotonic()
        as_saved = _stamp(case)
        states[index] = state = _read(session, case, passing=not unsaved[index])
        if not unsaved[index] and state is not NEEDS_ATTENTION and session.saving:
            _note(case, as_saved, state)
    return _listed(cases, states)


def case_title(case: Sequence[Entry]) -> str:
    return case[0].stated["case"] or case[0].name


def _listed(cases: list[list[Entry]], states: list[CaseState | None]) -> list[dict[str, object]]:
    known = [state or NOT_READ for state in states]
    pairs = sorted(zip(cases, known, strict=True), key=lambda pair: pair[1].urgency)
    return [_line(case, state) for case, state in pairs]


def _line(case: Sequence[Entry], state: CaseState) -> dict[str, object]:
    sites = dict.fromkeys(entry.stated["site"] or entry.name for entry in case)
    go = Action("Open", "open_case", {"image": case[0].id})
    return {
        "row": LinkRow(case_title(case), ", ".join(sites), state.text, state.tone, go),
        "images": [entry.id for entry in case],
        "analysed": state.analysed,
        "signed": state.urgency == SIGNED_URGENCY,
    }


def _as_in_the_tab(case: Sequence[Entry], view: Mapping[str, Any] | None) -> CaseState | None:
    if view and view["images"] == [entry.id for entry in case]:
        return CaseState(**view["state"])
    return None


def _read(session: Session, case: Sequence[Entry], passing: bool) -> CaseState:
    try:
        images = [OpenImage(session, entry, passing) for entry in case]
        read = live_case(images)
        state = state_of(assess(read).result, all(map(is_analysed, read.slides)))
    except GastropathError:
        state = NEEDS_ATTENTION
    session.close()  # or every slide of the project would stay open
    return state


def _stamp(case: Sequence[Entry]) -> str:
    saved = [(entry.id, entry.stated, stamp(str(entry.data_file))) for entry in case]
    return repr((__version__, saved))


def _note_file(case: Sequence[Entry]) -> Path:
    return case[0].folder / _NOTE


def _noted(case: Sequence[Entry]) -> CaseState | None:
    if not any(entry.data_file.exists() for entry in case):
        return NOT_ANALYSED
    with suppress(OSError, ValueError, LookupError, TypeError):
        note = json.loads(_note_file(case).read_bytes())
        if note["stamp"] == _stamp(case):
            return CaseState(**note["state"])
    return None


def _note(case: Sequence[Entry], as_saved: str, state: CaseState) -> None:
    note = {"stamp": as_saved, "state": asdict(state)}
    with suppress(OSError):  # without it, the case is only read again
        replace_files({_note_file(case): json.dumps(note).encode()})
