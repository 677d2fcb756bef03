"""Times each command but `analyze` on a usual input and on ten times as much, start-up included.

The inputs are made up. The slides for `report` and `export` need the `train` extra.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import shapely
from numpy.typing import NDArray

import gastropath
from gastropath.batches.summary import BatchCase, BatchResult
from gastropath.batches.tables import CASE_COLUMNS
from gastropath.cases.listed_case import ListedSlide, stamp
from gastropath.cases.pool import Pool
from gastropath.cases.runner import CaseRun
from gastropath.cases.screening import ModelClass
from gastropath.objects import PathObject
from gastropath.objects.files import read_objects
from gastropath.objects.geojson import to_geojson
from gastropath.resources import bundled
from gastropath.rules.icd10 import BY_SEVERITY
from gastropath.scoring.result import Result
from gastropath.slides import Window, open_slide
from gastropath.storage.tables import to_csv, to_xlsx
from gastropath.training.drawing import canvas
from gastropath.training.drawing.slide import origin, write_slide

SAMPLE = bundled("sample_projects") / "metaplasia"
BIOPSIES = ("A1", "A2", "A3", "C1", "C2")
DIAGNOSES = (
    "Antral mucosa with chronic gastritis and focal metaplasia. Negative for dysplasia.",
    "Tubular adenoma with low grade dysplasia; high grade dysplasia is not identified.",
    "Adenocarcinoma, moderately differentiated. No H. pylori seen.",
)


def write(path: Path, **columns: NDArray[Any]) -> str:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    path.write_bytes((to_csv if path.suffix == ".csv" else to_xlsx)(list(columns), rows))
    return str(path)


def survival(folder: Path, rows: int, suffix: str) -> list[str]:
    random = np.random.default_rng(0)
    age, til = random.integers(30, 90, rows), random.uniform(0, 50, rows).round(2)
    death = random.exponential(40 * np.exp((60 - age) / 40 + (til > 28) / 2))
    last_seen = random.uniform(1, 120, rows)
    table = write(
        folder / f"patients{suffix}",
        case=np.char.zfill(np.arange(rows).astype(str), 6),
        months=np.minimum(death, last_seen).round(2),
        dead=(death < last_seen).astype(int),
        age=age,
        til_index=til,
        depth=random.choice(["T1", "T2", "T3"], rows),
    )
    options = "--time months --event dead --group til_index --search --strata depth"
    return ["survival", table, *options.split(), "--covariate", "age", "--covariate", "depth"]


def agreement(folder: Path, rows: int) -> list[str]:
    """Three readers and the model, each with `rows` biopsies."""
    random = np.random.default_rng(0)
    number = np.arange(rows) // len(BIOPSIES)
    names = {"case": number.astype(str), "biopsy": np.resize(BIOPSIES, rows)}
    share = random.uniform(-30, 70, rows)[number] + random.normal(0, 15, rows)
    severity = random.integers(0, 4, rows)

    def shares() -> NDArray[Any]:
        return np.asarray((share + random.normal(0, 8, rows)).clip(0, 100).round(1))

    def codes() -> NDArray[Any]:
        seen = (severity + random.normal(0, 0.4, rows)).round().clip(0, 3).astype(int)
        return np.asarray(np.array(BY_SEVERITY)[seen][number])

    readers = [
        write(folder / f"reader-{n}.csv", **names, im_percent=shares(), icd10=codes())
        for n in (1, 2, 3)
    ]
    til = random.gamma(3 + 2 * severity[number], 2).clip(0, 100).round(2)
    model = write(
        folder / "biopsies.csv",
        **names,
        im_percent=shares(),
        til_index=til,
        suggested_icd10=codes(),
    )
    return ["agreement", *readers, "--model", model]


def audit(folder: Path, rows: int) -> list[str]:
    """A batch's results are at hand. No two diagnoses are the same text."""
    random = np.random.default_rng(0)
    signed = random.choice(3, rows, p=[0.85, 0.1, 0.05])
    found = np.where(random.random(rows) < 0.85, signed, random.choice(3, rows))
    (batch := folder / f"batch-{rows}").mkdir()
    slides, cases = [batch / f"{n:06}.svs" for n in range(rows)], []
    for slide, index in zip(slides, found, strict=True):
        slide.touch()
        reading = ModelClass(label=("N", "D", "M")[index], model="1", stamps=[stamp(str(slide))])
        cases.append(
            BatchCase(
                case=slide.stem,
                state="analysed",
                slides=[ListedSlide(str(slide))],
                figures=dict.fromkeys(CASE_COLUMNS, "some text"),
                reading=reading,
            )
        )
    result = BatchResult(source="", cases=cases, left_out=[])
    (batch / "result.json").write_text(result.model_dump_json(indent=2), encoding="utf-8")
    sheet = write(
        folder / "signed.csv",
        case=np.array([slide.stem for slide in slides]),
        slide=np.array([str(slide) for slide in slides]),
        diagnosis=np.array([f"{DIAGNOSES[index]} Block {n}." for n, index in enumerate(signed)]),
    )
    return ["audit", sheet, "--batch", str(batch)]


