"""`batch`: a folder of slides or a case sheet in, a folder for each case and tables out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gastropath.batches.summary import BatchCase, BatchResult, State
from gastropath.batches.tables import Row, biopsy_rows, figures_of, tables
from gastropath.cases.case_folder import refuse_to_replace
from gastropath.cases.case_sheet import SLIDE, specimens_of
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob
from gastropath.cases.listed_case import Specimen, fingerprint
from gastropath.cases.organs import STOMACH, organs_named
from gastropath.cases.pool import Workers
from gastropath.cases.report import score
from gastropath.cases.runner import Outcome, Task, analyse, software_of
from gastropath.cases.slide_folder import specimens_in
from gastropath.cases.store import Store, sole_run
from gastropath.errors import GastropathError
from gastropath.findings.plan import Plan
from gastropath.models.model import Device
from gastropath.objects.sites import read_site
from gastropath.pixel_size import checked_mpp
from gastropath.printing.render import Paper
from gastropath.progress import Progress, quiet
from gastropath.scoring.fitted import Fit
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.storage.folder import RESULT_FILE, DiskFullError, changed, check_out, read_saved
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
    paper: Paper = "A4",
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
    source, out, pool = Path(cases), Path(out), Workers(workers, scheduler, device)
    mpp = None if mpp is None else checked_mpp(mpp, source.name)
    rules = CaseFacts.checked(share_by=share_by, averaging=averaging)
    folders = [Path(model).absolute() for model in models]
    job = CaseJob(out, rules, only, folders, read_fit(fit), paper)
    task = Task(analyse, (), job, software_of(Plan.of(only, folders)))
    specimens, unused, left_out = _listed(source, mpp, out)
    spare_inputs(out, [INDEX, *tables([], [])], [source])
    check_out(out, "batch")
    with sole_run(out):
        runs = [_Run(specimen, Store(out, specimen.case)) for specimen in specimens]
        due = [(run, own) for run in runs if (own := run.plan(task, redo_edited))]
        for index, outcome in pool.run([own for _, own in due], progress):
            due[index][0].finish(outcome)
        biopsies: list[Row] = []
        result = BatchResult(
            source=source.absolute().name,
            cases=[run.summary(biopsies, job.fit) for run in runs],
            unused_files=unused,
            left_out=left_out,
        )
        files = {INDEX: _index(result), **tables(result.cases, biopsies)}
        publish_result(out, result, files, [source])
    return result


def _listed(
    source: Path, mpp: float | None, out: Path
) -> tuple[list[Specimen], list[str], list[LeftOut]]:
    if source.is_dir():
        return (*specimens_in(source, mpp, out), [])
    sheet = read_sheet(source, [CASE, SLIDE])
    specimens = specimens_of(sheet, source.parent, mpp, with_ages=True, unstated=STOMACH)
    gastric = [specimen for specimen in specimens if specimen.organ == STOMACH]
    rows = sorted(row for s in specimens if s.organ != STOMACH for row in s.rows)
    if not gastric:
        raise GastropathError(
            f"{source.name} lists no slide of the stomach, and reports are for no other organ. "
            "Enter “stomach” as the organ, or use `gastropath audit`."
        )
    names = {fold(specimen.case) for specimen in gastric}
    if odd := [s for s in specimens if fold(s.case) in names and not organs_named(s.organ)]:
        raise GastropathError(
            f"{source.name}, row {odd[0].rows[0]}: “{odd[0].organ}” is no known organ, so the "
            f"report of {odd[0].case} might omit a slide. Enter “stomach”, or remove the row."
        )
    reason = "as reports are for the stomach only"
    return gastric, [], [LeftOut(sheet=sheet.name, rows=rows, reason=reason)] if rows else []


@dataclass
class _Run:
    """One case on its way through a batch."""

    specimen: Specimen
    store: Store
    fingerprint: str = ""
    state: State = "analysed"
    error: str | None = None

    def plan(self, shared: Task, redo_edited: bool) -> Task | None:
        """The case's own task, if it needs one."""
        slides, job = self.specimen.slides, shared.job
        given = job.facts.model_dump(exclude_unset=True)
        facts = CaseFacts.checked(case=self.specimen.case, age=self.specimen.age, **given)
        settings = (shared.software, facts.model_dump(exclude_unset=True), job.fit, job.paper)
        try:
            for drawn in filter(None, (slide.annotations for slide in slides)):
                refuse_to_replace(Path(drawn), self.store.folder)
            self.fingerprint = fingerprint(slides, *settings)
        except GastropathError as error:
            self.state, self.error = "failed", str(error)
            return None
        self.state = self._state(redo_edited)
        own = replace(shared, slides=slides, job=replace(job, facts=facts))
        return own if self.state == "analysed" else None

    def _state(self, redo_edited: bool) -> State:
        current = self.store.note.fingerprint == self.fingerprint
        if not self.store.edited():
            return "unchanged" if current and self.store.whole() else "analysed"
        if self._result() is None or (redo_edited and not current):
            return "analysed"
        return "edited" if current else "held"

    def _result(self) -> Result | None:
        return read_saved(Result, self.store.folder / RESULT_FILE)

    def finish(self, outcome: Outcome) -> None:
        try:
            if isinstance(outcome, str):
                raise GastropathError(outcome)
            self.store.save(self.fingerprint, outcome)
        except DiskFullError:
            raise
        except GastropathError as error:
            self.state, self.error = "failed", str(error)

    def _rescored(self, fit: Fit | None) -> Result | None:
        """Where somebody saved other objects in the folder, and printed no report from them."""
        if self.state not in _NOTES:
            return None
        record, folder = self.store.record(), self.store.folder
        files = record.files | record.inputs
        objects = {name: files[name] for name in files if name.endswith(".geojson")}
        return score([folder / name for name in objects], fit) if changed(folder, objects) else None

    def summary(self, biopsies: list[Row], fit: Fit | None) -> BatchCase:
        """Adds the case's rows to `biopsies`. A failed case shows nothing of earlier results."""
        name, slides = self.specimen.case, list(self.specimen.slides)
        try:
            rescored = self._rescored(fit)
        except GastropathError as error:
            rescored, self.error = None, str(error)
        if self.error or (result := rescored or self._result()) is None:
            note = self.error or "Its result.json was removed or damaged. Run the batch again."
            return BatchCase(case=name, state="failed", note=note, slides=slides)
        biopsies += biopsy_rows(name, result)
        return BatchCase(
            case=name,
            state=self.state,
            note=" ".join(self._notes(outdated=rescored is not None)) or None,
            folder=self.store.name,
            slides=slides,
            figures=figures_of(result),
            reading=None if self.state == "held" else self.store.note.reading,
        )

    def _notes(self, outdated: bool) -> Iterator[str]:
        if self.state in _NOTES:
            yield _NOTES[self.state]
        if outdated:
            yield _OUTDATED
        for slide in self.specimen.slides:
            if slide.site and not read_site(slide.site).site:
                yield f"Row {slide.row}: “{slide.site}” names no one Sydney site."


def _index(result: BatchResult) -> bytes:
    done = [case.figures for case in result.cases if case.figures]
    return render_page(
        "batch.html",
        result,
        stages=Counter(figures["stage"] for figures in done),
        classes=Counter(figures["suggested_class"] for figures in done),
    )
