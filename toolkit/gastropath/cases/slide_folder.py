"""A folder of slides, each a case of its own."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gastropath.cases.listed_case import ListedCase, ListedSlide
from gastropath.cases.organs import STOMACH
from gastropath.errors import GastropathError
from gastropath.storage.tables import fold, listed

_SCANS = (".svs", ".tif", ".tiff", ".ndpi", ".mrxs", ".scn", ".bif", ".czi", ".vms", ".vmu")
_PICTURES = (".png", ".jpg", ".jpeg")


def cases_in_folder(
    folder: Path, mpp: float | None, out: Path
) -> tuple[list[ListedCase], list[str]]:
    """The cases, and the names of the files that are not used."""
    folder = folder.resolve()
    try:
        files = list(_files(folder, out.resolve()))
    except OSError as error:
        raise GastropathError(
            f"{error.filename} cannot be read: {error.strerror}. Check its permissions."
        ) from error
    slides = [f for f in files if f.suffix.lower() in _SCANS + (_PICTURES if mpp else ())]
    if not slides:
        raise GastropathError(
            f"{folder} holds no slides ({', '.join(_SCANS)}). Give --mpp for PNG or JPEG "
            "pictures, and list slides of any other format in a case sheet."
        )
    kinds = {slide.suffix.lower() for slide in slides} - {".tif", ".tiff"}
    if kinds & set(_SCANS) and kinds & set(_PICTURES):
        raise GastropathError(
            f"{folder} holds both scans and PNG or JPEG pictures, and --mpp would set the pixel "
            "size of all. Move the pictures out, or list the slides in a case sheet."
        )
    beside = Counter(slide.parent for slide in slides)
    drawn = {slide: _annotations(slide, beside[slide.parent] == 1) for slide in slides}
    listed_cases = [
        ListedCase(name, STOMACH, [ListedSlide(str(slide), mpp, None, str(file) if file else None)])
        for name, (slide, file) in zip(_names(slides, folder), drawn.items(), strict=True)
    ]
    used = {*slides, *drawn.values()}
    return listed_cases, [file.relative_to(folder).as_posix() for file in files if file not in used]


def _files(folder: Path, out: Path) -> Iterator[Path]:
    """Hidden files, results and the parts of a MIRAX slide are passed over."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    parts = {path.with_suffix("") for path in entries if path.suffix.lower() == ".mrxs"}
    for path in entries:
        if not path.is_dir():
            yield path
        elif path not in parts and path != out:
            yield from _files(path, out)


def _annotations(slide: Path, alone: bool) -> Path | None:
    stems = [slide.name, slide.stem, *(["annotations"] if alone else [])]
    return next((f for stem in stems if (f := slide.with_name(f"{stem}.geojson")).is_file()), None)


def _names(slides: list[Path], folder: Path) -> list[str]:
    names = [slide.relative_to(folder).with_suffix("").as_posix() for slide in slides]
    times = Counter(map(fold, names))
    if alike := [s.name for s, name in zip(slides, names, strict=True) if times[fold(name)] > 1]:
        raise GastropathError(
            f"These slides would have the same case number: {listed(alike)}. "
            "Rename them, or list the slides in a case sheet."
        )
    return names
