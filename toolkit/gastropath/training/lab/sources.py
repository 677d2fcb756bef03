"""Where labels come from: projects, slides with annotation files, sheets and folders of tiles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gastropath.cases.case_sheet import SLIDE, cases_in_sheet
from gastropath.cases.job import SlideFile, Source
from gastropath.cases.organs import STOMACH
from gastropath.cases.verdicts import read_verdicts
from gastropath.diagnosis_text.keywords import CLASSES
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.qupath.entries import Entry
from gastropath.qupath.projects import Project
from gastropath.slides.folders import PICTURES, annotations_beside, files_in
from gastropath.storage.pages import CASE
from gastropath.storage.tables import fold, listed, read_sheet

_ANNOTATIONS = (".geojson", ".geojson.gz", ".xml", ".json")
_TILES = (*PICTURES, ".tif", ".tiff")
_SHEETS = (".csv", ".tsv", ".xlsx")
_NOT_SLIDES = _ANNOTATIONS + _SHEETS


@dataclass(frozen=True)
class Material:
    """A slide or tile as it is handed in."""

    name: str
    source: Source
    objects: Path | Sequence[PathObject] = ()
    patient: str = ""
    label: str = ""
    """Of the whole slide or tile."""
    tile: bool = False
    case: str = ""
    """Stands for the patient, where no slide of the case names one."""


def entry_material(entry: Entry, source: Source, objects: Sequence[PathObject]) -> Material:
    """An image of a QuPath project, with what its metadata states."""
    stated = {fold(key): text.strip() for key, text in entry.metadata.items()}
    case, patient, label = (stated.get(key, "") for key in ("case", "patient", "label"))
    return Material(entry.name, source, objects, patient, label, case=case)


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
        """The patient in a file's name, or "" if no pattern was given."""
        if not self.patient_pattern:
            return ""
        try:
            found = re.search(self.patient_pattern, name)
        except re.error as error:
            raise GastropathError(
                f"--patient-pattern is no regular expression: {error}. Try ^([^_]+)_ for P7_1.png."
            ) from error
        patient = found[min(found.re.groups, 1)] if found else ""
        if not patient:
            raise GastropathError(f"--patient-pattern finds no patient in {name}. Correct it.")
        if "/" in patient:
            raise GastropathError(
                f"--patient-pattern reads “{patient}” from {name}, with a folder, so one patient "
                "could count as several. Try ([^_/]+)_[^/]*$ for the file's name alone."
            )
        return patient


def materials(sources: Iterable[Path | str | Material], reading: Reading) -> list[Material]:
    """A patient who is named on one slide of a case is that of all its slides."""
    given = [material for source in sources for material in _read(source, reading)]
    patients = {fold(m.case): m.patient for m in given if m.case and m.patient}

    def patient_of(material: Material) -> str:
        patient = patients.get(fold(material.case), material.patient)
        if material.patient and fold(patient) != fold(material.patient):
            raise GastropathError(
                f"Case {material.case} is given the patients {material.patient} and {patient}. "
                "Correct one."
            )
        return patient or material.case or reading.patient_in(material.name)

    return [replace(material, patient=patient_of(material)) for material in given]


def _read(source: Path | str | Material, reading: Reading) -> list[Material]:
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
    files = files_in(path) if path.is_dir() else [path]
    found = []
    for file in files:
        is_slide = path in (file, file.parent) and not file.name.lower().endswith(_NOT_SLIDES)
        if is_slide and (drawn := annotations_beside(file, _ANNOTATIONS)):
            found.append(Material(file.name, SlideFile(file, reading.mpp), drawn))
    found = found or _tiles(path, files, reading)
    if not found:
        raise GastropathError(
            f"{path} holds no labels. Give a QuPath project, a case sheet, a folder of class "
            "folders, or slides that each have a .geojson or .xml file of the same name."
        )
    return found


def _project(path: Path) -> list[Material]:
    with Project(path) as project:
        return [entry_material(e, project.images[e.id], project.read(e)) for e in project.entries]


def _sheet(path: Path, reading: Reading) -> Iterator[Material]:
    """A case sheet as `batch` takes it."""
    sheet = read_sheet(path, [CASE, SLIDE])
    patients, labels = (
        dict(zip(sheet.rows, sheet.labels(column), strict=True)) if sheet.has(column) else {}
        for column in ("patient", "label")
    )
    for specimen in cases_in_sheet(sheet, path.parent, reading.mpp):
        for slide, row in zip(specimen.slides, specimen.rows, strict=True):
            file = Path(slide.path)
            patient = patients.get(row) or ""
            label = labels.get(row) or ""
            beside = annotations_beside(file, _ANNOTATIONS) or ()
            drawn = Path(slide.annotations) if slide.annotations else beside
            source = SlideFile(file, slide.mpp)
            yield Material(file.name, source, drawn, patient, label, case=specimen.case)


def _verdicts(path: Path, reading: Reading) -> Iterator[Material]:
    """A verdict is the worst of a case's slides, so it labels several only if it is the mildest."""
    for verdict in read_verdicts([path]).undisputed():
        each = len(verdict.slides) == 1 or verdict.verdict == CLASSES[-1]
        known = each and verdict.organ == STOMACH and verdict.verdict != "U"
        label = (verdict.verdict or "") if known else ""
        for slide in verdict.slides:
            file = path.parent / slide.path
            source = SlideFile(file, slide.mpp or reading.mpp)
            yield Material(file.name, source, label=label, case=verdict.case)


def _tiles(root: Path, files: list[Path], reading: Reading) -> list[Material]:
    tiles = []
    for file in files:
        if root not in (file, file.parent) and file.suffix.lower() in _TILES:
            label, _, name = file.relative_to(root).as_posix().partition("/")
            source = SlideFile(file, reading.mpp)
            patient = reading.patient_in(name)
            tiles.append(Material(f"{label}/{name}", source, (), patient, label, tile=True))
    _check_class_folders(root, tiles)
    return tiles


def _check_class_folders(root: Path, tiles: list[Material]) -> None:
    """In `160/Normal/` or `train/Tumor/` the class is the second folder, as a patient can be."""
    inner: dict[str, set[str]] = {}
    for tile in tiles:
        _, *folders, _ = tile.name.split("/")
        own = inner.setdefault(tile.label, set())
        own.update(name for name in folders[:1] if not tile.patient or tile.patient not in name)
    if inner and len(shared := set.intersection(*inner.values())) > 1:
        raise GastropathError(
            f"The folders in {root} ({listed(inner)}) each hold {listed(sorted(shared))}. If those "
            f"are the classes, give one folder that holds them, such as {root / min(inner)}. If "
            "they are patients, add --patient-pattern '^([^/]+)/'. Else move the tiles out of them."
        )
