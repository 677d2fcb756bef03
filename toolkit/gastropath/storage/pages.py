"""What every cohort command writes: `result.json` and a self-contained `report.html`."""

import os
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from gastropath.errors import GastropathError
from gastropath.part import Part
from gastropath.storage.folder import RESULT_FILE, publish
from gastropath.storage.tables import LeftOut as LeftOut
from gastropath.storage.templates import environment
from gastropath.version import __version__

CASE = ("case", "case id", "case number", "case no", "accession")
"""The headings that a column of case numbers may have."""


class Estimate(Part):
    """With its 95% interval. `reason` says why the value or the interval is null."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


class CohortResult(Part):
    format: Literal[1] = 1
    command: str
    software: str = f"Gastropath {__version__}"
    created: datetime = Field(
        default_factory=lambda: datetime.now().astimezone().replace(microsecond=0)
    )
    left_out: list[LeftOut]


def render_page(template: str, result: CohortResult, **context: object) -> bytes:
    """`template` is in `templates/cohort/`, and extends `cohort/page.html`."""
    page = environment().get_template(f"cohort/{template}")
    return page.render(result=result, **context).encode()


def path_from(folder: Path, target: Path) -> str:
    """Relative, so that the two can move together. It is absolute on another drive."""
    try:
        return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()
    except ValueError:
        return target.resolve().as_posix()


def publish_result(
    out: Path,
    result: CohortResult,
    files: Mapping[str, bytes],
    inputs: Collection[Path],
    keep: bool = False,
) -> None:
    """Write `files` and `result.json`, unless that would replace another command's results."""
    spare_inputs(out, files, inputs)
    written = {**files, RESULT_FILE: result.model_dump_json(indent=2).encode() + b"\n"}
    publish(out, written, command=result.command, keep=keep, inputs=inputs)


def spare_inputs(out: Path, names: Collection[str], inputs: Collection[Path]) -> None:
    """Refuse a folder in which the files `names` would replace an input."""
    written = [*names, RESULT_FILE]
    if clashes := {path.resolve() for path in inputs} & {(out / n).resolve() for n in written}:
        raise GastropathError(
            f"The results would replace the input {clashes.pop()}. Choose another --out."
        )
