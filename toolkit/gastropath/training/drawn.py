"""Drawn tissue as training data, so that the demo runs on the same models as any slide."""

from collections.abc import Iterator

import numpy as np
import shapely
import simplejpeg

from gastropath.slides import Pixels, Window
from gastropath.slides.files import picture_slide
from gastropath.training import drawing

_COUNT = 8
"""The seeds are those below it. The sample cases use seeds from 1000."""


def drawn_biopsies(mpp: float) -> Iterator[tuple[drawing.Drawing, Pixels, Window]]:
    """Each with its pixels at `mpp`, compressed as hard as the sample slides are."""
    for seed in range(_COUNT):
        biopsy = drawing.draw_biopsy(
            np.random.default_rng(seed),
            "antrum" if seed % 2 else "corpus",
            im_share=(0.0, 0.6, 0.3)[seed % 3],
            carcinoma=seed % 3 == 0,
            follicle=seed % 4 == 1,
        )
        pixels = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(biopsy.pixels, 45, "RGB", "420"))
        window = Window.around(shapely.envelope(biopsy.outline), mpp / drawing.MPP)
        yield biopsy, picture_slide(pixels, drawing.MPP).read(window), window
