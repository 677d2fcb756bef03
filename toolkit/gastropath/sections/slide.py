"""One slide of a case, as objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from gastropath.objects import PathObject
from gastropath.objects.outlines import Fragment, outlines_of


@dataclass(frozen=True)
class CaseSlide:
    name: str
    mpp: float
    objects: list[PathObject]

    @cached_property
    def fragments(self) -> list[Fragment]:
        return outlines_of(self.objects)

    def with_biopsies(self, change: Callable[[PathObject], PathObject]) -> Self:
        """With `change` applied to each biopsy annotation."""
        biopsies = {fragment.annotation.id for fragment in self.fragments}
        return replace(self, objects=[change(o) if o.id in biopsies else o for o in self.objects])
