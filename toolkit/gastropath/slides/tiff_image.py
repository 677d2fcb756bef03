"""Which pages of a TIFF file make an image, and what the file says of it."""

import re
from dataclasses import dataclass, field

import tifffile

from gastropath.pixel_size import Sizes, is_believable
from gastropath.slides.refusals import no_colour
from gastropath.slides.tiff_pages import is_side_picture, same_shape, size_of, sub_pages

_UM_IN_TAG_UNIT = {2: 25_400.0, 3: 1e4, 4: 1e3, 5: 1.0}
UM_IN_UNIT = {"pm": 1e-6, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "inch": 25_400.0}
UM_IN_UNIT |= dict.fromkeys(["µm", "μm", "um", "\\u00b5m", "micron", "microns"], 1.0)
_APERIO_MPP = re.compile(r"\|MPP = (\d+[.,]?\d*)")


@dataclass(frozen=True)
class TiffImage:
    """A scan or a side picture."""

    levels: list[list[tifffile.TiffPage]]
    """From the finest down: one page, or one each for red, green and blue."""
    sizes: Sizes = field(default_factory=dict)
    beside: bool = False
    """Whether the file calls it a label, macro or thumbnail."""

    @property
    def page(self) -> tifffile.TiffPage:
        return self.levels[0][0]

    @property
    def area_px(self) -> int:
        return self.page.imagewidth * self.page.imagelength

    @property
    def mpp(self) -> float | None:
        """The first believable pixel size."""
        return next((across for across, _ in self.sizes.values() if is_believable(across)), None)


def size_in_tags(page: tifffile.TiffPage) -> Sizes:
    """Nothing for a printer's or a screen's resolution, such as 72 dots an inch."""
    unit_um = _UM_IN_TAG_UNIT.get(page.resolutionunit, 0)
    across, down = pixel_sides(page, unit_um)
    return {"its resolution tags": (across, down)} if is_believable(across) else {}


def pixel_sides(page: tifffile.TiffPage, unit_um: float) -> tuple[float, float]:
    """µm across and down, where the resolution tags count pixels in `unit_um`."""
    sides = []
    for tag in ("XResolution", "YResolution"):
        match page.tags.valueof(tag):
            case (int(pixels), int(units)) if pixels:
                sides.append(unit_um * units / pixels)
            case _:
                sides.append(0.0)
    return sides[0], sides[1]


def image_of(planes: list[tifffile.TiffPage], sizes: Sizes, name: str = "") -> TiffImage:
    """The image whose finest level is `planes`, with the levels that hang from them."""
    levels = [planes]
    for coarser in zip(*map(sub_pages, planes), strict=False):
        if same_shape(size_of(coarser[0]), size_of(planes[0])):
            levels.append(list(coarser))
    return TiffImage(levels, {**sizes, **size_in_tags(planes[0])}, is_side_picture(name))


def aperio_size(description: str) -> Sizes:
    """The pixel size in a description like Aperio's."""
    if not (stated := _APERIO_MPP.search(description)):
        return {}
    mpp = float(stated[1].replace(",", "."))
    return {"its description": (mpp, mpp)}


def plain_images(pages: list[tifffile.TiffPage], sizes: Sizes) -> list[TiffImage]:
    """All images in the order of `pages`. `sizes` are of the first.

    Aperio does not mark its levels as reduced.
    """
    aperio = pages[0].description.startswith("Aperio")
    images = [image_of(pages[:1], sizes)]
    for page in pages[1:]:
        if is_side_picture(page.description) or page.is_mask:
            continue
        if not (aperio or page.is_reduced):
            images.append(image_of([page], {}))
        elif owner := _owner(page, images):
            owner.levels.append([page])
    return images


def _owner(reduced: tifffile.TiffPage, images: list[TiffImage]) -> TiffImage | None:
    """The latest image of which `reduced` can be a level. A thumbnail may lie between them."""
    for image in reversed(images):
        page = image.page
        alike = page.is_tiled and reduced.is_tiled and page.axes == reduced.axes
        smaller = reduced.imagewidth < page.imagewidth
        if alike and smaller and same_shape(size_of(reduced), size_of(page)):
            return image
    return None


def in_rgb_order(
    planes: list[tifffile.TiffPage], order: list[int | None]
) -> list[tifffile.TiffPage]:
    """Red, green and blue. `order` has 0, 1 or 2 for each plane, or None for a dye."""
    if not order:
        return planes
    if len(planes) != 3 or set(order) != {0, 1, 2}:
        raise no_colour(planes[0].parent.filename)
    return [planes[order.index(primary)] for primary in range(3)]
