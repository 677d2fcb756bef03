"""Time `analyze` on a slide, on ten copies of it, and on a resection of ten times its tissue.

The resection is a mosaic of the slide's fullest squares, under one annotation.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import shapely
import simplejpeg
import tifffile
from numpy.typing import NDArray

from gastropath.objects import PathObject
from gastropath.objects.geojson import to_geojson
from gastropath.slides import Slide, Window, open_slide
from gastropath.slides.tissue import find_tissue
from timing import GASTROPATH, cost_of

TILE = 256
DOWNSAMPLES = (1, 4, 8)
BLOCK = TILE * DOWNSAMPLES[-1]
"""The side of the squares that are repeated: whole tiles at each level."""
FULL = 0.75


def write_mosaic(slide: Slide, blocks: NDArray[np.intp], path: Path) -> None:
    """`blocks` has, for each row and column of the mosaic, the row and column of a block."""

    @cache
    def encoded(row: int, column: int, downsample: int) -> bytes:
        pixels = slide.read(Window(column * TILE, row * TILE, TILE, TILE, downsample))
        return bytes(simplejpeg.encode_jpeg(pixels, 80, "RGB", "420"))

    def tiles(downsample: int) -> Iterator[bytes]:
        side = BLOCK // TILE // downsample
        for line, down in product(blocks.tolist(), range(side)):
            for (row, column), across in product(line, range(side)):
                yield encoded(row * side + down, column * side + across, downsample)

    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for downsample in DOWNSAMPLES:
            file.write(
                tiles(downsample),
                shape=(*(count * BLOCK // downsample for count in blocks.shape[:2]), 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                compression="jpeg",
                subfiletype=int(downsample > 1),
                resolution=(1e4 / slide.mpp / downsample,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )


def tenfold(slide: Slide, folder: Path) -> dict[str, list[object]]:
    """The arguments of `analyze` for the two larger slides."""
    copies, resection, outline = (folder / name for name in ("a.tif", "b.tif", "b.geojson"))
    tissue = find_tissue(slide)
    cover = Window.around(slide.outline, BLOCK).cover(tissue, 32)
    write_mosaic(slide, np.tile(np.moveaxis(np.indices(cover.shape), 0, -1), (5, 2, 1)), copies)
    full = cover > FULL
    side = math.sqrt(10 * tissue.area / cover[full].mean())
    count = math.ceil(side / BLOCK)
    write_mosaic(slide, np.resize(np.argwhere(full), (count, count, 2)), resection)
    whole = PathObject(shapely.box(0, 0, side, side), "annotation", "", "Antrum")
    outline.write_bytes(to_geojson([whole]))
    return {"Ten copies": [copies], "A resection": [resection, "--annotations", outline]}


def main(slide: Path) -> None:
    with open_slide(slide) as opened, tempfile.TemporaryDirectory() as scratch:
        analyze = [*GASTROPATH, "analyze", "--out", Path(scratch, "out")]
        usual = cost_of([*analyze, slide])
        print(f"The slide: {usual}")
        for title, arguments in tenfold(opened, Path(scratch)).items():
            cost = cost_of([*analyze, *arguments], repeats=1)
            print(f"{title}: {cost}, {cost.seconds / usual.seconds:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    main(**vars(parser.parse_args()))
