"""The commands that work on tables of many cases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

import gastropath
from gastropath.cli import options

if TYPE_CHECKING:
    from gastropath.storage.pages import CohortResult


def survival(
    table: Annotated[Path, Argument(help="A CSV, TSV or Excel file with a row for each patient.")],
    time: Annotated[
        list[str],
        Option(metavar="COL", help="Time to the event or the last contact. Twice for two columns."),
    ],
    event: Annotated[str, Option(metavar="COL", help="1 or dead for an event; 0 or alive if not.")],
    out: options.Out,
    group: Annotated[
        str | None, Option(metavar="COL", help="The groups, or a number to split.")
    ] = None,
    cut: Annotated[
        list[float] | None, Option(metavar="X", help="Compare up to X with over X. Repeatable.")
    ] = None,
    search: Annotated[bool, Option("--search", help="Find the best cut-off.")] = False,
    strata: Annotated[str | None, Option(metavar="COL", help="Stratify the log-rank test.")] = None,
    covariate: Annotated[
        list[str] | None, Option(metavar="COL", help="Add to the Cox model. Repeatable.")
    ] = None,
    unit: Annotated[
        Literal["days", "weeks", "months", "years"] | None,
        Option(case_sensitive=False, help="Of the time, where its heading does not say."),
    ] = None,
    horizon: Annotated[
        float | None, Option(metavar="T", help="The time that restricted means run to.")
    ] = None,
    event_value: Annotated[
        str | None, Option(metavar="TEXT", help="The value that marks an event.")
    ] = None,
    cohort: Annotated[
        str | None, Option(metavar="NAME", help="Save fit.json for reports, under this name.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(metavar="COL=FIGURE", help="Which figure of a case a column holds, for fit.json."),
    ] = None,
) -> None:
    """Kaplan-Meier curves, log-rank tests and Cox regression."""
    result = gastropath.survival(
        table,
        out,
        time=time,
        event=event,
        group=group,
        cuts=cut or (),
        search=search,
        strata=strata,
        covariates=covariate or (),
        unit=unit,
        horizon=horizon,
        event_value=event_value,
        cohort=cohort,
        measures=dict(pair.rpartition("=")[::2] for pair in measure or ()),
    )
    test = result.logrank
    found = f"none, as {test.reason}" if test.reason else f"chi2 {test.chi2:.3f}, p {test.p:.3g}"
    echo(f"{result.patients} patients, {result.events} events. Log-rank: {found}.")
    summarise(result, out)


def agreement(
    sheets: Annotated[list[Path], Argument(help="The readers' CSV, TSV or Excel files.")],
    out: options.Out,
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The model's table of biopsies or of cases. Repeatable."),
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="The reader taken as right; the first by default.")
    ] = None,
    keywords: options.Keywords = None,
) -> None:
    """Measure agreement between readers, and with the model."""
    result = gastropath.agreement(
        sheets, out, model=model or (), reference=reference, keywords=keywords
    )
    echo(f"Raters: {', '.join(result.raters)}. Reference: {result.reference}.")
    summarise(result, out)


def summarise(result: "CohortResult", folder: Path, page: str = "report.html") -> None:
    for left in result.left_out:
        echo(f"  - Rows left out of {left.sheet}: {len(left.rows)}, {left.reason}")
    echo(f"Report: {folder / page}")
