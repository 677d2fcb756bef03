"""What counts on one slide."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import LESIONS
from gastropath.objects.model import anchors, geometries, inside, union
from gastropath.objects.outlines import lesion_meant
from gastropath.objects.regions import joined
from gastropath.objects.vocabulary import Role
from gastropath.sections.lesion_areas import lesion_regions, open_suspicions
from gastropath.sections.overlaps import drawn_as_areas, each_once
from gastropath.sections.slide import CaseSlide

Points = NDArray[np.float64]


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


def area_mm2(glands: list[Gland]) -> float:
    """Summed exactly, so that their order cannot move a share across a threshold."""
    return fsum(gland.area_mm2 for gland in glands)


class SlideContents:
    """The pathologist's word is placed over the model's."""

    def __init__(self, slide: CaseSlide) -> None:
        self.slide = slide
        self.groups = names.by_role(slide.objects)
        self.read_as_areas = drawn_as_areas(self.groups[Role.GLAND])
        self.groups[Role.LESION] += map(_as_area, self.read_as_areas)
        self._regions: dict[tuple[str, ...], BaseGeometry] = {}
        self.outlined = union(outline.annotation for outline in slide.outlines)
        self.ignored = union(self.groups[Role.IGNORE])
        self.lesions = lesion_regions(self.groups[Role.LESION], self.outlined, self.ignored)
        annotated = joined(list(self.lesions.values()))
        self.suspicions = open_suspicions(self.groups[Role.SUSPECTED], annotated | self.ignored)
        self.artefact = polygons_of(union(self.groups[Role.ARTEFACT]).difference(annotated))
        self.follicles = polygons_of(union(self.groups[Role.FOLLICLE]) | self.region("LT"))
        areas = {item.id for item in self.read_as_areas}
        glands = each_once([item for item in self.groups[Role.GLAND] if item.id not in areas])
        self.gland_anchors = anchors(glands)
        self.glands = self._glands(glands, self.gland_anchors)
        self.cells = {role: _cell_points(self.groups[role]) for role in names.CELL_ROLES}

    @cached_property
    def model_anchors(self) -> Points:
        return anchors(item for item in self.slide.objects if names.by_model(item))

    @cached_property
    def any_gland_anchors(self) -> Points:
        """Also of the glands that have been given another class."""
        former = anchors(filter(names.was_gland, self.slide.objects))
        return np.concatenate([self.gland_anchors, former])

    @cached_property
    def suspicion_tree(self) -> shapely.STRtree:
        return shapely.STRtree([suspicion.region for suspicion in self.suspicions])

    @cached_property
    def uncounted_lesions(self) -> list[tuple[PathObject, str]]:
        """Annotations that seem meant as lesions, each with the likeliest code or ""."""
        meant = ((item, lesion_meant(item)) for item in self.groups[Role.OTHER])
        listed = [(item, code) for item, code in meant if code is not None]
        return sorted(listed, key=lambda entry: entry[0].label)

    def mm2(self, geometry: BaseGeometry) -> float:
        return geometry.area * self.slide.mpp**2 / 1e6

    def region(self, *kinds: str) -> BaseGeometry:
        """The lesions with one of these codes or groups."""
        if kinds not in self._regions:
            codes = [code for code in self.lesions if {code, LESIONS[code].group} & {*kinds}]
            self._regions[kinds] = joined([self.lesions[code] for code in codes])
        return self._regions[kinds]

    def _glands(self, items: list[PathObject], xy: Points) -> list[Gland]:
        suspected = joined([suspicion.region for suspicion in self.suspicions])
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


def _as_area(drawn: PathObject) -> PathObject:
    code = "IM" if names.is_metaplastic(drawn) else "NG"
    return replace(drawn, kind="annotation", classification=code)


def _cell_points(items: list[PathObject]) -> Points:
    """One point for each cell, whether it is stored as a point, as an outline or twice."""
    sizes = shapely.get_num_coordinates(geometries(items)).tolist()
    items = list({(o.geometry.bounds, n): o for o, n in zip(items, sizes, strict=True)}.values())
    outlined = [item for item in items if item.is_area]
    dots = geometries(item for item in items if not item.is_area)
    xy = np.concatenate([shapely.get_coordinates(dots), anchors(outlined)])
    return np.asfortranarray(xy)  # each outline scans all the x and all the y
