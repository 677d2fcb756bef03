"""One slide of a case, as objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from gastropath.objects import PathObject
from gastropath.objects.outlines import SLIDE_SITE, Outline, outlines_of


@dataclass(frozen=True)
class CaseSlide:
    name: str
    mpp: float
    objects: list[PathObject]

    @cached_property
    def outlines(self) -> list[Outline]:
        return outlines_of(self.objects)

    @property
    def biopsy_annotations(self) -> list[PathObject]:
        return [outline.annotation for outline in self.outlines]

    def with_biopsies(self, change: Callable[[PathObject], PathObject]) -> Self:
        """With `change` applied to each biopsy annotation."""
        biopsies = {outline.annotation.id for outline in self.outlines}
        return replace(self, objects=[change(o) if o.id in biopsies else o for o in self.objects])

    def sited(self, site: str | None) -> Self:
        """With the slide's site on its biopsies. None keeps what they have, and "" removes it."""
        return self if site is None else self.with_biopsies(lambda b: b.noted({SLIDE_SITE: site}))
