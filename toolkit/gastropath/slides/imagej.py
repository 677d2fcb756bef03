"""The images in a TIFF file that ImageJ wrote."""

import numpy as np
import tifffile

from gastropath.slides.tiff_image import UM_IN_UNIT, TiffImage, image_of, in_rgb_order, pixel_sides


def imagej_images(tiff: tifffile.TiffFile, pages: list[tifffile.TiffPage]) -> list[TiffImage]:
    """One for each page, or for each three that hold red, green and blue."""
    stated = tiff.imagej_metadata or {}
    sizes = {}
    if unit_um := UM_IN_UNIT.get(str(stated.get("unit")).lower()):
        sizes["its ImageJ description"] = pixel_sides(pages[0], unit_um)
    if stated.get("channels") != 3 or pages[0].samplesperpixel > 1:
        return [image_of([page], sizes) for page in pages]
    brightest = [table[:, -1] for table in stated.get("LUTs", [])]
    order = [int(end.argmax()) if np.count_nonzero(end) == 1 else None for end in brightest]
    triples = [pages[start : start + 3] for start in range(0, len(pages), 3)]
    return [image_of(in_rgb_order(planes, order or [0, 1, 2]), sizes) for planes in triples]
