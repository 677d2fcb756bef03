"""Adapt each model to corrections on strongly restained slides, and see what it forgets.

python benchmarks/own_model.py DATA OUT [TASK ...]

Each task has corrected slides, and held-out ones of other patients.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from shapely.geometry.base import BaseGeometry

from gastropath.objects import PathObject
from gastropath.objects.geojson import to_geojson
from gastropath.objects.model import inside, multipoint
from gastropath.slides import Pixels
from gastropath.slides.files import read_picture
from gastropath.storage.tables import to_csv
from gastropath.training import atlas, augment, public_sets
from timing import GASTROPATH

Picture = tuple[str, Pixels, float, list[PathObject]]
"""With its patient, µm/px and annotations."""

STAIN_SEED, STAIN_STRENGTH = 3, 2.5
"""Very pale."""
HELD_SLIDES = ("BS22", "BS24", "signet", "BS31", "BS9", "melanosiscoli")
LESIONS = {"Normal": "NG", "Polyp": "NG", "Low-grade IN": "GINL", "Adenocarcinoma": "Tumor"}


def drawn(shape: BaseGeometry, name: str) -> PathObject:
    return PathObject(shape, "annotation", name)


def glands(data: Path, held: bool) -> Iterator[Picture]:
    """Every gland is outlined in three model-labelled fields of each atlas slide."""
    done = []
    for field in atlas.labelled(data, "glands"):
        patient = field.slide.split("/")[0]
        done.append(patient)
        tested = field.slide in atlas.TEST_SLIDES
        if tested if held else not tested and done.count(patient) <= 3:
            pixels, window = field.read(1, context=64)
            checked = field.area.difference(field.region("ignore"))
            *shapes, checked = shapely.transform(
                [*field.polygons("glands"), checked], window.from_slide
            )
            objects = [drawn(shape, "Gland") for shape in shapes]
            yield patient, pixels, 1, [*objects, drawn(checked, "Checked")]


def metaplasia(data: Path, held: bool) -> Iterator[Picture]:
    """Model-labelled glands are classed, with intestine for metaplasia. No goblet cell is drawn."""
    done = []
    for field in atlas.labelled(data, "glands"):
        intestinal, patient = field.kind == "intestinal", field.slide.split("/")[0]
        gastric = field.slide in atlas.GOBLET_FREE_SLIDES and field.kind in ("foveolar", "mixed")
        if (intestinal or gastric) and patient.startswith(HELD_SLIDES) == held:
            done.append(patient)
            if held or done.count(patient) <= 4:
                pixels, window = field.read(1, context=64)
                shapes = shapely.transform(field.polygons("glands"), window.from_slide)
                name = "Gland: IM" if intestinal else "Gland"
                yield patient, pixels, 1, [drawn(shape, name) for shape in shapes]


def til(data: Path, held: bool) -> Iterator[Picture]:
    """Every nucleus is marked in a `Checked` square of 100 µm, on each of ten BRCA-M2C fields."""
    for field in public_sets.nuclei(data, "brca_m2c", "test" if held else "val"):
        square = shapely.box(0, 0, 440, 440) if held else shapely.box(120, 120, 320, 320)
        objects, within = [drawn(square, "Checked")], inside(square, field.points)
        for name, kind in (("Lymphocyte", field.lymphocyte), ("Other nucleus", ~field.lymphocyte)):
            if len(xy := field.points[kind & within] + 0.5):
                objects.append(drawn(multipoint(xy), name))
        yield "", field.pixels, public_sets.NUCLEI_MPP, objects


def lesions(data: Path, held: bool) -> Iterator[Picture]:
    """One EBHI-Seg picture of each patient and class is outlined, and has that class as label."""
    chosen = {}
    for picture in public_sets.ebhi(data, "test" if held else "val"):
        if picture.kind in LESIONS:
            chosen[picture.path.name.split("-")[0].upper(), LESIONS[picture.kind]] = picture.path
    for (patient, name), path in chosen.items():
        region = drawn(shapely.box(16, 16, 208, 208), name)
        yield patient, read_picture(path), public_sets.EBHI_MPP, [region]


TASKS = {task.__name__: task for task in (glands, metaplasia, til, lesions)} | {"slides": lesions}


def write_cases(pictures: Iterator[Picture], folder: Path, restained: bool = True) -> Path:
    folder.mkdir(parents=True)
    rows = []
    for n, (patient, pixels, mpp, objects) in enumerate(pictures):
        if restained:
            pixels = augment.restain(pixels, np.random.default_rng(STAIN_SEED), STAIN_STRENGTH)
        Image.fromarray(pixels).save(folder / f"{n}.png", compress_level=1)
        (folder / f"{n}.geojson").write_bytes(to_geojson(objects))
        rows.append((patient or f"{folder.name} {n}", f"{n}.png", mpp, objects[0].classification))
    (sheet := folder / "cases.csv").write_bytes(to_csv(["case", "slide", "mpp", "label"], rows))
    return sheet


def run(title: str, *arguments: object) -> None:
    print(title, flush=True)
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([*GASTROPATH, *map(str, arguments)], check=True)
    print(f"{sum(os.times()[2:4]) - before:.0f} s of CPU in {time.perf_counter() - start:.0f} s\n")


def measure(task: str, data: Path, out: Path) -> None:
    corrected = write_cases(TASKS[task](data, False), out / "corrected")
    held, model = write_cases(TASKS[task](data, True), out / "held-out"), out / "model"
    run(f"{task}, restained:", "train", corrected, "--task", task, "--test", held, "--out", model)
    if task != "slides":
        usual = write_cases(TASKS[task](data, True), out / "usual-stain", restained=False)
        both = ("--model", model, "--against", "shipped", "--out", out / "kept")
        run("The same patients in their own stain:", "evaluate", usual, *both)


if __name__ == "__main__":
    for chosen in sys.argv[3:] or TASKS:
        measure(chosen, Path(sys.argv[1]), Path(sys.argv[2], chosen))
