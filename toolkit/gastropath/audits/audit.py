"""`audit`: a sheet of signed diagnoses in, a worklist out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from gastropath.audits import worklist
from gastropath.audits.audited_case import AuditResult
from gastropath.audits.comparison import DISCORDANCES, compare, urgency
from gastropath.audits.model_classes import Checker
from gastropath.cases.case_sheet import SLIDE, cases_in_sheet
from gastropath.cases.listed_case import ListedCase
from gastropath.cases.pool import Pool
from gastropath.cases.store import sole_run
from gastropath.cases.verdicts import VERDICTS_FILE, store_verdicts
from gastropath.diagnosis_text import classify, read_keywords
from gastropath.errors import GastropathError
from gastropath.models.model import Device
from gastropath.pixel_size import checked_mpp
from gastropath.progress import Progress, quiet
from gastropath.storage.folder import check_out
from gastropath.storage.pages import CASE, LeftOut, publish_result, spare_inputs
from gastropath.storage.tables import fold, read_sheet

_TEXT = ("diagnosis", "diagnosis text", "signed diagnosis", "final diagnosis")
_CODE = ("icd10", "icd10 code", "icd code")
_PAGE, _TABLE = "report.html", "worklist.csv"


def audit(
    cases: Path | str,
    out: Path | str,
    *,
    batch: Path | str | None = None,
    keywords: Path | str | None = None,
    models: Mapping[str, Path | str] | None = None,
    device: Device = "cpu",
    verdicts: Sequence[Path | str] = (),
    mpp: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> AuditResult:
    """Compare the diagnoses in the sheet `cases` with the lesion model's class.

    That comes from the folder `batch` where it can. `models` has lesion models by organ.
    `verdicts` are files that the worklist saved; they join those that `out` holds.
    """
    source, out, pool = Path(cases), Path(out), Pool(workers, scheduler, device)
    mpp = None if mpp is None else checked_mpp(mpp, source.name)
    classed = cache(partial(classify, keywords=read_keywords(keywords)))
    listed_cases = _listed_cases(source, mpp, with_batch=batch is not None)
    checker = Checker(out, None if batch is None else Path(batch), models or {}, device)
    spare_inputs(out, [_PAGE, _TABLE, VERDICTS_FILE], [source])
    check_out(out, "audit")
    with sole_run(out), pool:
        latest = store_verdicts(out, map(Path, verdicts)).latest()
        compared = [
            (compare(one, check, classed, latest.get((fold(one.case), one.organ))), check)
            for one, check in zip(
                listed_cases, checker.check(listed_cases, pool, progress), strict=True
            )
        ]
        compared.sort(key=lambda pair: urgency(pair[0]))
        found = Counter(case.finding for case, _ in compared)
        rows = sorted(n for case, _ in compared if case.finding == "not checked" for n in case.rows)
        result = AuditResult(
            source=source.name,
            counts={finding: found[finding] for finding in DISCORDANCES},
            cases=[case for case, _ in compared],
            left_out=[LeftOut(sheet=source.name, rows=rows, reason="not checked")] if rows else [],
        )
        files = {
            _PAGE: worklist.page(result, [check for _, check in compared]),
            _TABLE: worklist.table(result),
        }
        publish_result(out, result, files, [source, out / VERDICTS_FILE])
    return result


def _listed_cases(source: Path, mpp: float | None, with_batch: bool) -> list[ListedCase]:
    sheet = read_sheet(source, [CASE, _TEXT + _CODE])
    if not with_batch and not sheet.has(SLIDE):
        raise GastropathError(
            f"{source.name} has no column “slide”. Add one, or give a batch's folder with --batch."
        )
    return cases_in_sheet(sheet, source.parent, mpp, diagnoses=[_TEXT, _CODE])
