"""A case's folder: its name, and its objects, result and report."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.lab_settings import Settings
from gastropath.migrations.folders import read_result
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.printing.render import print_case
from gastropath.scoring.assess import Assessment
from gastropath.scoring.result import Result
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.storage.folder import RESULT_FILE, publish, settle

OBJECTS_FILE = "objects.geojson"
_OBJECTS_FILES = re.compile(r"objects(-\d+-.*)?\.geojson", re.IGNORECASE)
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


def safe_name(text: str) -> str:
    """A file name from users' text, which cannot lead out of its folder on any system."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_")[:60] or "unnamed"
    return f"{name}_" if _RESERVED_ON_WINDOWS.fullmatch(name) else name


def folder_name(name: str, identity: str | None = None) -> str:
    """Different identities get different folders, even "24/1" and "24_1"."""
    safe = safe_name(name)
    identity = identity or name
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return safe if safe == identity else f"{safe}-{digest}"


def objects_files(slides: Sequence[CaseSlide]) -> list[str]:
    """The name of each slide's GeoJSON file."""
    if len(slides) == 1:
        return [OBJECTS_FILE]
    return [f"objects-{n}-{safe_name(slide.name)}.geojson" for n, slide in enumerate(slides, 1)]


def is_objects_of(file: Path, out: Path) -> bool:
    """Whether results in `out` would take the place of `file`."""
    return file.resolve().parent == out.resolve() and bool(_OBJECTS_FILES.fullmatch(file.name))


def refuse_to_replace(source: Path, out: Path) -> None:
    """For jobs that change the objects, and so could not write them beside their input."""
    if is_objects_of(source, out):
        raise GastropathError(
            f"The results would replace the input {source}. Choose another --out."
        )


def read_whole(file: Path) -> list[PathObject]:
    """The objects of a file that may be in a case's folder, whose writing was cut off."""
    settle(file.parent)
    return read_objects(file)


def case_files(
    assessment: Assessment,
    slides: Sequence[CaseSlide],
    scans: Sequence[Slide | None],
    settings: Settings | None,
    in_batch: bool = False,
) -> dict[str, bytes]:
    """The objects of `slides`, by file name. With `settings`, the result and its pages too."""
    files: dict[str, bytes] = {}

    def add_objects() -> None:
        for name, slide in zip(objects_files(slides), slides, strict=True):
            files[name] = to_geojson(slide.objects)

    if settings is None:
        add_objects()
        return files
    pages = print_case(assessment, scans, settings, in_batch, meanwhile=add_objects)
    result = assessment.result.model_dump_json(indent=2).encode() + b"\n"
    return pages | files | {RESULT_FILE: result}


def holds_signed_case(out: Path) -> bool:
    result = read_result(out / RESULT_FILE)
    return result is not None and result.review.status == "signed"


def signed_objects_in(out: Path) -> list[Path]:
    """The objects files of the signed case that `out` holds, if it does."""
    if not holds_signed_case(out):
        return []
    return sorted(file for file in out.iterdir() if _OBJECTS_FILES.fullmatch(file.name))


def publish_case(
    out: Path,
    result: Result,
    files: Mapping[str, bytes],
    inputs: Collection[Path] = (),
    only_copy: bool = False,
) -> None:
    """Signed results outlast later runs. So do corrections, if this may be their `only_copy`."""
    in_place = bool(inputs) and all(is_objects_of(file, out) for file in inputs)
    if in_place:  # the inputs stay, under their own names
        files = {name: data for name, data in files.items() if not _OBJECTS_FILES.fullmatch(name)}
        files |= {file.name: b"" for file in inputs}
    status = result.review.status
    corrected = only_copy and not in_place and status != "not reviewed"
    publish(out, files, keep=status == "signed" or corrected, inputs=inputs)
