"""A folder of slides, each a case of its own."""

from collections import Counter
from itertools import chain
from pathlib import Path

from gastropath.cases.listed_case import ListedCase, ListedSlide
from gastropath.cases.organs import STOMACH
from gastropath.errors import GastropathError, printable
from gastropath.slides.dicom import dicom_slides_among
from gastropath.slides.folders import PICTURES, SCANS, annotations_beside, files_in
from gastropath.storage.tables import fold, listed


def cases_in_folder(
    folder: Path, mpp: float | None, out: Path
) -> tuple[list[ListedCase], list[str]]:
    """The cases, and the names of the files that are not used."""
    folder = folder.resolve()
    files = files_in(folder, out.resolve())
    suffixes = SCANS + (PICTURES if mpp else ())
    dicom = dicom_slides_among(files)
    slides = [file for file in files if file.suffix.lower() in suffixes or file in dicom]
    if not slides:
        raise GastropathError(
            f"{folder} holds no slides (DICOM, {', '.join(SCANS)}). Give --mpp for PNG or JPEG "
            "pictures, and list slides of any other format in a case sheet."
        )
    kinds = {slide.suffix.lower() for slide in slides} - {".tif", ".tiff"}
    if (dicom or kinds & set(SCANS)) and kinds & set(PICTURES):
        raise GastropathError(
            f"{folder} holds both scans and PNG or JPEG pictures, and --mpp would set the pixel "
            "size of all. Move the pictures out, or list the slides in a case sheet."
        )
    beside = Counter(slide.parent for slide in slides)
    drawn = {s: annotations_beside(s, [".geojson"], beside[s.parent] == 1) for s in slides}
    names = [_case_number(s, s in dicom and beside[s.parent] == 1, folder) for s in slides]
    names = list(map(printable, names))
    _check_distinct(names, slides)
    listed_cases = [
        ListedCase(name, STOMACH, [ListedSlide(str(slide), mpp, None, str(file) if file else None)])
        for name, (slide, file) in zip(names, drawn.items(), strict=True)
    ]
    used = {*slides, *drawn.values(), *chain(*dicom.values())}
    unused = [file.relative_to(folder).as_posix() for file in files if file not in used]
    return listed_cases, list(map(printable, unused))


def _case_number(slide: Path, fills_its_folder: bool, folder: Path) -> str:
    """The files of a DICOM slide have arbitrary names, with or without a suffix."""
    path = slide.relative_to(folder)
    if fills_its_folder:
        return path.parent.as_posix() if path.parent.name else folder.name
    return (path if path.suffix[1:].isdigit() else path.with_suffix("")).as_posix()


def _check_distinct(names: list[str], slides: list[Path]) -> None:
    times = Counter(map(fold, names))
    if alike := [s.name for s, name in zip(slides, names, strict=True) if times[fold(name)] > 1]:
        raise GastropathError(
            f"These slides would have the same case number: {listed(alike)}. "
            "Rename them, or list the slides in a case sheet."
        )
