"""A case's findings, sorted into the biopsy fragments that they lie in."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from shapely.geometry.base import BaseGeometry

from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, inside
from gastropath.objects.outlines import (
    ANALYSED_AREA,
    FOUND,
    FRAGMENT,
    MODEL,
    SKIPPED,
    TISSUE_SHARE,
    UNFIT,
    Fragment,
)
from gastropath.objects.regions import clipped
from gastropath.objects.vocabulary import Role, by_model
from gastropath.scoring.case import Case
from gastropath.sections.contents import Gland, Points, SlideContents
from gastropath.sections.lesion_areas import Suspicion
from gastropath.sections.record import glands_cleared, region_searched

_MOST_UNSEEN = 0.1


@dataclass(frozen=True)
class Section:
    """One fragment with what lies in it."""

    on: SlideContents
    fragment: Fragment

    @cached_property
    def usable(self) -> BaseGeometry:
        return polygons_of(self.fragment.region.difference(self.on.artefact))

    @cached_property
    def glands(self) -> list[Gland]:
        held = inside(self.fragment.region, self.on.gland_anchors)
        return [self.on.glands[index] for index in np.flatnonzero(held)]

    @cached_property
    def counted_glands(self) -> list[Gland]:
        return [gland for gland in self.glands if not gland.left_out]

    @cached_property
    def cells(self) -> dict[Role, Points]:
        return {role: xy[inside(self.usable, xy)] for role, xy in self.on.cells.items()}

    @cached_property
    def lesions(self) -> dict[str, BaseGeometry]:
        parts = {code: self.clip(region) for code, region in self.on.lesions.items()}
        return {code: part for code, part in parts.items() if not part.is_empty}

    @cached_property
    def suspicions(self) -> list[Suspicion]:
        near = sorted(self.on.suspicion_tree.query(self.fragment.region))
        parts = (
            Suspicion(s.item, self.clip(s.region)) for s in (self.on.suspicions[n] for n in near)
        )
        return [part for part in parts if not part.region.is_empty]

    @cached_property
    def artefact_mm2(self) -> float:
        return self.on.mm2(self.clip(self.on.artefact))

    @cached_property
    def tissue_mm2(self) -> float:
        """Without glass and artefact."""
        annotation = self.fragment.annotation
        glass = self.on.mm2(annotation.geometry) * (
            1 - annotation.measurements.get(TISSUE_SHARE, 1)
        )
        return max(self.on.mm2(self.usable) - glass, sum(map(self.on.mm2, self.lesions.values())))

    def clip(self, geometry: BaseGeometry) -> BaseGeometry:
        return clipped(geometry, self.fragment.region)

    @property
    def label(self) -> str:
        return self.fragment.annotation.label

    @property
    def why_unfit(self) -> str | None:
        return self.fragment.annotation.metadata.get(UNFIT)

    @cached_property
    def why_stale(self) -> str | None:
        """Why the findings no longer stand for what is outlined, and the remedy."""
        if self._lost_findings:
            return "the detections are missing: export all objects, or analyse it again"
        if self._grown or self._strayed:
            return "the outline now holds an area that was not analysed: analyse it again"
        return None

    def ran(self, step: str) -> bool:
        """Whether the step's findings stand for the whole fragment."""
        return MODEL + step in self.fragment.annotation.metadata and not self.why_stale

    @property
    def _lost_findings(self) -> bool:
        """As after an export of the annotations alone."""
        annotation = self.fragment.annotation
        if FOUND not in annotation.metadata or any(by_model(gland.item) for gland in self.glands):
            return False
        emptied = not inside(annotation.geometry, self.on.model_anchors).any()
        return emptied or glands_cleared(annotation, self.on.any_gland_anchors)

    @property
    def _grown(self) -> bool:
        annotation = self.fragment.annotation
        area = annotation.metadata.get(ANALYSED_AREA, "")
        return area.isdecimal() and annotation.geometry.area > (1 + _MOST_UNSEEN) * int(area)

    @property
    def _strayed(self) -> bool:
        """As when the outline is dragged or an `Ignore*` deleted, unless the glands moved too."""
        if (searched := region_searched(self.fragment.annotation)) is None:
            return False
        unseen = self.fragment.region.difference(searched)
        if unseen.area <= _MOST_UNSEEN * self.fragment.region.area:
            return False
        were_in = self.on.gland_anchors[inside(searched, self.on.gland_anchors)]
        left_behind = not inside(self.on.outlines, were_in).all()
        found = anchors(gland.item for gland in self.glands if by_model(gland.item))
        return left_behind or not inside(unseen, found).any()

    def why_skipped(self, step: str) -> str | None:
        return self.fragment.annotation.metadata.get(SKIPPED + step)


@dataclass(frozen=True)
class Findings:
    slides: list[SlideContents]
    biopsies: list[list[Section]]
    """The fragments of each biopsy: several where serial sections are pooled."""

    @property
    def pieces(self) -> list[Section]:
        return [piece for pieces in self.biopsies for piece in pieces]


def _by_name(fragment: Fragment) -> tuple[int, str, tuple[float, ...]]:
    annotation = fragment.annotation
    return len(annotation.label), annotation.label, annotation.geometry.bounds


def findings_of(case: Case) -> Findings:
    slides = [SlideContents(slide) for slide in case.slides]
    pooled: dict[tuple[object, str], list[Section]] = {}
    for slide in slides:
        for fragment in sorted(slide.slide.fragments, key=_by_name):
            site, name = fragment.reading.site, fragment.reading.key
            automatic = re.fullmatch(rf"{FRAGMENT} \d+", name, re.IGNORECASE)
            key = (site, name) if site and not automatic else (slide, fragment.annotation.id)
            pooled.setdefault(key, []).append(Section(slide, fragment))
    order = ["antrum", "incisura", "corpus", None]

    def place(pieces: list[Section]) -> tuple[object, ...]:
        return order.index(pieces[0].fragment.reading.site), *_by_name(pieces[0].fragment)[:2]

    return Findings(slides, sorted(pooled.values(), key=place))
