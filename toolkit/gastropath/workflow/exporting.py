"""`export`: objects for ASAP, with a thumbnail that shows them."""

import io
from pathlib import Path

from PIL import Image

from gastropath.analysis.outlining import check_on_slide
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.asap import to_asap
from gastropath.objects.files import placed, read_objects
from gastropath.objects.vocabulary import colour_of
from gastropath.printing.overlay import Style, draw
from gastropath.slides import Slide, open_slide

_THUMBNAIL = 2000


def export(
    objects: Path | str, slide: Path | str, out: Path | str, *, mpp: float | None = None
) -> list[Path]:
    """Write `<slide>.xml` and `<slide>-thumbnail.jpg` to `out`. Neither replaces a file."""
    with open_slide(slide, mpp) as opened:
        items = placed(read_objects(objects), objects, opened.origin)
        check_on_slide(items, opened)
        files = {
            Path(out, f"{Path(slide).stem}.xml"): to_asap(items, opened.origin),
            Path(out, f"{Path(slide).stem}-thumbnail.jpg"): _thumbnail(opened, items),
        }
    if taken := next((file for file in files if file.exists()), None):
        raise GastropathError(f"{taken} exists already. Remove it, or choose another --out.")
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            file.write_bytes(content)
    except OSError as error:
        raise GastropathError(f"{out} cannot be written to: {error.strerror}.") from error
    return list(files)


def _thumbnail(slide: Slide, objects: list[PathObject]) -> bytes:
    window = slide.whole(slide.mpp * max(slide.width, slide.height, _THUMBNAIL) / _THUMBNAIL)
    pixels = slide.read(window)
    for item in (item for item in objects if item.is_area):
        width = 2 if item.kind == "annotation" else 1
        draw(pixels, window, [item.geometry], Style("", colour_of(item), width=width))
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=88, subsampling=0)
    return stream.getvalue()
