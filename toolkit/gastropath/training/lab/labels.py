"""What on a slide is a label: only what a pathologist drew, reclassified, accepted or signed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, inside, multipoint, union
from gastropath.objects.outlines import lesion_meant
from gastropath.objects.vocabulary import Role
from gastropath.sections.contents import SlideContents
from gastropath.sections.record import MODEL, UNFIT
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.slides.tissue import find_tissue
from gastropath.storage.tables import fold

NOT_GLAND, IM, NOT_IM, NEGATIVE = "Not gland", "IM", "Not IM", "Negative"
SQUARE_UM = 64
CELL_RADIUS_UM = 3
_RIM_UM = 5
_NOTHING = shapely.Polygon()


def joined(shapes: Iterable[BaseGeometry]) -> BaseGeometry:
    return shapely.union_all(list(shapes))


@dataclass(frozen=True)
class Labels:
    """Nothing is known outside `area`."""

    shapes: Mapping[str, Sequence[BaseGeometry]]
    """For each label its glands, cells or regions."""
    counts: Mapping[str, int]
    area: BaseGeometry
    corrected: BaseGeometry = _NOTHING
    """What a pathologist touched, as against what they let stand."""
    unsure: Sequence[BaseGeometry] = ()
    """Glands whose class nobody confirmed."""
    goblets: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))

    @cached_property
    def regions(self) -> dict[str, BaseGeometry]:
        return {label: joined(shapes) for label, shapes in self.shapes.items() if len(shapes)}


def _theirs(item: PathObject) -> bool:
    """Another program's detections are nobody's word."""
    return names.is_pathologists(item) if names.by_model(item) else item.kind == "annotation"


def _is_checked(item: PathObject) -> bool:
    return item.is_area and fold(names.CHECKED) in (fold(item.classification), fold(item.name))


class Reviewed:
    """One slide's objects, as labels for each step."""

    def __init__(self, slide: Slide, objects: list[PathObject], signed: bool, whole: bool) -> None:
        self.slide = slide
        self.on = SlideContents(CaseSlide(slide.name, slide.mpp, objects))
        self.signed = [f for f in self.on.slide.outlines if signed]
        self.checked = slide.outline if whole else union(filter(_is_checked, objects))
        self.usable = slide.outline.difference(self.on.ignored)
        self.suspected = joined(suspicion.region for suspicion in self.on.suspicions)
        self.neoplastic = self.on.region("indefinite", "dysplasia", "carcinoma")

    def _clip(self, region: BaseGeometry) -> BaseGeometry:
        return polygons_of(region.intersection(self.usable))

    def _squares(self, region: BaseGeometry) -> int:
        return int(np.ceil(region.area * (self.slide.mpp / SQUARE_UM) ** 2))

    def _confirmed(self, step: str) -> BaseGeometry:
        """A sign-off vouches only for glands that counted towards a score."""
        scored = joined(
            f.region
            for f in self.signed
            if MODEL + step in f.annotation.metadata and UNFIT not in f.annotation.metadata
        )
        unscored = self.neoplastic | self.suspected | self.on.artefact
        return self.checked | scored.difference(unscored)

    def _rejected(self, measurement: str) -> BaseGeometry:
        return union(o for o in self.on.groups[Role.REJECTED] if measurement in o.measurements)

    def glands(self) -> Labels:
        """A gland comes with a thin rim of background, except where another gland lies."""
        glands = [gland.item for gland in self.on.glands]
        own, others = ([g for g in glands if _theirs(g) == wanted] for wanted in (True, False))
        rims = union(own).buffer(_RIM_UM / self.slide.mpp).difference(union(others))
        corrected = self._clip(union(own) | rims | self._rejected(names.OUTLINE_CONFIDENCE))
        area = self._clip(corrected | self._confirmed("glands")) if glands else corrected
        shapely.prepare(area)
        near = (gland.geometry for gland in glands if area.intersects(gland.geometry))
        shapes = [s for s in near if area.contains(s) or area.intersects(s.buffer(-1))]
        rest = polygons_of(area.difference(joined(shapes)))
        counts = {names.GLAND: len(shapes), NOT_GLAND: len(shapes) + self._squares(rest)}
        return Labels({names.GLAND: shapes, NOT_GLAND: [rest]}, counts, area, corrected)

    def metaplasia(self) -> Labels:
        xy = self.on.gland_anchors
        confirmed = inside(self._confirmed("metaplasia"), xy)
        annotated, usable = inside(self.on.region("IM", "NG"), xy), inside(self.usable, xy)
        shapes: dict[str, list[BaseGeometry]] = {IM: [], NOT_IM: []}
        corrected, unsure = [], []
        for n, gland in enumerate(self.on.glands):
            own = annotated[n] or _theirs(gland.item)
            counted = usable[n] and not gland.left_out and gland.metaplastic is not None
            if counted and (own or confirmed[n]):
                shapes[IM if gland.metaplastic else NOT_IM].append(gland.item.geometry)
                corrected += [gland.item.geometry] if own else []
            else:
                unsure.append(gland.item.geometry)
        counts = {label: len(glands) for label, glands in shapes.items()}
        area, goblets = joined(shapes[IM] + shapes[NOT_IM]), self._drawn_cells(Role.GOBLET_CELL)
        return Labels(shapes, counts, area, joined(corrected), unsure, goblets)

    def _drawn_cells(self, role: Role) -> NDArray[np.float64]:
        drawn = [item for item in self.on.groups[role] if _theirs(item)]
        xy = anchors(PathObject(part) for o in drawn for part in shapely.get_parts(o.geometry))
        return xy[inside(self.usable, xy)]

    def til(self) -> Labels:
        """Nobody looks at each nucleus before signing, so a sign-off labels none."""
        roles = {names.LYMPHOCYTE: Role.LYMPHOCYTE, names.OTHER_NUCLEUS: Role.OTHER_NUCLEUS}
        drawn = {label: self._drawn_cells(role) for label, role in roles.items()}
        near = multipoint(np.concatenate(list(drawn.values()))).buffer(
            CELL_RADIUS_UM / self.slide.mpp
        )
        both = all(len(self.on.cells[role]) for role in roles.values())
        rest = self._clip(self.checked.difference(near)) if both else _NOTHING
        points = {
            label: np.concatenate([drawn[label], xy[inside(rest, xy)]])
            for label, xy in ((label, self.on.cells[role]) for label, role in roles.items())
        }
        shapes = {label: [multipoint(xy)] for label, xy in points.items() if len(xy)}
        return Labels(shapes, {k: len(xy) for k, xy in points.items()}, near | rest, near)

    def lesions(self, others: Collection[str] = ()) -> Labels:
        """Lesions are often outlined in part, so a signed biopsy is negative only if it has none.

        `others` are further classes of annotations to take.
        """
        drawn = [item for item in self.on.slide.objects if item.is_area and _theirs(item)]
        unread = (o for o in drawn if names.role_of(o) is Role.OTHER)
        doubt = self.suspected | union(o for o in unread if lesion_meant(o) is not None)
        regions = {code: part for code, part in self.on.lesions.items() if code != "Indefinite"}
        regions[names.ARTEFACT] = union(filter(_theirs, self.on.groups[Role.ARTEFACT]))
        for label in set(others) - regions.keys() - {NEGATIVE}:
            regions[label] = union(o for o in drawn if fold(o.classification) == fold(label))
        rejected, open_ = self._rejected(names.PROBABILITY), self.neoplastic | doubt
        clear = self.checked | joined(f.region for f in self.signed if f.region.disjoint(open_))
        clear = clear if clear.is_empty else polygons_of(clear & find_tissue(self.slide))
        corrected = joined(regions.values())
        regions[NEGATIVE] = (clear | rejected).difference(corrected | open_ | self.on.artefact)
        regions = {k: part for k, whole in regions.items() if (part := self._clip(whole)).area}
        counts = {label: self._squares(region) for label, region in regions.items()}
        shapes = {label: [region] for label, region in regions.items()}
        return Labels(shapes, counts, joined(regions.values()), self._clip(corrected | rejected))
