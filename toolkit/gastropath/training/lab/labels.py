"""What on a slide is a label: only what a pathologist drew, reclassified, accepted or signed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, geometries, inside, union
from gastropath.objects.vocabulary import Role
from gastropath.sections.contents import SlideContents
from gastropath.sections.record import MODEL, UNFIT
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide, Window
from gastropath.storage.tables import fold
from gastropath.training.lab.places import mask_in

SQUARE_UM = 64
NOTHING = shapely.Polygon()


def joined(shapes: Iterable[BaseGeometry]) -> BaseGeometry:
    return shapely.union_all(list(shapes))


@dataclass(frozen=True)
class Labels:
    """Nothing is known outside `area`."""

    shapes: Mapping[str, Sequence[BaseGeometry]]
    """For each label its glands, cells or regions."""
    counts: Mapping[str, int]
    area: BaseGeometry
    corrected: BaseGeometry = NOTHING
    """What a pathologist touched, as against what they let stand."""
    unsure: Sequence[BaseGeometry] = ()
    """Glands whose class nobody confirmed."""
    goblets: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))

    @cached_property
    def regions(self) -> dict[str, BaseGeometry]:
        return {label: joined(shapes) for label, shapes in self.shapes.items() if len(shapes)}

    def weight(self, window: Window) -> NDArray[np.uint8]:
        """255 where there are labels, 0 elsewhere."""
        return mask_in(window, self.area) * np.uint8(255)


def is_theirs(item: PathObject) -> bool:
    """Whether a pathologist stands for it. Another program's detections are nobody's word."""
    return names.is_pathologists(item) if names.by_model(item) else item.kind == "annotation"


def _is_checked(item: PathObject) -> bool:
    return item.is_area and fold(names.CHECKED) in (fold(item.classification), fold(item.name))


class Reviewed:
    """One slide's objects, and how far a pathologist has vouched for them."""

    def __init__(self, slide: Slide, objects: list[PathObject], signed: bool, whole: bool) -> None:
        self.slide = slide
        self.on = SlideContents(CaseSlide(slide.name, slide.mpp, objects))
        self.signed = list(self.on.slide.outlines) if signed else []
        self.checked = slide.outline if whole else union(filter(_is_checked, objects))
        self.usable = slide.outline.difference(self.on.ignored)
        self.suspected = joined(suspicion.region for suspicion in self.on.suspicions)
        self.neoplastic = self.on.region("indefinite", "dysplasia", "carcinoma")

    def clip(self, region: BaseGeometry) -> BaseGeometry:
        """The part that is on the slide and not ignored."""
        return polygons_of(region.intersection(self.usable))

    def squares(self, region: BaseGeometry) -> int:
        """How many labels a region counts as."""
        return int(np.ceil(region.area * (self.slide.mpp / SQUARE_UM) ** 2))

    def confirmed(self, step: str) -> BaseGeometry:
        """What is right as it stands. A sign-off vouches only for glands that were scored."""
        scored = []
        for fragment in self.signed:
            notes = fragment.annotation.metadata
            if MODEL + step in notes and UNFIT not in notes:
                scored.append(fragment.region)
        unscored = self.neoplastic | self.suspected | self.on.artefact
        return self.checked | joined(scored).difference(unscored)

    def rejected(self, measurement: str) -> BaseGeometry:
        """The rejected findings of the model that gives this measurement."""
        return union(o for o in self.on.groups[Role.REJECTED] if measurement in o.measurements)

    def drawn_cells(self, role: Role) -> NDArray[np.float64]:
        """The pathologist's own points, in the slide's pixels."""
        drawn = geometries(filter(is_theirs, self.on.groups[role]))
        xy = anchors(map(PathObject, shapely.get_parts(drawn)))
        return xy[inside(self.usable, xy)]
