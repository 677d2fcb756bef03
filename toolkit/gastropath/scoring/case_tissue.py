"""All of a case's tissue: specimens, their biopsies, and the sections of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.outlines import other_outlines_of
from gastropath.scoring.case import Case
from gastropath.scoring.loose_tissue import shared_out
from gastropath.scoring.pooling import Pair, pool_sections
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.contents import SlideContents
from gastropath.sections.facts import SPECIMEN_KEY, SpecimenFacts, key_of_entries
from gastropath.sections.section import Section
from gastropath.sections.specimen import Heading, Specimen

Placed = tuple[SlideContents, PathObject]


@dataclass(frozen=True)
class CaseTissue:
    slides: list[SlideContents]
    specimens: list[Specimen]
    biopsies: list[Biopsy]
    """Those of all specimens, by site."""
    other_tissue: list[Section]
    unsure: list[Pair]
    """Biopsies that may be sections of one piece."""

    @property
    def sections(self) -> list[Section]:
        """Those of the biopsies."""
        return [section for biopsy in self.biopsies for section in biopsy.outlined]

    def title_of(self, section: Section) -> str:
        """How to speak of the place to a pathologist."""
        for biopsy in self.biopsies:
            if any(own is section for own in biopsy.outlined):
                return biopsy.title
        place = section.label.lower()
        return f"{place} on {section.on.slide.name}" if len(self.slides) > 1 else place

    def section_at(self, on: SlideContents, region: BaseGeometry) -> Section | None:
        """The section, or the other tissue, that holds most of `region`."""
        near = [section for section in [*self.sections, *self.other_tissue] if section.on is on]
        holding = max(near, key=lambda section: section.clip(region).area, default=None)
        return holding if holding and not holding.clip(region).is_empty else None

    def place_of(self, on: SlideContents, region: BaseGeometry) -> str:
        """How to speak of where `region` lies."""
        section = self.section_at(on, region)
        return self.title_of(section) if section else f"no outline of {on.slide.name}"

    @cached_property
    def numbered(self) -> dict[str, Placed]:
        """Suspected areas as S1, S2 and so on, and doubtful glands as G1, G2.

        Settled ones keep their numbers, so a decision never renumbers the others.
        """
        placed = [(on, item) for on in self.slides for item in on.slide.objects]
        suspected = [entry for entry in placed if names.was_suspected(entry[1])]
        suspected.sort(key=lambda entry: _rank(entry[1], -_measure(entry[1], names.ISOLATED)))
        doubtful = [entry for entry in placed if _measure(entry[1], names.DOUBT) > 0]
        doubtful.sort(key=lambda entry: _rank(entry[1], _measure(entry[1], names.DOUBT)))
        numbered = {f"S{number}": entry for number, entry in enumerate(suspected, 1)}
        return numbered | {f"G{number}": entry for number, entry in enumerate(doubtful, 1)}

    @cached_property
    def numbers(self) -> dict[tuple[SlideContents, str], str]:
        """The inverse of `numbered`, by slide and the object's id."""
        return {(on, item.id): number for number, (on, item) in self.numbered.items()}


def tissue_of(case: Case) -> CaseTissue:
    """Sort the case's objects into sections, biopsies and specimens."""
    slides = [SlideContents(slide) for slide in case.slides]
    sections = [Section(on, outline) for on in slides for outline in on.slide.outlines]
    pooling = pool_sections(sections)
    others = [Section(on, o) for on in slides for o in other_outlines_of(on.slide.objects)]
    others = [section for section in others if not section.is_ignored]
    specimens = _specimens(pooling.biopsies, others)
    return CaseTissue(slides, specimens, pooling.biopsies, others, pooling.unsure)


def _measure(item: PathObject, name: str) -> float:
    return round(item.measurements.get(name, 0), 3)


def _rank(item: PathObject, weight: float) -> tuple[float, int, tuple[float, ...]]:
    return -weight, -round(item.geometry.area), item.geometry.bounds


def _specimens(biopsies: Sequence[Biopsy], others: Sequence[Section]) -> list[Specimen]:
    members: dict[str, list[Biopsy]] = {}
    key_of: dict[Section, str] = {}
    for biopsy in biopsies:
        key = Heading.of(biopsy.outlined[0]).key
        members.setdefault(key, []).append(biopsy)
        key_of |= dict.fromkeys(biopsy.outlined, key)
    loose = shared_out(others, key_of)
    specimens = []
    for key, own in members.items():
        sections = [section for biopsy in own for section in biopsy.outlined]
        elsewhere = [section.annotation for section in key_of if section not in sections]
        stored_key = key_of_entries(key, [section.annotation for section in sections], elsewhere)
        theirs = [section for section in sections if _entered_for(section) in ("", stored_key)]
        entered = SpecimenFacts.stored_on(section.annotation for section in theirs)
        moved = [section for section in sections if section not in theirs]
        brought = [s for s in moved if SpecimenFacts.stored_on([s.annotation]) != entered]
        specimens.append(Specimen(Heading.of(sections[0]), own, loose[key], entered, brought))
    return specimens


def _entered_for(section: Section) -> str:
    return section.annotation.metadata.get(SPECIMEN_KEY, "")