@cache
def sample_case(folder: Path) -> Path:
    out = folder / "sample"
    gastropath.analyze(SAMPLE / "slide.tif", out, annotations=SAMPLE / "annotations.geojson")
    return out


def batch(folder: Path, cases: int) -> list[str]:
    """With nothing to do: each case is up to date, and holds the sample case's files."""
    files = {f.name: f.read_bytes() for f in sample_case(folder).iterdir() if f.is_file()}
    done = CaseRun(Result.model_validate_json(files["result.json"]), [], files)
    (slides := folder / f"slides-{cases}").mkdir()
    for number in range(cases):
        (slides / f"{number:05}.svs").touch()
    with patch.object(Pool, "map", lambda _, work, jobs, most: ((key, done) for key, _ in jobs)):
        gastropath.batch(slides, folder / f"out-batch-{cases}")
    return ["batch", str(slides)]


@cache
def case_files(folder: Path, biopsies: int) -> list[str]:
    """A slide and its objects, with so many copies of the sample case's second biopsy."""
    window = Window(*origin(1), canvas.WIDTH, canvas.HEIGHT, 1)
    with open_slide(SAMPLE / "slide.tif") as sample:
        write_slide(slide := folder / f"{biopsies}.tif", [sample.read(window)] * biopsies)
    box = shapely.box(*origin(1), *np.add(origin(1), (canvas.WIDTH, canvas.HEIGHT)))
    found = read_objects(sample_case(folder) / "objects.geojson")

    def copy(item: PathObject, number: int) -> PathObject:
        shift = np.subtract(origin(number), origin(1))
        name = item.name and f"{BIOPSIES[number % len(BIOPSIES)]}, section {number + 10}"
        moved = shapely.transform(item.geometry, lambda xy: xy + shift)
        return replace(item, geometry=moved, name=name, id="")

    own = [item for item in found if box.intersects(item.geometry)]
    objects = folder / f"{biopsies}.geojson"
    objects.write_bytes(to_geojson([copy(item, n) for n in range(biopsies) for item in own]))
    return [str(objects), "--slide", str(slide)]


JOBS: dict[str, tuple[Callable[[Path, int], list[str]], int, str]] = {
    "survival": (partial(survival, suffix=".csv"), 2_500, "rows"),
    "survival-excel": (partial(survival, suffix=".xlsx"), 2_500, "rows"),
    "agreement": (agreement, 2_500, "rows"),
    "audit": (audit, 2_500, "rows"),
    "batch": (batch, 50, "cases"),
    "report": (lambda *size: ["report", *case_files(*size)], 5, "biopsies"),
    "export": (lambda *size: ["export", *case_files(*size)], 5, "biopsies"),
}
"""Each makes its input and returns its arguments. The number is the usual size."""


def measure(arguments: list[str], out: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU. Windows does not count a child's CPU time."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "gastropath", *arguments, "--out", str(out)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def main(jobs: list[str], scale: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in jobs:
            prepare, usual, unit = JOBS[name]
            for size in (usual * scale, 10 * usual * scale):
                arguments = prepare(Path(scratch), size)
                wall, cpu = measure(arguments, Path(scratch, f"out-{name}-{size}"))
                print(f"{name:15}{size:8,} {unit:9}{wall:6.1f} s{cpu:6.1f} s of CPU", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")
    main(**vars(parser.parse_args()))
