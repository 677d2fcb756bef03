"""A case: the objects of each of its slides, and its facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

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
from gastropath.sections.slide import CaseSlide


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
