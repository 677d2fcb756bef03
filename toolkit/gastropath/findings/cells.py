"""Cells as objects: one MultiPoint for each biopsy keeps QuPath quick."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gastropath.objects import PathObject
from gastropath.objects.model import inside, multipoint
from gastropath.objects.outlines import Outline
from gastropath.objects.vocabulary import MODEL_CALL


def cell_objects(
    xy: NDArray[np.float64], classification: str, outlines: Sequence[Outline]
) -> list[PathObject]:
    xy = np.round(xy, 1)
    xy = xy[np.lexsort(xy.T)]
    groups = (xy[inside(outline.region, xy)] for outline in outlines)
    return [
        PathObject(multipoint(group), "detection", classification, "", {MODEL_CALL: 1.0})
        for group in groups
        if len(group)
    ]
