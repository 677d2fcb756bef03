"""Where labels come from: projects, slides with annotation files, sheets and folders of tiles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gastropath.cohort.audits.verdicts import read_verdicts
from gastropath.cohort.batches.case_sheet import SLIDE, specimens_of
from gastropath.cohort.batches.organs import STOMACH
from gastropath.cohort.diagnosis.keywords import CLASSES
from gastropath.cohort.pages import CASE
from gastropath.errors import GastropathError
from gastropath.qupath.projects import Project
from gastropath.sheets import read_sheet
from gastropath.training.lab.material import Material, of_entry
from gastropath.workflow.cases import SlideFile

_ANNOTATIONS = (".geojson", ".geojson.gz", ".xml", ".json")
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_SHEETS = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Reading:
    """What the user states about their data."""

    mpp: float | None = None
    patient_pattern: str | None = None
    """A regular expression that finds the patient in a file's name."""
    independent: bool = False
    """Whether each slide or tile with no case number is from a patient of its own."""
    complete: bool = False
    """Whether all of every slide was checked."""

    def patient_in(self, name: str) -> str:
        if not self.patient_pattern:
            return ""
        try:
            found = re.search(self.patient_pattern, name)
        except re.error as error:
            raise GastropathError(
                f"--patient-pattern is no regular expression: {error}. Try ^([^_]+)_ for P7_1.png."
            ) from error
        if not found or not (patient := found[min(found.re.groups, 1)]):
            raise GastropathError(f"--patient-pattern finds no patient in {name}. Correct it.")
        return patient


def materials(source: Path | str | Material, reading: Reading) -> list[Material]:
    if isinstance(source, Material):
        return [source]
    path = Path(source)
    if not path.exists():
        raise GastropathError(f"There is no file or folder at {path}. Check the path.")
    if path.suffix == ".qpproj" or (path.is_dir() and any(path.glob("*.qpproj"))):
        return _project(path)
    if path.suffix.lower() in _SHEETS:
        return list(_sheet(path, reading))
    if path.suffix.lower() == ".json":
        return list(_verdicts(path, reading))
    files = _visible(path, "*") if path.is_dir() else [path]
    slides = [file for file in files if not file.name.lower().endswith(_ANNOTATIONS + _SHEETS)]
    found = [
        Material(file.name, SlideFile(file, reading.mpp), drawn, reading.patient_in(file.name))
        for file in slides
        if (drawn := _beside(file))
    ]
    if not (found := found or list(_tiles(path, reading))):
        raise GastropathError(
            f"{path} holds no labels. Give a QuPath project, a case sheet, a folder of class "
            "folders, or slides that each have a .geojson or .xml file of the same name."
        )
    return found


def _project(path: Path) -> list[Material]:
    with Project(path) as project:
        return [of_entry(e, project.images[e.id], project.read(e)) for e in project.entries]


def _sheet(path: Path, reading: Reading) -> Iterator[Material]:
    """A case sheet as `batch` takes it. A `patient` column outranks the case number."""
    sheet = read_sheet(path, [CASE, SLIDE])
    patients, labels = (
        dict(zip(sheet.rows, sheet.labels(column), strict=True)) if sheet.has(column) else {}
        for column in ("patient", "label")
    )
    for specimen in specimens_of(sheet, path.parent, reading.mpp):
        for slide, row in zip(specimen.slides, specimen.rows, strict=True):
            file, patient = Path(slide.path), patients.get(row) or specimen.case
            drawn = Path(slide.annotations) if slide.annotations else _beside(file) or ()
            yield Material(
                file.name, SlideFile(file, slide.mpp), drawn, patient, labels.get(row) or ""
            )


def _verdicts(path: Path, reading: Reading) -> Iterator[Material]:
    """A verdict is the worst of a case's slides, so it labels several only if it is the mildest."""
    for verdict in read_verdicts([path]).latest().values():
        each = len(verdict.slides) == 1 or verdict.verdict == CLASSES[-1]
        known = each and verdict.organ == STOMACH and verdict.verdict != "U"
        for slide in verdict.slides:
            file, label = path.parent / slide.path, verdict.verdict if known else ""
            yield Material(
                file.name, SlideFile(file, slide.mpp or reading.mpp), (), verdict.case, label
            )


def _beside(slide: Path) -> Path | None:
    names = (start + end for end in _ANNOTATIONS for start in (slide.stem, slide.name))
    return next((file for name in names if (file := slide.parent / name).is_file()), None)


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(f for f in folder.glob(pattern) if f.is_file() and not f.name.startswith("."))


def _tiles(root: Path, reading: Reading) -> Iterator[Material]:
    for file in _visible(root, "[!.]*/**/*"):
        if file.suffix.lower() in _PICTURES:
            label, _, name = file.relative_to(root).as_posix().partition("/")
            source, patient = SlideFile(file, reading.mpp), reading.patient_in(name)
            yield Material(f"{label}/{name}", source, (), patient, label, tile=True)
