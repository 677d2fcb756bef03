"""What `batch` and `audit` say in the terminal."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from typer import echo

from gastropath.cli.cohort import summarise

if TYPE_CHECKING:
    from gastropath.audits.audited_case import AuditResult
    from gastropath.batches.listing import Listing
    from gastropath.batches.summary import BatchCase, BatchResult, LeftOutCase, NameReading, Urgency

_URGENT: "tuple[Urgency, ...]" = ("carcinoma", "dysplasia", "high stage")


def show_listing(listing: "Listing") -> None:
    _show_names(listing.names)
    for case in listing.cases:
        echo(f"Case {case.case}: {', '.join(slide.name for slide in case.slides) or 'no H&E'}")
    _show_left_out(listing.left_out_cases)
    for file in listing.unused_files:
        echo(f"  - Not used: {file}")


def show_round(result: "BatchResult") -> None:
    """While watching, only what is new."""
    new = [case for case in result.cases if case.state in ("analysed", "failed")]
    numbers = {case.case for case in new}
    _show_names([name for name in result.names if name.case in numbers])
    _show_reasons(new)
    echo(f"{result.created:%H:%M} {_states(result)}")


def show_problem(text: str) -> None:
    echo(f"Still watching. {text}", err=True)


def show_batch(result: "BatchResult", out: Path) -> None:
    from gastropath.batches.day_list import INDEX, by_urgency

    _show_names(result.names)
    echo(_states(result))
    groups = by_urgency(result)
    _show_reasons([case for urgency in _URGENT for case in groups.get(urgency, ())])
    for case in result.cases:
        if case.note and case.state != "failed":
            echo(f"  - {case.case}: {case.note}")
    _show_left_out(result.left_out_cases)
    if result.unused_files:
        echo(f"  - Files not used: {len(result.unused_files)}")
    summarise(result, out, INDEX)


def show_audit(result: "AuditResult", out: Path) -> None:
    for finding, count in result.counts.items():
        echo(f"{finding.capitalize()}: {count}")
    for file in result.verdict_files:
        if file.entries is None:
            echo(f"Not read, as it holds no verdicts: {file.name}")
        else:
            echo(f"Verdicts read from {file.name}: {file.entries}")
    outcomes = Counter(case.outcome for case in result.cases if case.outcome)
    echo(f"Cases with a verdict: {outcomes.total()}")
    for outcome, count in outcomes.items():
        echo(f"  - {outcome.capitalize()}: {count}")
    summarise(result, out)


def _states(result: "BatchResult") -> str:
    counts = [f"{count} {state}" for state, count in result.counts().items()]
    return f"Cases: {', '.join(counts) or 'none'}."


def _show_names(names: Sequence["NameReading"]) -> None:
    for name in names:
        specimen = f"specimen “{name.specimen}”; " if name.specimen else ""
        echo(f"{name.file}: case {name.case}; {specimen}site {name.site}; {name.stain}")


def _show_reasons(cases: Sequence["BatchCase"]) -> None:
    for case in cases:
        echo(f"  {case.case}: {case.reasons[0]}")


def _show_left_out(cases: Sequence["LeftOutCase"]) -> None:
    for case in cases:
        echo(f"  - Left out, as reports are for the stomach only: {case.case} ({case.organ})")
