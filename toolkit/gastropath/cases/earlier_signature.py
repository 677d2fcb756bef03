"""Signing a case again from its unsigned objects still amends the report that was signed."""

from collections.abc import Sequence
from pathlib import Path

from gastropath.cases.case_folder import read_whole
from gastropath.migrations.objects import upgraded
from gastropath.scoring.case import Case
from gastropath.scoring.signature import signature_on
from gastropath.sections.facts import SIGN_OFF
from gastropath.sections.record import recorded_mpp
from gastropath.sections.slide import CaseSlide


def with_signature_of(files: Sequence[Path], case: Case) -> Case:
    """The case with the signature in `files`, if those are of its outlines and signed later."""
    if not files or not case.slides:
        return case
    slides = []
    for file in files:
        objects = read_whole(file)
        mpp = recorded_mpp(objects, file.name) or case.slides[0].mpp
        slides.append(CaseSlide(file.name, mpp, objects))
    signed = Case.of(upgraded(slides))
    own_ids = {outline.id for outline in case.biopsy_annotations}
    same_outlines = any(outline.id in own_ids for outline in signed.biopsy_annotations)
    same_number = signed.facts.case.casefold() == case.facts.case.casefold()
    theirs, ours = signature_on(signed), signature_on(case)
    if theirs and same_outlines and same_number and (not ours or ours.version < theirs.version):
        return case.noted({SIGN_OFF: theirs.model_dump_json()})
    return case
