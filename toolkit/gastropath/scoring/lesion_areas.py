"""Where each lesion lies on one slide, once overlaps are settled."""

from collections import defaultdict
from dataclasses import dataclass

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects.geometry import polygons_of
from gastropath.objects.lesions import LESIONS, UNTYPED, Lesion, lesion_named
from gastropath.objects.vocabulary import ISOLATED, SUSPECTED_CARCINOMA, has_class, lesion_of
from gastropath.scoring.rules import icd10

_SETTLED_BY_ANNOTATION = 0.9
"""A suspicion is resolved once a pathologist's lesions cover this much of it."""


@dataclass(frozen=True)
class Suspicion:
    """An unresolved finding of the model. `region` is the part that nobody has annotated."""

    item: PathObject
    region: BaseGeometry

    @property
    def is_carcinoma(self) -> bool:
        return has_class(self.item, SUSPECTED_CARCINOMA)

    @property
    def code(self) -> icd10.Code:
        if self.is_carcinoma:
            return "C16.9"
        graded = lesion_named(self.item.classification.rpartition(":")[2])
        return "D00.2" if graded and graded.high_grade else "D13.1"

    @property
    def isolated(self) -> bool:
        return self.item.measurements.get(ISOLATED) == 1


def lesion_regions(
    annotations: list[PathObject], biopsies: BaseGeometry, ignored: BaseGeometry
) -> dict[str, BaseGeometry]:
    """The area of each code. The smaller annotation wins an overlap, but a type beats `Tumor`.

    A lesion that lies mostly in the biopsies is clipped to them; any other is kept whole.
    """

    def precedence(drawn: tuple[Lesion, BaseGeometry]) -> tuple[float, int, str]:
        lesion, geometry = drawn
        return round(geometry.area, 3), -icd10.severity(icd10.code_of(lesion.code)), lesion.code

    drawn = [(lesion, item.geometry) for item in annotations if (lesion := lesion_of(item))]
    typed = shapely.union_all([geometry for lesion, geometry in drawn if lesion.family])
    parts = defaultdict(list)
    taken = ignored
    for lesion, geometry in sorted(drawn, key=precedence):
        if lesion.code == UNTYPED:
            geometry = geometry.difference(typed)
        clipped = geometry.intersection(biopsies)
        region = polygons_of(clipped if clipped.area >= geometry.area / 2 else geometry)
        parts[lesion.code].append(polygons_of(region.difference(taken)))
        taken = shapely.union(taken, region)
    merged = {code: shapely.union_all(parts[code]) for code in LESIONS if code in parts}
    return {code: region for code, region in merged.items() if region.area > 0}


def open_suspicions(suspected: list[PathObject], judged: BaseGeometry) -> list[Suspicion]:
    remaining = (
        Suspicion(item, polygons_of(item.geometry.difference(judged))) for item in suspected
    )
    least = 1 - _SETTLED_BY_ANNOTATION
    return [open_ for open_ in remaining if open_.region.area > least * open_.item.geometry.area]
