"""The day's list: a batch's cases, the most urgent first."""

from collections import Counter
from pathlib import Path

from gastropath.batches.summary import URGENCIES, BatchCase, BatchResult, Urgency
from gastropath.cases.store import CaseStore
from gastropath.printing.render import BIOPSIES_PDF
from gastropath.storage.pages import render_page

INDEX = "index.html"


def day_list(result: BatchResult, out: Path, watched: bool = False) -> bytes:
    done = [case for case in result.cases if case.figures]
    return render_page(
        "batch.html",
        result,
        groups=by_urgency(result),
        watched=watched,
        without_biopsy_pages={case.case for case in done if not _has_biopsy_pages(out, case)},
        stages=Counter(case.figures["stage"] for case in done),
        classes=Counter(case.figures["suggested_class"] for case in done),
    )


def by_urgency(result: BatchResult) -> dict[Urgency, list[BatchCase]]:
    """Within a group, the largest lesion comes first, and then the highest stage."""
    groups: dict[Urgency, list[BatchCase]] = {urgency: [] for urgency in URGENCIES}
    for case in sorted(result.cases, key=_weight, reverse=True):
        groups[case.urgency].append(case)
    return {urgency: cases for urgency, cases in groups.items() if cases}


def _weight(case: BatchCase) -> tuple[float, bool]:
    return case.lesion_mm2, case.stages == "IV"


def _has_biopsy_pages(out: Path, case: BatchCase) -> bool:
    """A signed case of an earlier release has them in its report."""
    return (CaseStore.of(out, case.case).folder / BIOPSIES_PDF).exists()
