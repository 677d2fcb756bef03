"""Reading the file that `survival` saves for reports."""

from pathlib import Path

from gastropath.scoring.fitted import Fit
from gastropath.storage.text import read_parsed

FIT_FILE = "fit.json"


def read_fit(path: Path | str | None) -> Fit | None:
    if path is None:
        return None
    remedy = f"Give the {FIT_FILE} that `gastropath survival --cohort NAME` writes."
    return read_parsed(Path(path), Fit.model_validate_json, "is not a saved fit", remedy)
