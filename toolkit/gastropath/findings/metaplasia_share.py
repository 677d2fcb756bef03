"""A biopsy's share of metaplasia, its score, and the reasons to doubt them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from gastropath.errors import GastropathError
from gastropath.findings.islands import islands
from gastropath.objects.sites import Site
from gastropath.rules import olgim
from gastropath.rules.shares import percent
from gastropath.sections.contents import Gland
from gastropath.sections.facts import BiopsyFacts
from gastropath.sections.section import Section

SCANT_GLAND_AREA_MM2 = 0.1
_ALMOST_WHOLLY_PERCENT = 80


@dataclass(frozen=True)
class Metaplasia:
    pieces: list[Section]

    @property
    def name(self) -> str:
        return self.pieces[0].label

    @property
    def site(self) -> Site | None:
        return self.pieces[0].fragment.reading.site

    @cached_property
    def entered(self) -> BiopsyFacts:
        entered = BiopsyFacts.stored_on(piece.fragment.annotation for piece in self.pieces)
        if entered.score_override is not None and not entered.override_reason:
            raise GastropathError(
                f"The score of {self.name} is overridden without a reason. Give one."
            )
        return entered

    @cached_property
    def glands(self) -> list[Gland]:
        return [gland for piece in self.pieces for gland in piece.counted_glands]

    @cached_property
    def metaplastic(self) -> list[Gland]:
        return [gland for gland in self.glands if gland.metaplastic]

    @cached_property
    def doubtful(self) -> list[Gland]:
        return [gland for gland in self.glands if gland.doubt > 0]

    @property
    def assessed(self) -> bool:
        return all(gland.metaplastic is not None for gland in self.glands)

    @cached_property
    def marked(self) -> bool:
        """Whether a pathologist marked metaplasia."""
        return any(gland.by_pathologist for gland in self.metaplastic) or any(
            "IM" in piece.lesions for piece in self.pieces
        )

    @cached_property
    def why_unread(self) -> str | None:
        """Why nobody knows what the glands are, however many there may be."""
        if not (pieces := self._not_ignored):
            return None
        if stale := _first(piece.why_stale for piece in pieces):
            return stale
        if not any(map(_has_gland_findings, pieces)):
            return not_analysed(pieces, "glands", "glands")
        if not self.assessed:
            return not_analysed(pieces, "metaplasia", "metaplasia")
        return _first(piece.why_unfit for piece in pieces)

    @property
    def _not_ignored(self) -> list[Section]:
        return [piece for piece in self.pieces if not piece.fragment.region.is_empty]

    @cached_property
    def why_unscored(self) -> str | None:
        if self.why_unread or _enough(self.glands):
            return self.why_unread
        return (
            f"too little gland tissue: {len(self.glands)} glands of {area_mm2(self.glands):.3f} "
            f"mm² in all, where a score needs {olgim.LEAST_GLANDS} and "
            f"{olgim.LEAST_GLAND_AREA_MM2} mm²"
        )

    def share(self, by: str, metaplastic: list[Gland] | None = None) -> float | None:
        """By "area" or "count", of the `metaplastic` glands: by default, those so called."""
        part = self.metaplastic if metaplastic is None else metaplastic
        size = area_mm2 if by == "area" else len
        return None if self.why_unscored else percent(size(part), size(self.glands))

    @property
    def lacks_a_section(self) -> bool:
        """Whether one of the pooled outlines was never analysed, while another was."""
        return any(piece.ran("glands") for piece in self.pieces) and not all(
            map(_has_gland_findings, self._not_ignored)
        )

    @cached_property
    def may_be_duodenum(self) -> bool:
        """Whether a fragment is almost wholly intestinal, mostly on the model's word."""
        return not self.why_unscored and any(map(_holds_intestine, self.pieces))


def area_mm2(glands: list[Gland]) -> float:
    return fsum(gland.area_mm2 for gland in glands)


def not_analysed(pieces: list[Section], step: str, subject: str) -> str:
    return _first(piece.why_skipped(step) for piece in pieces) or f"not analysed for {subject}"


def _first(reasons: Iterable[str | None]) -> str | None:
    return next(filter(None, reasons), None)


def _has_gland_findings(piece: Section) -> bool:
    return bool(piece.glands) or piece.ran("glands")


def _enough(glands: list[Gland]) -> bool:
    return len(glands) >= olgim.LEAST_GLANDS and area_mm2(glands) >= olgim.LEAST_GLAND_AREA_MM2


def _holds_intestine(piece: Section) -> bool:
    if not any(gland.metaplastic for gland in piece.counted_glands):
        return False
    return any(map(_intestinal, [piece.counted_glands, *islands(piece)]))


def _intestinal(glands: list[Gland]) -> bool:
    metaplastic = [gland for gland in glands if gland.metaplastic]
    reviewed = [gland for gland in metaplastic if gland.by_pathologist]
    return (
        _enough(glands)
        and percent(area_mm2(metaplastic), area_mm2(glands)) > _ALMOST_WHOLLY_PERCENT
        and area_mm2(reviewed) < area_mm2(metaplastic) / 2
    )
