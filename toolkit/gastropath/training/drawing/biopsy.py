"""One drawn biopsy and its truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from gastropath.training.drawing import epithelium
from gastropath.training.drawing.anatomy import Site, hollow, plan
from gastropath.training.drawing.canvas import WIDTH, Canvas, Points
from gastropath.training.drawing.shapes import pack
from gastropath.training.drawing.stroma import paint_stroma


@dataclass(frozen=True)
class Drawing:
    """Positions are x, y in pixels. `glands` are the non-neoplastic ones."""

    pixels: NDArray[np.uint8]
    outline: Polygon
    glands: list[Polygon]
    metaplastic: list[bool]
    goblets: Points
    carcinoma: BaseGeometry
    tubular: BaseGeometry
    """The fifth of `carcinoma` that forms glands. The rest is solid."""


def draw_biopsy(
    rng: np.random.Generator,
    site: Site,
    im_share: float,
    carcinoma: bool = False,
    follicle: bool = False,
) -> Drawing:
    """`im_share`, from 0 to 1, is the metaplastic share of the gland area."""
    anatomy = plan(rng, site, carcinoma, follicle)
    canvas = Canvas(rng)
    glands = [gland.shape for gland in anatomy.glands]
    metaplastic = _patch(rng, glands, im_share)
    solid = anatomy.carcinoma.difference(anatomy.tubular.buffer(8))
    nests = pack(rng, solid, 190, ragged=True) if carcinoma else []
    tubules = pack(rng, anatomy.tubular, 165, ragged=True) if carcinoma else []
    paint_stroma(canvas, anatomy, glands + nests + tubules)
    deep = epithelium.PYLORIC if site == "antrum" else epithelium.OXYNTIC
    for gland, changed in zip(anatomy.glands, metaplastic, strict=True):
        native = epithelium.FOVEOLAR if gland.foveolar else deep
        epithelium.paint_gland(canvas, gland, epithelium.INTESTINAL if changed else native)
    for nest in nests:
        epithelium.paint_nest(canvas, nest)
    for tubule in tubules:
        epithelium.paint_gland(canvas, hollow(rng, tubule), epithelium.NEOPLASTIC)
    return Drawing(
        pixels=canvas.scan(),
        outline=anatomy.outline,
        glands=glands,
        metaplastic=metaplastic,
        goblets=np.reshape(canvas.goblets, (-1, 2)),
        carcinoma=anatomy.carcinoma,
        tubular=anatomy.tubular,
    )


def _patch(rng: np.random.Generator, glands: list[Polygon], share: float) -> list[bool]:
    """Metaplasia spreads from a point on the surface until it has its share."""
    centres = np.array([gland.centroid.coords[0] for gland in glands])
    offsets = (centres - [rng.uniform(0.2, 0.8) * WIDTH, 300]) * [1, 0.6]
    wanted = share * sum(gland.area for gland in glands)
    chosen = [False] * len(glands)
    for index in np.argsort(np.hypot(*offsets.T) + rng.normal(0, 40, len(glands))):
        if wanted > glands[index].area / 2:
            chosen[index] = True
            wanted -= glands[index].area
    return chosen
