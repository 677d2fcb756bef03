"""Lymphocytes and nuclei against the points of BRCA-M2C and CoNSeP."""

from pathlib import Path

import numpy as np
import shapely

from gastropath.findings.lymphocytes import nuclei_in
from gastropath.models.model import Model
from gastropath.models.scan import Scan
from gastropath.slides.files import picture_slide
from gastropath.training import augment, public_sets
from gastropath.training.metrics import Matches, match_points

_REACH_PX = 3 / public_sets.NUCLEI_MPP
_CROWDED_LYMPHOCYTES = 300


def matches(
    model: Model, fields: list[public_sets.NucleusField], stain_shift: float = 0
) -> tuple[Matches, Matches]:
    """Of lymphocytes, and of all nuclei."""
    lymphocytes, nuclei, rng = Matches(), Matches(), np.random.default_rng(0)
    for field in fields:
        pixels = augment.restain(field.pixels, rng, stain_shift) if stain_shift else field.pixels
        slide = picture_slide(pixels, public_sets.NUCLEI_MPP)
        xy, lymphocyte = nuclei_in(Scan(slide, model), shapely.envelope(slide.outline))
        labelled = field.points + 0.5
        lymphocytes += match_points(xy[lymphocyte], labelled[field.lymphocyte], _REACH_PX)
        nuclei += match_points(xy, labelled, _REACH_PX)
    return lymphocytes, nuclei


def figures(model: Model, data: Path) -> dict[str, float]:
    found, crowded = {}, []
    for name, title in (("brca_m2c", "BRCA-M2C test"), ("consep", "CoNSeP held-out")):
        fields = public_sets.nuclei(data, name, "test")
        lymphocytes, nuclei = matches(model, fields)
        found[f"{title} lymphocyte F1"] = lymphocytes.f1
        found[f"{title} lymphocyte F1, stain shifted"] = matches(model, fields, 1.2)[0].f1
        found[f"{title} nucleus F1"] = nuclei.f1
        fields += public_sets.nuclei(data, name, "val")
        crowded += [field for field in fields if field.lymphocyte.sum() >= _CROWDED_LYMPHOCYTES]
    counts = matches(model, crowded)[0]
    return found | {
        "Lymphocytes found per labelled in crowded fields": counts.found / counts.labelled
    }
