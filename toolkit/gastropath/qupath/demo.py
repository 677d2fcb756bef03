"""`demo`: the main job on the drawn sample cases."""

import json
import shutil
import uuid
from pathlib import Path

from gastropath.cases.analyze import analyze
from gastropath.cases.case_folder import OBJECTS_FILE
from gastropath.errors import GastropathError
from gastropath.objects.files import read_objects
from gastropath.progress import Progress, quiet
from gastropath.qupath.application import find_qupath
from gastropath.qupath.projects import create_project
from gastropath.qupath.scripts import copy_scripts
from gastropath.resources import bundled
from gastropath.scoring.result import Result


def demo(out: Path | str, *, progress: Progress = quiet) -> dict[Path, Result]:
    """Analyse the five-site case into `out`, and the carcinoma case into `out/carcinoma`.

    Where QuPath is installed, `out/qupath-project` holds both. One that exists is left as it is.
    """
    folders = {"metaplasia": Path(out), "carcinoma": Path(out, "carcinoma")}
    results = {folder: _analyse(name, folder, progress) for name, folder in folders.items()}
    project = Path(out, "qupath-project")
    if not project.exists() and _has_qupath():
        progress("Making a QuPath project", 0)
        _make_project(project, folders)
        progress("Making a QuPath project", 1)
    return results


def _facts(name: str) -> dict[str, str]:
    truth = json.loads((bundled("sample_projects") / name / "truth.json").read_bytes())
    return {"case": f"DEMO-{name}", "age": str(truth["age"])}


def _analyse(name: str, folder: Path, progress: Progress) -> Result:
    sample, facts = bundled("sample_projects") / name, _facts(name)
    return analyze(
        sample / "slide.tif",
        folder,
        annotations=sample / "annotations.geojson",
        progress=progress,
        case=facts["case"],
        age=facts["age"],
    )


def _has_qupath() -> bool:
    try:
        find_qupath()
    except GastropathError:
        return False
    return True


def _make_project(project: Path, folders: dict[str, Path]) -> None:
    """The slides are copied beside it, so that it outlives this installation."""
    copies = project.with_name("qupath-slides")
    copies.mkdir(exist_ok=True)
    slides = [
        (
            shutil.copyfile(
                bundled("sample_projects") / name / "slide.tif", copies / f"{name}.tif"
            ),
            _facts(name),
            read_objects(folder / OBJECTS_FILE),
        )
        for name, folder in folders.items()
    ]
    unfinished = project.with_name(f"{project.name}-{uuid.uuid4()}")  # in case of a kill
    try:
        create_project(unfinished, slides)
        copy_scripts(unfinished / "scripts")
        if not project.exists():
            unfinished.rename(project)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
