"""The functions behind the cohort commands. Each loads its heavy libraries when it runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gastropath.cohort.extra import require_extra
from gastropath.cohort.outcomes.result import SurvivalResult, Unit
from gastropath.cohort.readers.result import AgreementResult
from gastropath.workflow.reporting import Paths, listed_paths


def survival(
    table: Path | str,
    out: Path | str,
    *,
    time: str,
    event: str,
    group: str,
    cuts: Sequence[float] = (),
    search: bool = False,
    strata: str | None = None,
    covariates: Sequence[str] = (),
    unit: Unit | None = None,
    horizon: float | None = None,
    event_value: str | None = None,
    cohort: str | None = None,
    measures: Mapping[str, str] | None = None,
) -> SurvivalResult:
    """Compare survival between the groups of a table with one row for each patient.

    A numeric `group` is split at `cuts`, or at the best cut-off with `search`. `cohort` names the
    cohort and saves `fit.json`, for which `measures` says which figure of a case a column holds.
    """
    require_extra("survival")
    from gastropath.cohort.outcomes.running import run
    from gastropath.cohort.outcomes.table import Question

    question = Question(
        time=time,
        event=event,
        group=group,
        cuts=sorted(set(cuts)),
        search=search,
        strata=strata,
        covariates=covariates,
        unit=unit,
        horizon=horizon,
        event_value=event_value,
        measures=measures or {},
    )
    return run(Path(table), Path(out), question, cohort)


def agreement(
    sheets: Paths,
    out: Path | str,
    *,
    model: Paths = (),
    reference: str | None = None,
    keywords: Path | str | None = None,
) -> AgreementResult:
    """Compare readers' `sheets` with each other and with the `model`'s tables.

    `reference` is the reader whom sensitivity is measured against; by default, the first.
    """
    require_extra("agreement")
    from gastropath.cohort.readers.running import run

    return run(listed_paths(sheets), listed_paths(model), Path(out), reference, keywords)
