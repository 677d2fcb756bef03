"""Finding slides in a folder, and the annotation file beside each."""

from collections.abc import Iterable
from pathlib import Path

from gastropath.errors import GastropathError

_TIFFS = (".tif", ".tiff", ".btf", ".tf2", ".tf8", ".qptiff")
SCANS = (*_TIFFS, ".svs", ".ndpi", ".mrxs", ".scn", ".bif", ".czi", ".vms", ".vmu", ".svslide")
PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp")


def files_in(folder: Path, results: Path | None = None) -> list[Path]:
    """At any depth, but for hidden files, the folder `results` and the parts of a MIRAX slide."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise GastropathError(
            f"{folder} cannot be read: {error.strerror}. Check its permissions."
        ) from error
    parts = {path.with_suffix("") for path in entries if path.suffix.lower() == ".mrxs"}
    files = []
    for path in entries:
        if not path.is_dir():
            files.append(path)
        elif path not in parts and path != results:
            files += files_in(path, results)
    return files


def annotations_beside(slide: Path, suffixes: Iterable[str], alone: bool = False) -> Path | None:
    """The file that is named after the slide, or `annotations` if it is `alone` in its folder."""
    stems = [slide.name, slide.stem, *(["annotations"] if alone else [])]
    files = (slide.with_name(stem + suffix) for suffix in suffixes for stem in stems)
    return next(filter(Path.is_file, files), None)
