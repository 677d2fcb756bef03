"""`batch`: a folder of slides or a case sheet in, a folder for each case and tables out."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gastropath.batches.batched_case import BatchedCase
from gastropath.batches.day_list import INDEX, day_list
from gastropath.batches.listing import Intake, Listing
from gastropath.batches.signpost import SIGNPOST, write_signpost
from gastropath.batches.summary import BatchResult
from gastropath.batches.tables import tables
from gastropath.batches.watch import Watch, watch_rounds
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob, Steps
from gastropath.cases.pool import Pool
from gastropath.cases.store import CaseStore, bring_up_to_date, sole_run
from gastropath.errors import GastropathError, printable
from gastropath.lab_settings import Paper, read_settings
from gastropath.models.model import Device
from gastropath.pixel_size import checked_mpp
from gastropath.progress import Progress, quiet
from gastropath.sections.facts import CaseFacts
from gastropath.storage.folder import check_out
from gastropath.storage.pages import publish_result, spare_inputs

_SECONDS_BETWEEN_LISTS = 60
"""A long run shows its urgent cases before it ends."""


def batch(
    cases: Path | str,
    out: Path | str,
    *,
    cases_by_folder: bool = False,
    name_pattern: str | None = None,
    watch: Watch | None = None,
    mpp: float | None = None,
    only: str | Sequence[str] | None = None,
    models: Sequence[Path | str] = (),
    device: Device = "cpu",
    fit: Path | str | None = None,
    settings: Path | str | None = None,
    paper: Paper | None = None,
    share_by: str | None = None,
    averaging: str | None = None,
    redo_edited: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> BatchResult:
    """Analyse those cases of a folder or a case sheet that `out` does not hold up to date.

    In a folder each slide is a case, unless `cases_by_folder` or a `name_pattern` groups them.
    With `watch`, it goes on as slides arrive, and returns the last result when it is stopped.
    A case that fails does not stop the others: look at `in_state("failed")` of the result.
    """
    source, out = Path(cases), Path(out)
    pool = Pool(workers, scheduler, device)
    mpp = None if mpp is None else checked_mpp(mpp, source.name)
    steps = Steps.of(only, models, device)
    rules = CaseFacts.checked(share_by=share_by, averaging=averaging)
    job = CaseJob(
        (),
        rules,
        steps,
        read_fit(fit),
        read_settings(settings, paper),
        screened=True,
        in_batch=True,
        software=steps.software(),
    )
    intake = Intake(source, out, mpp, cases_by_folder, name_pattern)
    listing = Listing() if watch and source.is_dir() else intake.listing()
    spare_inputs(out, [INDEX, SIGNPOST, *tables([], [])], [source])
    check_out(out, "batch")
    with sole_run(out), pool:
        rounds = _Rounds(intake, job, redo_edited, pool, progress)
        return rounds.watch(watch) if watch else rounds.run(listing, {})


@dataclass
class _Rounds:
    """`job` has the options of all cases."""

    intake: Intake
    job: CaseJob
    redo_edited: bool
    pool: Pool
    progress: Progress
    _is_watching: bool = False
    _listing: Listing = field(default_factory=Listing)
    _cases: list[BatchedCase] = field(default_factory=list)

    def watch(self, watch: Watch) -> BatchResult:
        self._is_watching = True
        with suppress(KeyboardInterrupt):
            watch_rounds(self.intake, self.run, watch)
        self._is_watching = False
        return self._publish() if self._cases else self._result()

    def run(self, listing: Listing, awaited: Mapping[str, str]) -> BatchResult:
        """Bring all cases up to date, other than those that are `awaited`, and list them."""
        cases = [BatchedCase(one, CaseStore.of(self.intake.out, one.case)) for one in listing.cases]
        due = {}
        for case in cases:
            if case.listed_case.case in awaited:
                case.obstacle = awaited[case.listed_case.case]
            elif planned := case.plan(self.job, self.redo_edited):
                due[planned] = case
        self._listing, self._cases = listing, cases
        listed_at = time.monotonic()
        for planned, outcome in bring_up_to_date(due, len(due), self.pool, self.progress):
            due[planned].finish(outcome)
            if time.monotonic() - listed_at > _SECONDS_BETWEEN_LISTS:
                self._publish_so_far()
                listed_at = time.monotonic()
        return self._publish()

    def _result(self) -> BatchResult:
        return BatchResult(
            source=printable(self.intake.source.absolute().name),
            cases=[case.summary(self.job.fit) for case in self._cases],
            names=self._listing.names,
            unused_files=self._listing.unused_files,
            left_out=self._listing.left_out,
            left_out_cases=self._listing.left_out_cases,
        )

    def _publish(self) -> BatchResult:
        out = self.intake.out
        result = self._result()
        biopsies = [row for case in self._cases for row in case.biopsies]
        files = {INDEX: day_list(result, out, self._is_watching), **tables(result.cases, biopsies)}
        publish_result(out, result, files, [self.intake.source])
        if not (out / SIGNPOST).exists():
            write_signpost(out, None)
        return result

    def _publish_so_far(self) -> None:
        """A table that is open in Excel cannot be replaced, which must not stop the analysis."""
        with suppress(GastropathError):
            self._publish()
