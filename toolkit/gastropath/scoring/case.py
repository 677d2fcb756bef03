"""A case: the objects of each of its slides, and its facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.scoring.fitted import Fit
from gastropath.sections.facts import (
    SIGN_OFF,
    BiopsyFacts,
    CaseFacts,
    SpecimenFacts,
    of_another_case,
    stray_entries,
)
from gastropath.sections.record import notes_on
from gastropath.sections.slide import CaseSlide

_IDENTITY = {"case": "case number", "patient_id": "patient's ID", "patient_name": "patient's name"}


@dataclass(frozen=True)
class Case:
    slides: Sequence[CaseSlide]
    facts: CaseFacts
    fit: Fit | None = None
    dropped: str | None = None
    """Says which entries were left out as another case's."""

    @classmethod
    def of(
        cls, slides: Sequence[CaseSlide], given: CaseFacts | None = None, fit: Fit | None = None
    ) -> Self:
        """The facts are those stored on the biopsies, updated by the `given` ones.

        Facts stored for another case are dropped: outlines get copied from slide to slide.
        """
        _check_one_patient(slides)
        given = given or CaseFacts()
        stated = given.model_dump(include=given.model_fields_set)
        superseded = {key: "" for key in given.metadata() if key.split(".")[1] in stated}

        def own(biopsy: PathObject) -> PathObject:
            cleared = {**CaseFacts().metadata(), **BiopsyFacts().metadata(), SIGN_OFF: ""}
            cleared |= SpecimenFacts().metadata()
            return biopsy.noted(cleared if of_another_case(biopsy, given.case) else superseded)

        dropped = stray_entries((f.annotation for s in slides for f in s.outlines), given.case)
        slides = [slide.with_biopsies(own) for slide in slides]
        stored = CaseFacts.stored_on(f.annotation for slide in slides for f in slide.outlines)
        facts = stored.model_copy(update=stated)
        return cls(slides, facts, fit, dropped).noted(facts.metadata())

    @property
    def biopsy_annotations(self) -> list[PathObject]:
        return [outline.annotation for slide in self.slides for outline in slide.outlines]

    def noted(self, metadata: Mapping[str, str]) -> Self:
        """With `metadata` on every biopsy."""
        slides = [slide.with_biopsies(lambda b: b.noted(metadata)) for slide in self.slides]
        return replace(self, slides=slides)


def _check_one_patient(slides: Sequence[CaseSlide]) -> None:
    """Whatever is given for the case, it must not paper over slides that were of two."""
    for field, noun in _IDENTITY.items():
        stored = [(s, notes_on(s.biopsy_annotations, CaseFacts.prefix + field)) for s in slides]
        for (one, ours), (other, theirs) in combinations(stored, 2):
            shared = {text.casefold() for text in ours} & {text.casefold() for text in theirs}
            if ours and theirs and not shared:
                raise GastropathError(
                    f"The slides disagree on the {noun}: “{ours[0]}” on {one.name}, and "
                    f"“{theirs[0]}” on {other.name}. If they are of one case, first correct the "
                    "slide that is wrong, by itself."
                )
