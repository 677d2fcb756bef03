"""One jar, as the laboratory received it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gastropath.objects.outlines import SLIDE_SITE
from gastropath.objects.sites import Site, marks_in, read_site, without_level
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.facts import SpecimenFacts
from gastropath.sections.section import Section

NO_SITE = "Site not stated"

_SLIDE_NUMBER = re.compile(r"\b(slide|h\s*&?\s*e)\s*\d+\b|(?<=\b[a-z]\d)[-./]\d+\b", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    """What a specimen is called. Headings with one `key` are one specimen."""

    label: str
    key: str

    @classmethod
    def of(cls, section: Section) -> Self:
        """That of the whole slide; or, where it has none, the site that the outline names.

        A jar with several sites counts as a specimen for each, since each has grades of its own.
        """
        reading = section.outline.reading
        label = section.annotation.metadata.get(SLIDE_SITE, "")
        text = without_level(_SLIDE_NUMBER.sub("", label))
        if not text and reading.site:
            text = reading.site
        elif not text and reading.basis in ("elsewhere", "question"):
            text = without_level(section.label)
        site = read_site("", specimen=text).site
        marks = marks_in(text)
        if not site and reading.site:
            site, text = reading.site, f"{text} ({reading.site})"
        key = " ".join([site or "", *marks]).strip()
        if not site and read_site(text).basis == "question":
            key = text.casefold()
        return cls(text[:1].upper() + text[1:] or NO_SITE, key or NO_SITE)


@dataclass(frozen=True)
class Specimen:
    heading: Heading
    biopsies: Sequence[Biopsy]
    other_tissue: Sequence[Section]
    """Crumbs, and what lies outside the outlines or under ink. None of it is a biopsy."""
    entered: SpecimenFacts
    brought_along: Sequence[Section] = ()
    """Sections that hold other entries, from when they were of another specimen."""

    @property
    def label(self) -> str:
        return self.heading.label

    @property
    def site(self) -> Site | None:
        """That of its biopsies, where those with a site agree."""
        sites = {biopsy.site for biopsy in self.biopsies if biopsy.site}
        return sites.pop() if len(sites) == 1 else None

    @property
    def may_be_stomach(self) -> bool:
        return any(biopsy.site_reading.may_be_stomach for biopsy in self.biopsies)

    @property
    def outlined(self) -> list[Section]:
        """The sections of its biopsies."""
        return [section for biopsy in self.biopsies for section in biopsy.outlined]

    @property
    def lesion_codes(self) -> set[str]:
        """All that a pathologist marked in it."""
        sections = [*self.outlined, *self.other_tissue]
        return {code for section in sections for code in section.lesions}
