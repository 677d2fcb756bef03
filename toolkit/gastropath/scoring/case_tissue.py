"""All of a case's tissue: its sections, sorted into biopsies."""

import re
from dataclasses import dataclass

from gastropath.objects.outlines import FRAGMENT
from gastropath.scoring.case import Case
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.contents import SlideContents
from gastropath.sections.section import Section


@dataclass(frozen=True)
class CaseTissue:
    slides: list[SlideContents]
    biopsies: list[Biopsy]

    @property
    def sections(self) -> list[Section]:
        return [section for biopsy in self.biopsies for section in biopsy.outlined]


def _by_name(section: Section) -> tuple[int, str, tuple[float, ...]]:
    return len(section.label), section.label, section.annotation.geometry.bounds


def tissue_of(case: Case) -> CaseTissue:
    slides = [SlideContents(slide) for slide in case.slides]
    pooled: dict[tuple[object, str], list[Section]] = {}
    for slide in slides:
        sections = [Section(slide, outline) for outline in slide.slide.outlines]
        for section in sorted(sections, key=_by_name):
            site, name = section.outline.reading.site, section.outline.reading.key
            automatic = re.fullmatch(rf"{FRAGMENT} \d+", name, re.IGNORECASE)
            key = (site, name) if site and not automatic else (slide, section.annotation.id)
            pooled.setdefault(key, []).append(section)
    order = ["antrum", "incisura", "corpus", None]
    biopsies = [Biopsy(sections, sections[0].label) for sections in pooled.values()]
    biopsies.sort(key=lambda b: (order.index(b.site), *_by_name(b.outlined[0])[:2]))
    return CaseTissue(slides, biopsies)
