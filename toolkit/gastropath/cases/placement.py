"""Bringing the objects of a file onto their slide, whichever viewer they were drawn in."""

from pathlib import Path

from gastropath.cases.case_folder import read_whole
from gastropath.cases.job import Source
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import is_ndpa, is_xml, placed, read_objects
from gastropath.sections import record
from gastropath.slides import Slide


def read_for(source: Source | None, file: Path) -> list[PathObject]:
    """The objects in `file`. NDP.view's have no pixels until their slide gives its position."""
    if source is None or not is_ndpa(file):
        return read_whole(file)
    with source.open() as slide:
        return read_objects(file, slide.nanometre_grid)


def placed_on(slide: Slide, objects: list[PathObject], file: Path) -> list[PathObject]:
    """The objects of `file` in the slide's coordinates. A fingerprint would show up a shift."""
    analysed = any(record.FINGERPRINT in item.metadata for item in objects)
    if slide.origin_varies and objects and not (analysed or is_xml(file)):
        raise GastropathError(
            f"{file.name} cannot be placed on {slide.name}: QuPath's two readers count from "
            "different corners of such a slide, and the file does not say which was used. "
            "Analyse the slide inside QuPath, or without annotations."
        )
    return placed(objects, file, slide.origin)
