"""Watching a folder, and running a batch's round whenever something in it has changed."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Event

from gastropath.batches.arrivals import Arrivals
from gastropath.batches.listing import Intake, Listing
from gastropath.batches.summary import BatchResult
from gastropath.cases.case_folder import OBJECTS_FILE
from gastropath.cases.listed_case import stamp
from gastropath.cases.store import CaseStore
from gastropath.errors import GastropathError
from gastropath.storage.folder import RESULT_FILE

logger = logging.getLogger(__name__)

Round = Callable[[Listing, Mapping[str, str]], BatchResult]
"""It takes the cases, and why some of them have to wait."""

_LOOKS_IN_A_WAIT = 4


@dataclass(frozen=True)
class Watch:
    """How `batch` watches. It goes on until `stop` is set or Ctrl-C is pressed."""

    quiet_seconds: float = 20
    """For how long a slide must lie unchanged."""
    on_round: Callable[[BatchResult], object] = lambda result: None
    on_problem: Callable[[str], object] = logger.warning
    """Told when the cases cannot be listed or stored. Watching goes on."""
    stop: Event = field(default_factory=Event)


def watch_rounds(intake: Intake, run_round: Round, watch: Watch) -> None:
    arrivals = Arrivals(watch.quiet_seconds)
    first_round = time.monotonic() + watch.quiet_seconds * (1 + 1 / _LOOKS_IN_A_WAIT)
    last_state: object = None
    last_problem = None
    while not watch.stop.is_set():
        try:
            listing = intake.listing()
            awaited = {case.case: why for case in listing.cases if (why := arrivals.awaited(case))}
            settled = [arrivals.stamps(case) for case in listing.cases if case.case not in awaited]
            inputs = (listing, awaited, settled)
            is_new = (inputs, _results(intake, listing)) != last_state
            if is_new and time.monotonic() >= first_round:
                watch.on_round(run_round(listing, awaited))
                last_state = (inputs, _results(intake, listing))
            last_problem = None
        except GastropathError as error:
            if str(error) != last_problem:
                watch.on_problem(str(error))
            last_problem = str(error)
        watch.stop.wait(watch.quiet_seconds / _LOOKS_IN_A_WAIT)


def _results(intake: Intake, listing: Listing) -> list[str | None]:
    """So that the list follows a case that somebody signs."""
    folders = [CaseStore.of(intake.out, case.case).folder for case in listing.cases]
    return [stamp(str(folder / name)) for folder in folders for name in (RESULT_FILE, OBJECTS_FILE)]
