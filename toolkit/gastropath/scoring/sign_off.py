"""Signing a case, or an amendment of it. Signing adds no finding."""

from dataclasses import replace
from datetime import datetime

from gastropath.errors import GastropathError
from gastropath.scoring.assess import Assessment
from gastropath.scoring.signature import Signature, SignedFigures, digest_of, reviewed, signature_on
from gastropath.scoring.statement import changes, statement_of
from gastropath.sections.facts import SIGN_OFF

_NO_VALUE_CHANGED = "Objects on the slides were edited. No reported value changed."


class NotSignedError(GastropathError):
    """The case is sound, but something has to be settled first."""


def sign_off(assessment: Assessment, reviewer: str, reason: str = "") -> Assessment:
    """Signing a case that has been signed before makes an amendment, which needs a `reason`."""
    reviewer, reason = reviewer.strip(), reason.strip()
    if not reviewer:
        raise GastropathError("A sign-off needs the reviewer's name.")
    case, review, result = assessment.case, assessment.result.review, assessment.current
    amends_rules = bool(review.differences and reason)
    if review.status == "signed" and review.reviewer == reviewer and not amends_rules:
        return assessment
    earlier = signature_on(case)
    problems = list(result.to_settle)
    if earlier and not reason:
        problems.append("Give the reason for the amendment, since the case was signed before.")
    if reason and not earlier:
        problems.append("A reason is for an amendment, but these objects were never signed.")
    if problems:
        raise NotSignedError(f"The case was not signed. {' '.join(problems)}")

    statement = statement_of(result)
    changed = changes(earlier.statement, statement) if earlier else []
    if earlier and earlier.reviewer != reviewer:
        changed.append(f"Signed by: was {earlier.reviewer}, now {reviewer}.")
    signature = Signature(
        reviewer=reviewer,
        time=datetime.now().astimezone().replace(microsecond=0),
        version=earlier.version + 1 if earlier else 1,
        digest=digest_of(case),
        reason=reason if earlier else None,
        replaces=f"{earlier.reviewer}, {earlier.time:%Y-%m-%d %H:%M}" if earlier else None,
        changes=(changed or [_NO_VALUE_CHANGED]) if earlier else [],
        statement=statement,
        figures=SignedFigures.model_validate(result, from_attributes=True),
    )
    signed = case.noted({SIGN_OFF: signature.model_dump_json()})
    return replace(assessment, case=signed, result=reviewed(result, signed))
