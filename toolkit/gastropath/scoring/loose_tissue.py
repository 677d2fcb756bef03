"""Giving each crumb, and each mark that lies in no outline, to the specimen that is nearest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects.geometry import polygons_of
from gastropath.objects.outlines import Outline
from gastropath.objects.sites import read_site
from gastropath.sections import record
from gastropath.sections.contents import SlideContents
from gastropath.sections.section import Section


def shared_out(
    others: Sequence[Section], key_of: Mapping[Section, str]
) -> dict[str, list[Section]]:
    """For each specimen's key, its parts of `others`. `key_of` has the sections of all biopsies."""
    loose: dict[str, list[Section]] = defaultdict(list)
    for on in dict.fromkeys(section.on for section in key_of):
        biopsies = [section for section in key_of if section.on is on]
        tree = shapely.STRtree([section.annotation.geometry for section in biopsies])
        for region, share in _regions(on, [other for other in others if other.on is on]):
            parts: dict[str, list[BaseGeometry]] = defaultdict(list)
            for part in shapely.get_parts(region):
                parts[key_of[biopsies[tree.nearest(part)]]].append(part)
            for key, own in parts.items():
                loose[key].append(_section(on, shapely.union_all(own), share))
    return loose


def _regions(on: SlideContents, others: list[Section]) -> Iterator[tuple[BaseGeometry, float]]:
    """Each with the part of it that is tissue."""
    for other in others:
        yield other.outline.region, other.annotation.measurements.get(record.TISSUE_SHARE, 1)
    found = [*on.lesions.values(), *(suspicion.region for suspicion in on.suspicions)]
    outlined = shapely.union_all([on.outlined, *(other.outline.region for other in others)])
    strays = shapely.get_parts(polygons_of(shapely.union_all(found).difference(outlined)))
    strays = strays[shapely.area(strays) > 1]
    if len(strays):
        yield shapely.union_all(strays), 1


def _section(on: SlideContents, region: BaseGeometry, tissue_share: float) -> Section:
    annotation = PathObject(region, measurements={record.TISSUE_SHARE: tissue_share})
    return Section(on, Outline(annotation, read_site(""), region))
