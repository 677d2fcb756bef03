"""Adapt the gland model to corrections on strongly restained slides, and see what it forgets.

python benchmarks/own_model.py DATA OUT

The corrections are the outlines of GlaS train. Its two validation patients are held out: no
shipped model was trained on them.
"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from timing import GASTROPATH

from gastropath.objects import PathObject
from gastropath.objects.geojson import to_geojson
from gastropath.objects.geometry import for_qupath
from gastropath.sheets import to_csv
from gastropath.slides import Window
from gastropath.slides.opening import read_picture
from gastropath.training import augment, public_sets

STAIN_SEED, STAIN_STRENGTH = 3, 2.5
"""Very pale. Of six seeds, it hurt the shipped model most on pictures that are not held out."""
PICTURES_A_PATIENT = 2


def write_cases(data: Path, folder: Path, split: str, restained: bool) -> Path:
    """Pictures with every gland drawn, and their case sheet."""
    with (data / "glas" / "grades.csv").open(encoding="utf-8") as file:
        patients = {row["image"]: row["patient"] for row in csv.DictReader(file)}
    folder.mkdir(parents=True)
    rows: list[tuple[str, str, float]] = []
    for path, labels in public_sets.glas(data, split):
        patient = patients[path.stem]
        if split == "train" and sum(row[0] == patient for row in rows) == PICTURES_A_PATIENT:
            continue
        pixels = read_picture(path)
        if restained:
            pixels = augment.restain(pixels, np.random.default_rng(STAIN_SEED), STAIN_STRENGTH)
        Image.fromarray(pixels).save(folder / f"{path.stem}.png")
        window = Window(0, 0, labels.shape[1], labels.shape[0], 1)
        masks = ((labels == n).astype(np.uint8) for n in np.unique(labels) if n)
        shapes = (for_qupath(shapely.MultiPolygon(window.outlines(mask))) for mask in masks)
        glands = [PathObject(shape, "annotation", "Gland") for shape in shapes if shape.area]
        (folder / f"{path.stem}.geojson").write_bytes(to_geojson(glands))
        rows.append((patient, f"{path.stem}.png", public_sets.GLAS_MPP))
    (sheet := folder / "cases.csv").write_bytes(to_csv(["case", "slide", "mpp"], rows))
    return sheet


def run(title: str, *arguments: object) -> None:
    print(title, flush=True)
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([*GASTROPATH, *map(str, arguments), "--complete"], check=True)
    print(f"{sum(os.times()[2:4]) - before:.0f} s of CPU in {time.perf_counter() - start:.0f} s\n")


def main(data: Path, out: Path) -> None:
    corrected = write_cases(data, out / "corrected", "train", restained=True)
    held = write_cases(data, out / "held-out", "val", restained=True)
    usual = write_cases(data, out / "usual-stain", "val", restained=False)
    model = out / "model"
    run("Restained:", "train", corrected, "--task", "glands", "--test", held, "--out", model)
    both = ("--model", model, "--against", "shipped")
    run("The same patients in their own stain:", "evaluate", usual, *both, "--out", out / "kept")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
