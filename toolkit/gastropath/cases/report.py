"""`report`: scores and a report from objects alone, with what the pathologist enters."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path

from gastropath.cases.case_folder import (
    holds_signed_case,
    is_objects_of,
    publish_case,
    signed_objects_in,
)
from gastropath.cases.entries import Entries
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import CaseJob, SlideFile, SlideJob
from gastropath.cases.runner import run_case
from gastropath.errors import GastropathError
from gastropath.lab_settings import Paper, read_settings
from gastropath.progress import Progress, quiet
from gastropath.scoring.result import Result
from gastropath.sections.facts import CaseFacts
from gastropath.storage.folder import check_out, held

Paths = Path | str | Sequence[Path | str]


def report(
    objects: Paths,
    out: Path | str,
    *,
    slide: Paths = (),
    site: str | Sequence[str] = (),
    mpp: float | None = None,
    names: Mapping[str, str] | None = None,
    decisions: Mapping[str, str] | None = None,
    diagnosis: str | Sequence[str] | Mapping[str, str] = (),
    entries: Mapping[str, object] | None = None,
    sign: str | None = None,
    reason: str = "",
    fit: Path | str | None = None,
    settings: Path | str | None = None,
    paper: Paper | None = None,
    progress: Progress = quiet,
    **facts: object,
) -> Result:
    """Score a case from one objects file for each of its slides, and write the folder `out`.

    `slide` and `site` go with the files, in the same order. `names` renames biopsies, and
    `decisions` settles findings by their numbers, as in `{"S1": "TACG2", "rest": "Rejected"}`.
    `diagnosis` is a text, or one for each specimen's label. `entries` has fields such as
    `{"atrophy": 1}`, or `{"Antrum": {"atrophy": 1}}` for one of several specimens or biopsies.
    `sign` is the pathologist's name, and an amendment needs a `reason`. `facts` are the fields of
    `CaseFacts`. `fit` is a file saved by `survival`.

    A refusal to sign is raised once the draft, with all that was entered, has been written.
    """
    out = Path(out)
    check_out(out)
    files = listed_paths(objects)
    job = CaseJob(
        slides=_slides(files, listed_paths(slide), _listed(site), mpp),
        facts=CaseFacts.checked(**facts),
        fit=read_fit(fit),
        settings=read_settings(settings, paper),
        entries=Entries(names or {}, decisions or {}, _listed(diagnosis), _flat(entries or {})),
        sign=sign,
        reason=reason,
        signed_before=signed_objects_in(out) if sign is not None else (),
    )
    in_place = any(is_objects_of(file, out) and file.exists() for file in files)
    if in_place and (sign is not None or job.entries or site):
        raise GastropathError(
            "Entries and a sign-off are stored in the objects, which would replace the input. "
            "Choose another --out."
        )
    with held(out) if in_place else nullcontext():  # or another run could replace the objects
        run = run_case(job, progress)
        if run.refusal and holds_signed_case(out):
            raise GastropathError(f"{run.refusal} The signed report in {out} stays as it is.")
        publish_case(out, run.result, run.files, files, only_copy=True)
    if run.refusal:
        raise GastropathError(f"{run.refusal} The draft in {out} holds all that you entered.")
    return run.result


def listed_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, Path | str) else [Path(path) for path in paths]


def _slides(
    files: list[Path], scans: list[Path], sites: list[str], mpp: float | None
) -> list[SlideJob]:
    for kind, given in (("slide", scans), ("site", sites)):
        if given and len(given) != len(files):
            raise GastropathError(
                f"Give one {kind} for each objects file, in the same order, or none."
            )
    return [
        SlideJob(SlideFile(scan, mpp) if scan else None, file, site, mpp=mpp)
        for file, scan, site in zip_longest(files, scans, sites)
    ]


def _listed(texts: str | Sequence[str] | Mapping[str, str]) -> list[str]:
    if isinstance(texts, Mapping):
        return [f"{label}={text}" for label, text in texts.items()]
    return [texts] if isinstance(texts, str) else list(texts)


def _flat(entries: Mapping[str, object]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in entries.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{field}": inner for field, inner in value.items()}
        else:
            flat[key] = value
    return flat
