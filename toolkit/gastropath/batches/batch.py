"""`batch`: a folder of slides or a case sheet in, a folder for each case and tables out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gastropath.batches.summary import BatchCase, BatchResult
from gastropath.batches.tables import Row, biopsy_rows, figures_of, tables
from gastropath.cases.case_folder import refuse_to_replace
from gastropath.cases.case_sheet import SLIDE, cases_in_sheet
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob, SlideJob, Steps
from gastropath.cases.listed_case import ListedCase, fingerprint
from gastropath.cases.organs import STOMACH, organs_named
from gastropath.cases.pool import Pool
from gastropath.cases.runner import run_case
from gastropath.cases.slide_folder import cases_in_folder
from gastropath.cases.store import CaseStore, DueCase, State, bring_up_to_date, sole_run
from gastropath.errors import GastropathError, printable
from gastropath.lab_settings import Paper, read_settings
from gastropath.models.model import Device
from gastropath.objects.sites import read_site
from gastropath.pixel_size import checked_mpp
from gastropath.progress import Progress, quiet
from gastropath.scoring.fitted import Fit
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.storage.folder import changed, check_out
from gastropath.storage.pages import CASE, LeftOut, publish_result, render_page, spare_inputs
from gastropath.storage.tables import fold, read_sheet

INDEX = "index.html"
_NOTES: dict[State, str] = {
    "edited": "Its folder was edited after the analysis.",
    "held": "Its folder was edited, so it was not redone for the new inputs or models. "
    "--redo-edited redoes it, and moves these results to earlier/.",
}
_OUTDATED = (
    "Its objects changed after its report was printed. These figures follow the objects; "
    "`gastropath report` brings the report up to date."
)


def batch(
    cases: Path | str,
    out: Path | str,
    *,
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
        software=steps.software(),
    )
    listed_cases, unused, left_out = _listed(source, mpp, out)
    spare_inputs(out, [INDEX, *tables([], [])], [source])
    check_out(out, "batch")
    with sole_run(out), pool:
        runs = [_BatchedCase(listed, CaseStore.of(out, listed.case)) for listed in listed_cases]
        due = {case: run for run in runs if (case := run.plan(job, redo_edited))}
        for case, outcome in bring_up_to_date(due, len(due), pool, progress):
            if isinstance(outcome, GastropathError):
                due[case].error = str(outcome)
        biopsies: list[Row] = []
        result = BatchResult(
            source=printable(source.absolute().name),
            cases=[run.summary(biopsies, job.fit) for run in runs],
            unused_files=unused,
            left_out=left_out,
        )
        files = {INDEX: _index(result), **tables(result.cases, biopsies)}
        publish_result(out, result, files, [source])
    return result


def _listed(
    source: Path, mpp: float | None, out: Path
) -> tuple[list[ListedCase], list[str], list[LeftOut]]:
    if source.is_dir():
        return (*cases_in_folder(source, mpp, out), [])
    sheet = read_sheet(source, [CASE, SLIDE])
    listed_cases = cases_in_sheet(sheet, source.parent, mpp, with_ages=True, unstated=STOMACH)
    gastric = [listed_case for listed_case in listed_cases if listed_case.organ == STOMACH]
    rows = sorted(row for s in listed_cases if s.organ != STOMACH for row in s.rows)
    if not gastric:
        raise GastropathError(
            f"{source.name} lists no slide of the stomach, and reports are for no other organ. "
            "Enter “stomach” as the organ, or use `gastropath audit`."
        )
    names = {fold(listed_case.case) for listed_case in gastric}
    if odd := [s for s in listed_cases if fold(s.case) in names and not organs_named(s.organ)]:
        raise GastropathError(
            f"{source.name}, row {odd[0].rows[0]}: “{odd[0].organ}” is no known organ, so the "
            f"report of {odd[0].case} might omit a slide. Enter “stomach”, or remove the row."
        )
    reason = "as reports are for the stomach only"
    return gastric, [], [LeftOut(sheet=sheet.name, rows=rows, reason=reason)] if rows else []


@dataclass
class _BatchedCase:
    """One case on its way through a batch."""

    listed_case: ListedCase
    store: CaseStore
    state: State = "analysed"
    error: str | None = None

    def plan(self, shared: CaseJob, redo_edited: bool) -> DueCase | None:
        """The case's own job, if it needs one."""
        listed = self.listed_case
        rules = shared.facts.model_dump(exclude_unset=True)
        facts = CaseFacts.checked(case=listed.case, age=listed.age, **rules)
        settings = (
            shared.software,
            facts.model_dump(exclude_unset=True),
            shared.fit,
            shared.settings.printed,
        )
        try:
            for slide in listed.slides:
                if slide.annotations:
                    refuse_to_replace(Path(slide.annotations), self.store.folder)
            inputs = fingerprint(listed.slides, *settings)
        except GastropathError as error:
            self.error = str(error)
            return None
        self.state = self.store.state(inputs, redo_edited)
        job = replace(shared, slides=[slide.job() for slide in listed.slides], facts=facts)
        return DueCase(job, self.store, inputs) if self.state == "analysed" else None

    def _rescored(self, fit: Fit | None) -> Result | None:
        """Where somebody saved other objects in the folder, and printed no report from them."""
        if self.state not in _NOTES:
            return None
        record, folder = self.store.record(), self.store.folder
        files = record.files | record.inputs
        objects = {name: files[name] for name in files if name.endswith(".geojson")}
        if not changed(folder, objects):
            return None
        slides = [SlideJob(None, folder / name) for name in objects]
        return run_case(CaseJob(slides, fit=fit, printed=False)).result

    def summary(self, biopsies: list[Row], fit: Fit | None) -> BatchCase:
        """Adds the case's rows to `biopsies`. A failed case shows nothing of earlier results."""
        name, slides = self.listed_case.case, list(self.listed_case.slides)
        try:
            rescored = self._rescored(fit)
        except GastropathError as error:
            rescored, self.error = None, str(error)
        if self.error or (result := rescored or self.store.result()) is None:
            note = self.error or "Its result.json was removed or damaged. Run the batch again."
            return BatchCase(case=name, state="failed", note=note, slides=slides)
        biopsies += biopsy_rows(name, result)
        return BatchCase(
            case=name,
            state=self.state,
            note=" ".join(self._notes(outdated=rescored is not None)) or None,
            folder=self.store.folder.name,
            slides=slides,
            figures=figures_of(result),
            reading=None if self.state == "held" else self.store.note.reading,
        )

    def _notes(self, outdated: bool) -> Iterator[str]:
        if self.state in _NOTES:
            yield _NOTES[self.state]
        if outdated:
            yield _OUTDATED
        for slide in self.listed_case.slides:
            if slide.site and not read_site("", specimen=slide.site).site:
                yield f"Row {slide.row}: “{slide.site}” names no one Sydney site."


def _index(result: BatchResult) -> bytes:
    done = [case.figures for case in result.cases if case.figures]
    return render_page(
        "batch.html",
        result,
        stages=Counter(figures["stage"] for figures in done),
        classes=Counter(figures["suggested_class"] for figures in done),
    )
