"""Each slide's objects, sorted into the biopsy fragments that they lie in."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.biopsies import (
    ANALYSED_AREA,
    FOUND,
    FRAGMENT,
    MODEL,
    SKIPPED,
    TISSUE_SHARE,
    UNFIT,
    Fragment,
    lesion_meant,
)
from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import LESIONS
from gastropath.objects.model import anchors, geometries, inside, union
from gastropath.objects.vocabulary import Role
from gastropath.scoring.case import Case, CaseSlide
from gastropath.scoring.lesion_areas import Suspicion, lesion_regions, open_suspicions

Points = NDArray[np.float64]
_REPLACED_BY_DRAWING = 0.5
_GROWN = 1.1


@dataclass(frozen=True)
class Gland:
    item: PathObject
    area_mm2: float
    metaplastic: bool | None
    """None where nothing has assessed it."""
    by_pathologist: bool
    left_out: bool
    in_suspected_area: bool

    @property
    def doubt(self) -> float:
        return 0 if self.by_pathologist else self.item.measurements.get(names.DOUBT, 0)


class SlideFindings:
    """What counts on one slide, with the pathologist's word placed over the model's."""

    def __init__(self, slide: CaseSlide) -> None:
        self.slide = slide
        self.groups = names.by_role(slide.objects)
        self.outlines = union(fragment.annotation for fragment in slide.fragments)
        self.ignored = union(self.groups[Role.IGNORE])
        self.lesions = lesion_regions(self.groups[Role.LESION], self.outlines, self.ignored)
        annotated = shapely.union_all(list(self.lesions.values()))
        self.suspicions = open_suspicions(self.groups[Role.SUSPECTED], annotated | self.ignored)
        self.artefact = polygons_of(union(self.groups[Role.ARTEFACT]).difference(annotated))
        self.follicles = polygons_of(union(self.groups[Role.FOLLICLE]) | self.region("LT"))
        self.glands = self._glands()
        self.gland_anchors = anchors(gland.item for gland in self.glands)
        self.cells = {role: _cell_points(self.groups[role]) for role in names.CELL_ROLES}

    @cached_property
    def model_anchors(self) -> Points:
        return anchors(item for item in self.slide.objects if item.is_area and names.by_model(item))

    @cached_property
    def uncounted_lesions(self) -> list[tuple[PathObject, str]]:
        """Annotations that seem meant as lesions, each with the likeliest code or ""."""
        meant = ((item, lesion_meant(item)) for item in self.groups[Role.OTHER])
        return [(item, code) for item, code in meant if code is not None]

    def mm2(self, geometry: BaseGeometry) -> float:
        return geometry.area * self.slide.mpp**2 / 1e6

    def region(self, *kinds: str) -> BaseGeometry:
        """The lesions with one of these codes or groups."""
        wanted = [r for code, r in self.lesions.items() if {code, LESIONS[code].group} & {*kinds}]
        return shapely.union_all(wanted)

    def _glands(self) -> list[Gland]:
        items = _without_redrawn(self.groups[Role.GLAND])
        xy = anchors(items)
        suspected = shapely.union_all([suspicion.region for suspicion in self.suspicions])
        regions = (self.region("IM"), self.region("NG"), self.region("dysplasia", "carcinoma"))
        places = np.array([inside(region, xy) for region in (*regions, self.artefact, suspected)])
        glands = []
        for item, (im, normal, neoplastic, spoilt, suspect) in zip(
            items, places.T.tolist(), strict=True
        ):
            theirs = im or normal or names.is_pathologists(item)
            assessed = theirs or item.measurements[names.MODEL_CALL] != names.NOT_ASSESSED
            metaplastic = im or (not normal and names.is_metaplastic(item))
            left_out = neoplastic or (spoilt and not theirs)
            area = self.mm2(item.geometry)
            call = metaplastic if assessed else None
            glands.append(Gland(item, area, call, theirs, left_out, suspect))
        return glands


def _without_redrawn(glands: list[PathObject]) -> list[PathObject]:
    """A gland that a pathologist drew replaces those that it mostly covers."""

    def covered(gland: PathObject, cover: BaseGeometry) -> bool:
        return gland.geometry.intersection(cover).area > _REPLACED_BY_DRAWING * gland.geometry.area

    def precedence(gland: PathObject) -> tuple[float, bool, str]:
        return -gland.geometry.area, not names.is_metaplastic(gland), gland.id

    drawn = sorted((gland for gland in glands if not names.by_model(gland)), key=precedence)
    if not drawn:
        return glands
    tree, cover = shapely.STRtree(geometries(drawn)), union(drawn)
    return [gland for gland in glands if names.by_model(gland) and not covered(gland, cover)] + [
        gland
        for index, gland in enumerate(drawn)
        if not covered(gland, union(drawn[n] for n in tree.query(gland.geometry) if n < index))
    ]


def _cell_points(items: list[PathObject]) -> Points:
    """One point for each cell, whether it is stored as a point or as an outline."""
    outlined = [item for item in items if item.is_area]
    dots = geometries(item for item in items if not item.is_area)
    return np.concatenate([shapely.get_coordinates(dots), anchors(outlined)])


@dataclass(frozen=True)
class Piece:
    """One fragment with what lies in it."""

    on: SlideFindings
    fragment: Fragment

    @cached_property
    def usable(self) -> BaseGeometry:
        return polygons_of(self.fragment.region.difference(self.on.artefact))

    @cached_property
    def glands(self) -> list[Gland]:
        held = inside(self.fragment.region, self.on.gland_anchors)
        return [self.on.glands[index] for index in np.flatnonzero(held)]

    @property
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
        parts = (Suspicion(s.item, self.clip(s.region)) for s in self.on.suspicions)
        return [part for part in parts if not part.region.is_empty]

    @property
    def artefact_mm2(self) -> float:
        return self.on.mm2(self.clip(self.on.artefact))

    @property
    def tissue_mm2(self) -> float:
        """Without glass and artefact."""
        annotation = self.fragment.annotation
        glass = self.on.mm2(annotation.geometry) * (
            1 - annotation.measurements.get(TISSUE_SHARE, 1)
        )
        return max(self.on.mm2(self.usable) - glass, sum(map(self.on.mm2, self.lesions.values())))

    def clip(self, geometry: BaseGeometry) -> BaseGeometry:
        return polygons_of(geometry.intersection(self.fragment.region))

    @property
    def why_unfit(self) -> str | None:
        return self.fragment.annotation.metadata.get(UNFIT)

    def ran(self, step: str) -> bool:
        return MODEL + step in self.fragment.annotation.metadata and not self.lost_findings

    @cached_property
    def lost_findings(self) -> bool:
        """As after an export of the annotations alone."""
        annotation = self.fragment.annotation
        return (
            FOUND in annotation.metadata
            and not inside(annotation.geometry, self.on.model_anchors).any()
        )

    @property
    def grown(self) -> bool:
        """Whether the outline now holds tissue that no model has seen."""
        annotation = self.fragment.annotation
        analysed = annotation.metadata.get(ANALYSED_AREA, "")
        return analysed.isdecimal() and annotation.geometry.area > _GROWN * int(analysed)

    def why_skipped(self, step: str) -> str | None:
        return self.fragment.annotation.metadata.get(SKIPPED + step)


@dataclass(frozen=True)
class Findings:
    slides: list[SlideFindings]
    biopsies: list[list[Piece]]
    """The fragments of each biopsy: several where serial sections are pooled."""

    @property
    def pieces(self) -> list[Piece]:
        return [piece for pieces in self.biopsies for piece in pieces]


def findings_of(case: Case) -> Findings:
    slides = [SlideFindings(slide) for slide in case.slides]
    pooled: dict[tuple[object, str], list[Piece]] = {}
    for slide in slides:
        for fragment in slide.slide.fragments:
            site, name = fragment.reading.site, fragment.reading.key
            automatic = re.fullmatch(rf"{FRAGMENT} \d+", name, re.IGNORECASE)
            key = (site, name) if site and not automatic else (slide, fragment.annotation.id)
            pooled.setdefault(key, []).append(Piece(slide, fragment))
    order = ["antrum", "incisura", "corpus", None]

    def place(pieces: list[Piece]) -> tuple[int, int, str]:
        label = pieces[0].fragment.annotation.label
        return order.index(pieces[0].fragment.reading.site), len(label), label

    return Findings(slides, sorted(pooled.values(), key=place))
