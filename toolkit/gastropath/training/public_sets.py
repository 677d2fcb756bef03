"""Readers for the public data sets, with their credits and terms."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gastropath.errors import GastropathError
from gastropath.models.manifest import DataSource
from gastropath.slides import Pixels, Slide
from gastropath.slides.files import picture_slide, read_picture

GLAS = DataSource(
    name="GlaS train",
    credit="Sirinukunwattana et al. 2015, 2017",
    terms="Research only, not commercial",
)
BRCA_M2C = DataSource(name="BRCA-M2C train", credit="Abousamra et al. 2021", terms="BSD-3-Clause")
CONSEP = DataSource(name="CoNSeP train", credit="Graham et al. 2019", terms="Not stated; cite")
EBHI = DataSource(name="EBHI-Seg", credit="Shi et al. 2023", terms="Reported as CC BY 4.0")
IMAGENET = DataSource(
    name="ImageNet weights of ResNet-18 (timm/resnet18.tv_in1k)",
    credit="torchvision",
    terms="BSD-3-Clause",
)

GLAS_MPP = 0.62
NUCLEI_MPP = 0.5
EBHI_MPP = 2.0
EBHI_CRYPT_MPP = 1.6
"""Its authors state no pixel size. These are judged from the size of nuclei, and of crypts."""

_GLAS_VALIDATION_PATIENTS = ("5", "6")
_CONSEP_SPLITS = {"test": (4, 8, 12, 16, 20, 23, 24), "val": (2, 9, 22)}
"""CoNSeP does not say which fields share a patient, so these are split by field."""


def at_scale(pixels: Pixels, mpp: float, wanted_mpp: float) -> Pixels:
    slide = picture_slide(pixels, mpp)
    return slide.read(slide.whole(wanted_mpp))[:-1, :-1]


def missing(path: Path) -> GastropathError:
    return GastropathError(f"{path} is missing. docs/training.md describes the data folder.")


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise missing(path)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def glas(data: Path, split: str) -> list[tuple[Path, NDArray[np.int32]]]:
    """Pictures and gland labels of `train`, `val` (two patients of GlaS train) or `testA`."""

    def split_of(row: dict[str, str]) -> str:
        official = row["image"].split("_")[0]
        held_out = official == "train" and row["patient"] in _GLAS_VALIDATION_PATIENTS
        return "val" if held_out else official

    folder = data / "glas"
    names = [row["image"] for row in _rows(folder / "grades.csv") if split_of(row) == split]
    return [
        (folder / f"{name}.jpg", np.asarray(Image.open(folder / f"{name}_glands.png"), np.int32))
        for name in names
    ]


def glas_at_scale(
    path: Path, labels: NDArray[np.int32], mpp: float
) -> tuple[Pixels, NDArray[np.int32]]:
    pixels = at_scale(read_picture(path), GLAS_MPP, mpp)
    rows, columns = (((np.arange(n) + 0.5) * mpp / GLAS_MPP).astype(int) for n in pixels.shape[:2])
    return pixels, labels[np.ix_(rows, columns)]


def glas_grades(data: Path) -> dict[str, str]:
    return {row["image"]: row["grade"] for row in _rows(data / "glas" / "grades.csv")}


def ebhi(data: Path, split: str) -> list[tuple[Path, str]]:
    """Pictures and classes. Of ten cases, by their number, two are `test` and one is `val`."""

    def split_of(path: Path) -> str:
        tenth = zlib.crc32(path.name.split("-")[0].upper().encode()) % 10
        return {0: "test", 1: "test", 2: "val"}.get(tenth, "train")

    if not (paths := sorted((data / "EBHI-SEG").glob("*/image/*.png"))):
        raise missing(data / "EBHI-SEG")
    return [(path, path.parents[1].name) for path in paths if split_of(path) == split]


def ebhi_picture(path: Path) -> Pixels:
    """A field or its mask."""
    return np.array(Image.open(path).convert("RGB"))


def open_public(data: Path, name: str) -> Slide:
    """A picture of GlaS or EBHI, by its path in the data folder."""
    mpp = GLAS_MPP if name.startswith("glas/") else EBHI_CRYPT_MPP
    return picture_slide(read_picture(data / name), mpp)


@dataclass(frozen=True)
class NucleusField:
    pixels: Pixels
    points: NDArray[np.float64]
    lymphocyte: NDArray[np.bool_]
    epithelial: NDArray[np.bool_]


def nuclei(data: Path, name: str, split: str) -> list[NucleusField]:
    """Fields of `brca_m2c` or `consep` in the split `train`, `val` or `test`."""

    def split_of(row: dict[str, str]) -> str:
        if name != "consep":
            return row["split"]
        number = int(row["image"].split("_")[1])
        return next((key for key, held in _CONSEP_SPLITS.items() if number in held), "train")

    folder = data / "nuclei" / name
    by_image: dict[str, list[dict[str, str]]] = {}
    for row in _rows(folder / "points.csv"):
        if split_of(row) == split:
            by_image.setdefault(row["image"], []).append(row)
    return [
        NucleusField(
            read_picture(folder / f"{image}.jpg"),
            np.array([(float(row["x"]), float(row["y"])) for row in rows]),
            np.array([row["class"] in ("lymphocyte", "inflammatory") for row in rows]),
            np.array([row["class"] == "epithelial" for row in rows]),
        )
        for image, rows in by_image.items()
    ]
