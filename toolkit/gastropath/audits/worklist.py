"""The worklist, as a page and as a table."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence

from markupsafe import Markup

from gastropath.audits.audited_case import AuditCase, AuditResult
from gastropath.audits.model_classes import CaseCheck
from gastropath.cases.heatmaps import HEAT_COLOURS
from gastropath.resources import bundled
from gastropath.storage.pages import render_page
from gastropath.storage.tables import to_csv
from gastropath.storage.tables.writer import Value

PICTURED = 150
"""Cases. More would make the page too large to open."""
_OF_CASE = ("case", "organ", "finding", "signed_class", "model_class", "diagnosis", "reason")
_OF_VERDICT = ("verdict", "reviewer", "comment")
_FOR_SCRIPT = {"case", "organ", "signed_class", "model_class", "slides", "verdict"}


def page(result: AuditResult, checks: Sequence[CaseCheck]) -> bytes:
    """`checks` belong to the result's cases, in their order."""
    script = (bundled("templates") / "cohort" / "worklist.js").read_text(encoding="utf-8")
    read = [n for n, check in enumerate(checks) if check.reading]
    pictured = sorted(read, key=lambda n: result.cases[n].settled)[:PICTURED]
    compared = (case for case in result.cases if case.finding != "not checked")
    facts = result.model_dump_json(include={"cases": {"__all__": _FOR_SCRIPT}})
    return render_page(
        "audit.html",
        result,
        heatmaps={n: checks[n].heatmaps() for n in pictured},
        unpictured=len(read) - len(pictured),
        colours=HEAT_COLOURS,
        pairs=Counter((case.signed_class, case.model_class) for case in compared),
        facts=Markup(facts.replace("<", "\\u003c")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def table(result: AuditResult) -> bytes:
    return to_csv([*_OF_CASE, *_OF_VERDICT], map(_row, result.cases))


def _row(case: AuditCase) -> list[Value]:
    verdict = [getattr(case.verdict, name) if case.settled else None for name in _OF_VERDICT]
    return [*(getattr(case, name) for name in _OF_CASE), *verdict]
