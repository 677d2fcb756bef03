"""`export`: objects for ASAP, with a thumbnail that shows them."""

import io
from pathlib import Path

from PIL import Image

from gastropath.cases.case_folder import read_whole
from gastropath.cases.outlines import check_on_slide
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.asap import to_asap
from gastropath.objects.files import placed
from gastropath.objects.vocabulary import colour_of
from gastropath.printing.overlay import Style, draw
from gastropath.slides import Slide, open_slide
from gastropath.storage.folder import held, replace_each

_THUMBNAIL = 2000


def export(
    objects: Path | str, slide: Path | str, out: Path | str, *, mpp: float | None = None
) -> list[Path]:
    """Write `<slide>.xml` and `<slide>-thumbnail.jpg` to `out`. Neither replaces a file."""
    with open_slide(slide, mpp) as opened:
        items = placed(read_whole(Path(objects)), objects, opened.origin)
        check_on_slide(items, opened)
        outlines, picture = to_asap(items, opened.origin), _thumbnail(opened, items)
    xml, jpeg = (Path(out, Path(slide).stem + end) for end in (".xml", "-thumbnail.jpg"))
    with held(Path(out)):
        # A run that was cut off may have left this very thumbnail.
        if xml.exists() or (jpeg.exists() and jpeg.read_bytes() != picture):
            taken = xml if xml.exists() else jpeg
            raise GastropathError(f"{taken} exists already. Remove it, or choose another --out.")
        replace_each(Path(out), {jpeg: picture, xml: outlines})
    return [xml, jpeg]


def _thumbnail(slide: Slide, objects: list[PathObject]) -> bytes:
    window = slide.whole(slide.mpp * max(slide.width, slide.height, _THUMBNAIL) / _THUMBNAIL)
    pixels = slide.read(window)
    for item in (item for item in objects if item.is_area):
        width = 2 if item.kind == "annotation" else 1
        draw(pixels, window, [item.geometry], Style("", colour_of(item), width=width))
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=88, subsampling=0)
    return stream.getvalue()
