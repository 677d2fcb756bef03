"""`export`: objects for ASAP, with a thumbnail that shows them."""

import io
from pathlib import Path

import shapely
from PIL import Image

from gastropath.cases.belonging import checked_on
from gastropath.cases.job import SlideFile
from gastropath.cases.placement import placed_on, read_for
from gastropath.errors import GastropathError
from gastropath.migrations.objects import upgraded
from gastropath.objects import PathObject
from gastropath.objects.asap import to_asap
from gastropath.objects.model import anchors, inside
from gastropath.objects.vocabulary import colour_of, is_pathologists, was_suspected
from gastropath.printing.overlay import draw
from gastropath.sections.contents import SlideContents
from gastropath.sections.record import REFUSED
from gastropath.sections.section import Section
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.storage.folder import held, replace_each

_THUMBNAIL = 2000


def export(
    objects: Path | str, slide: Path | str, out: Path | str, *, mpp: float | None = None
) -> list[Path]:
    """Write `<slide>.xml` and `<slide>-thumbnail.jpg` to `out`. Neither replaces a file."""
    source, file = SlideFile(Path(slide), mpp), Path(objects)
    with source.open() as opened:
        items = placed_on(opened, read_for(source, file), file)
        (stored,) = upgraded([CaseSlide(opened.name, opened.mpp, checked_on(opened, items))])
        items = _without_refused(stored)
        outlines, picture = to_asap(items, opened.origin), _thumbnail(opened, items)
    xml, jpeg = (Path(out, Path(slide).stem + end) for end in (".xml", "-thumbnail.jpg"))
    with held(Path(out)):
        # A run that was cut off may have left this very thumbnail.
        if xml.exists() or (jpeg.exists() and jpeg.read_bytes() != picture):
            taken = xml if xml.exists() else jpeg
            raise GastropathError(f"{taken} exists already. Remove it, or choose another --out.")
        replace_each(Path(out), {jpeg: picture, xml: outlines})
    return [xml, jpeg]


def _without_refused(slide: CaseSlide) -> list[PathObject]:
    """ASAP keeps no record of a refusal, and could pass the model's glands off as drawn ones."""
    contents = SlideContents(slide)
    sections = [Section(contents, outline) for outline in slide.outlines]
    refused = [section for section in sections if section.why_refused]
    refused_ids = {section.annotation.id for section in refused}
    region = shapely.union_all([section.outline.region for section in refused])
    kept = []
    for item, within in zip(slide.objects, inside(region, anchors(slide.objects)), strict=True):
        if item.id in refused_ids:
            kept.append(item.measured({REFUSED: 1}))
        elif not within or is_pathologists(item) or was_suspected(item):
            kept.append(item)
    return kept


def _thumbnail(slide: Slide, objects: list[PathObject]) -> bytes:
    window = slide.whole(slide.mpp * max(slide.width, slide.height, _THUMBNAIL) / _THUMBNAIL)
    pixels = slide.read(window)
    for item in (item for item in objects if item.is_area):
        width = 2 if item.kind == "annotation" else 1
        draw(pixels, window, [item.geometry], colour_of(item), width)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=88, subsampling=0)
    return stream.getvalue()
