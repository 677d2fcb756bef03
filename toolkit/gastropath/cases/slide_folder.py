"""A folder of slides, each a case of its own."""

from collections import Counter
from pathlib import Path

from gastropath.cases.listed_case import ListedCase, ListedSlide
from gastropath.cases.organs import STOMACH
from gastropath.errors import GastropathError
from gastropath.slides.folders import PICTURES, SCANS, annotations_beside, files_in
from gastropath.storage.tables import fold, listed


def cases_in_folder(
    folder: Path, mpp: float | None, out: Path
) -> tuple[list[ListedCase], list[str]]:
    """The cases, and the names of the files that are not used."""
    folder = folder.resolve()
    files = files_in(folder, out.resolve())
    slides = [f for f in files if f.suffix.lower() in SCANS + (PICTURES if mpp else ())]
    if not slides:
        raise GastropathError(
            f"{folder} holds no slides ({', '.join(SCANS)}). Give --mpp for PNG or JPEG "
            "pictures, and list slides of any other format in a case sheet."
        )
    kinds = {slide.suffix.lower() for slide in slides} - {".tif", ".tiff"}
    if kinds & set(SCANS) and kinds & set(PICTURES):
        raise GastropathError(
            f"{folder} holds both scans and PNG or JPEG pictures, and --mpp would set the pixel "
            "size of all. Move the pictures out, or list the slides in a case sheet."
        )
    beside = Counter(slide.parent for slide in slides)
    drawn = {s: annotations_beside(s, [".geojson"], beside[s.parent] == 1) for s in slides}
    listed_cases = [
        ListedCase(name, STOMACH, [ListedSlide(str(slide), mpp, None, str(file) if file else None)])
        for name, (slide, file) in zip(_names(slides, folder), drawn.items(), strict=True)
    ]
    used = {*slides, *drawn.values()}
    return listed_cases, [file.relative_to(folder).as_posix() for file in files if file not in used]


def _names(slides: list[Path], folder: Path) -> list[str]:
    names = [slide.relative_to(folder).with_suffix("").as_posix() for slide in slides]
    times = Counter(map(fold, names))
    if alike := [s.name for s, name in zip(slides, names, strict=True) if times[fold(name)] > 1]:
        raise GastropathError(
            f"These slides would have the same case number: {listed(alike)}. "
            "Rename them, or list the slides in a case sheet."
        )
    return names
