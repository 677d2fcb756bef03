"""Times survival, agreement and audit on made-up tables, start-up included. The target is 10 s."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gastropath.cohort.batches.result import BatchCase, BatchResult, Reading
from gastropath.cohort.batches.specimens import ListedSlide, stamp
from gastropath.cohort.batches.tables import CASE_COLUMNS
from gastropath.scoring.rules.icd10 import BY_SEVERITY
from gastropath.sheets import to_csv, to_xlsx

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
        reading = Reading(label=("N", "D", "M")[index], model="1", stamps=[stamp(str(slide))])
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


def measure(arguments: list[str], out: Path) -> str:
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "gastropath", *arguments, "--out", str(out)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])  # Windows does not count a child's time
    return f"{wall:6.1f} s" + (f"{cpu:7.1f} s of CPU" if cpu else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_500, 25_000])
    sizes = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for rows in sizes:
            jobs = {
                "survival, CSV": survival(folder, rows, ".csv"),
                "survival, Excel": survival(folder, rows, ".xlsx"),
                "agreement, CSV": agreement(folder, rows),
                "audit, CSV": audit(folder, rows),
            }
            for name, arguments in jobs.items():
                print(f"{name:16}{rows:7,} rows {measure(arguments, folder / name)}", flush=True)


if __name__ == "__main__":
    main()
