"""`demo`: the main job on the drawn sample cases."""

import json
from pathlib import Path

from gastropath.progress import Progress, quiet
from gastropath.resources import bundled
from gastropath.scoring.result import Result
from gastropath.workflow.analyzing import analyze


def demo(out: Path | str, *, progress: Progress = quiet) -> dict[Path, Result]:
    """Analyse the five-site case into `out`, and the carcinoma case into `out/carcinoma`."""
    results = {}
    for name, folder in (("metaplasia", Path(out)), ("carcinoma", Path(out, "carcinoma"))):
        sample = bundled("sample_projects") / name
        results[folder] = analyze(
            sample / "slide.tif",
            folder,
            annotations=sample / "annotations.geojson",
            progress=progress,
            case=f"DEMO-{name}",
            age=json.loads((sample / "truth.json").read_bytes())["age"],
        )
    return results
