"""Reading the file that `survival` saves for reports."""

from pathlib import Path

from pydantic import ValidationError

from gastropath.errors import GastropathError
from gastropath.scoring.fitted import Fit
from gastropath.storage.text import decode

FIT_FILE = "fit.json"


def read_fit(path: Path | str | None) -> Fit | None:
    if path is None:
        return None
    remedy = f"Give the {FIT_FILE} that `gastropath survival --cohort NAME` writes."
    try:
        return Fit.model_validate_json(decode(Path(path).read_bytes(), str(path), remedy))
    except OSError as error:
        raise GastropathError(f"{path} cannot be read: {error.strerror}. {remedy}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        cause = " ".join([*map(str, problem["loc"]), problem["msg"].lower()])
        raise GastropathError(f"{path} is not a saved fit ({cause}). {remedy}") from error
