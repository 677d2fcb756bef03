"""`agreement`. A core install can import it, so what needs the extra loads when it is called."""

from pathlib import Path

from gastropath.cases.report import Paths, listed_paths
from gastropath.extras import require_extra
from gastropath.reader_agreement.statistics import AgreementResult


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
    from gastropath.reader_agreement.agreement_report import report_agreement

    sheets, model = listed_paths(sheets), listed_paths(model)
    return report_agreement(sheets, Path(out), model, reference, keywords)
