"""Lymphocyte counts and densities."""

from collections.abc import Iterable

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.objects.model import geometries, inside, points_in
from gastropath.objects.regions import area_within, clipped
from gastropath.objects.vocabulary import Role
from gastropath.rules.shares import percent
from gastropath.scoring.result import Lymphocytes
from gastropath.sections.section import Section

_LEAST_AREA_MM2 = 0.005


def has_nuclei(piece: Section) -> bool:
    return len(piece.cells[Role.OTHER_NUCLEUS]) > 0


def lymphocytes_in(places: Iterable[tuple[Section, BaseGeometry | None]]) -> Lymphocytes | None:
    """Pooled over regions of fragments, where None is the whole fragment."""
    counted = [_count(piece, region) for piece, region in places if has_nuclei(piece)]
    if not counted:
        return None
    total = {key: sum(part[key] for part in counted) for key in counted[0]}

    def density(count: float, area_mm2: float) -> float | None:
        return round(count / area_mm2) if area_mm2 >= _LEAST_AREA_MM2 else None

    lymphocytes, nuclei = int(total["lymphocytes"]), int(total["lymphocytes"] + total["others"])
    return Lymphocytes(
        count=lymphocytes,
        nuclei=nuclei,
        til_index=round(percent(lymphocytes, nuclei), 2) if nuclei else None,
        per_mm2=density(lymphocytes, total["mm2"]),
        in_epithelium_per_mm2=density(total["epithelial"], total["gland_mm2"]),
        outside_epithelium_per_mm2=density(
            lymphocytes - total["epithelial"], total["mm2"] - total["gland_mm2"]
        ),
        follicles=int(total["follicles"]),
        in_follicles=int(total["follicular"]),
    )


def _count(piece: Section, region: BaseGeometry | None) -> dict[str, float]:
    lymphocytes, others = piece.cells[Role.LYMPHOCYTE], piece.cells[Role.OTHER_NUCLEUS]
    glands = geometries(gland.item for gland in piece.glands)
    if region is None:
        region, area_mm2 = piece.usable, piece.tissue_mm2
    else:
        area_mm2 = piece.on.mm2(region)
        lymphocytes, others = (
            lymphocytes[inside(region, lymphocytes)],
            others[inside(region, others)],
        )
    follicles = clipped(piece.on.follicles, region)
    follicular = inside(follicles, lymphocytes)
    diffuse = region.difference(piece.on.follicles)
    return {
        "lymphocytes": int((~follicular).sum()),
        "others": int((~inside(follicles, others)).sum()),
        "follicular": int(follicular.sum()),
        "follicles": sum(part.area > 0 for part in shapely.get_parts(follicles)),
        "mm2": area_mm2 - piece.on.mm2(follicles),
        "epithelial": len(np.unique(points_in(glands, lymphocytes[~follicular])[1])),
        "gland_mm2": area_within(glands, diffuse) * piece.on.slide.mpp**2 / 1e6,
    }
