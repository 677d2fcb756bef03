"""The sample cases: slide, annotations and truth."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from shapely.affinity import translate

from gastropath.objects.geojson import to_geojson
from gastropath.objects.model import PathObject
from gastropath.objects.vocabulary import BIOPSY
from gastropath.training.drawing.anatomy import Site
from gastropath.training.drawing.biopsy import Drawing, draw_biopsy
from gastropath.training.drawing.slide import origin, write_slide


@dataclass(frozen=True)
class Sample:
    name: str
    seed: int
    im_share: float = 0
    carcinoma: bool = False
    follicle: bool = False
    outlined: bool = False
    """Whether the stand-in pathologist has outlined its carcinoma."""

    def draw(self) -> Drawing:
        site: Site = "antrum" if self.name.startswith("A") else "corpus"
        rng = np.random.default_rng(self.seed)
        return draw_biopsy(rng, site, self.im_share, self.carcinoma, self.follicle)


@dataclass(frozen=True)
class SampleCase:
    """`stage` is worked out by hand, so that it can check the product's own staging."""

    name: str
    age: int
    stage: str
    samples: tuple[Sample, ...]


_METAPLASIA = (
    Sample("A1", 1000, 0.75),
    Sample("A2", 1001, 0.45, follicle=True),
    Sample("A3", 1002, 0.45),
    Sample("C1", 1003, 0.15),
    Sample("C2", 1004),
)
_CARCINOMA = (
    Sample("A1", 1005, carcinoma=True, outlined=True),
    Sample("A2", 1006, carcinoma=True),
    Sample("C1", 1007),
)
CASES = (
    SampleCase("metaplasia", 58, "II", _METAPLASIA),
    SampleCase("carcinoma", 72, "0", _CARCINOMA),
)


def write_case(case: SampleCase, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    drawn = [(sample, sample.draw()) for sample in case.samples]
    write_slide(folder / "slide.tif", [drawing.pixels for _, drawing in drawn])
    objects = [item for index, pair in enumerate(drawn) for item in _annotations(index, *pair)]
    (folder / "annotations.geojson").write_bytes(to_geojson(objects))
    biopsies = [_truth(*pair) for pair in drawn]
    truth = {"age": case.age, "olgim_stage": case.stage, "biopsies": biopsies}
    (folder / "truth.json").write_text(json.dumps(truth, indent=2) + "\n")


def _annotations(index: int, sample: Sample, drawing: Drawing) -> list[PathObject]:
    outline = translate(drawing.outline.buffer(12).simplify(4), *origin(index))
    synthetic = {"gastropath.synthetic": "true"}
    biopsy = PathObject(outline, classification=BIOPSY, name=sample.name, metadata=synthetic)
    if not sample.outlined:
        return [biopsy]
    grades = {"TACG3": drawing.carcinoma.difference(drawing.tubular), "TACG2": drawing.tubular}
    return [biopsy] + [
        PathObject(translate(area.simplify(1), *origin(index)), classification=grade)
        for grade, area in grades.items()
    ]


def _truth(sample: Sample, drawing: Drawing) -> dict[str, str | float]:
    areas = np.array([gland.area for gland in drawing.glands])
    percent = float(100 * areas[drawing.metaplastic].sum() / areas.sum())
    return {
        "name": sample.name,
        "im_percent": round(percent, 1),
        "glands": len(areas),
        "im_score": sum(percent > limit for limit in (0, 30, 60)),
    }
