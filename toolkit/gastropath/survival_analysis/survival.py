"""`survival`. A core install can import it, so what needs the extra loads when it is called."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gastropath.extras import require_extra
from gastropath.survival_analysis.estimates import SurvivalResult, Unit


def survival(
    table: Path | str,
    out: Path | str,
    *,
    time: str | Sequence[str],
    event: str,
    group: str | None = None,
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

    `time` may be two columns, for deaths and last contacts. Without a `group` there is one curve.
    A numeric `group` is split at `cuts`, or at the best cut-off with `search`. `cohort` names the
    cohort and saves `fit.json`, for which `measures` says which figure of a case a column holds.
    """
    require_extra("survival")
    from gastropath.survival_analysis.study_report import report_study
    from gastropath.survival_analysis.table import Study

    study = Study(
        times=[time] if isinstance(time, str) else time,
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
    return report_study(Path(table), Path(out), study, cohort)
