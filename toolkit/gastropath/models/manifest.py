"""What a model folder says about itself."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from gastropath.errors import GastropathError

SHIPPED = Path(__file__).parent / "shipped"
MANIFEST_FILE = "manifest.json"
ONNX_FILE = "model.int8.onnx"
WEIGHTS_FILE = "weights.safetensors"

Task = Literal["glands", "metaplasia", "til", "lesions"]


class DataSource(BaseModel):
    name: str
    credit: str
    terms: str


class Manifest(BaseModel):
    """The network takes 8-bit RGB (batch, rows, columns, 3) with sides that are multiples of 32,
    or of `margin` where that is less.

    It gives probabilities (batch, classes, rows / stride, columns / stride).
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    task: Task
    version: str
    architecture: str
    classes: list[str]
    mpp: PositiveFloat
    """The µm/px at which the network looks."""
    coarsest_mpp: PositiveFloat
    """Slides with larger pixels lack the detail that the network needs."""
    stride: PositiveInt
    margin: PositiveInt
    """Pixels of context that each tile needs on every side."""
    resampling: Literal["box reduction by a power of 2, then bilinear"] = (
        "box reduction by a power of 2, then bilinear"
    )
    input_scaling: Literal["RGB / 255, inside the network"] = "RGB / 255, inside the network"
    settings: dict[str, float] = {}
    """Thresholds that turn the network's output into objects."""
    training_data: list[DataSource] = []
    figures: dict[str, float] = {}
    sha256: dict[str, str] = {}

    def save(self, folder: Path) -> None:
        text = self.model_dump_json(indent=2) + "\n"
        (folder / MANIFEST_FILE).write_text(text, encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
    except OSError as error:
        raise GastropathError(f"{folder} is not a model folder: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise GastropathError(
            f"The manifest in {folder} is not valid: {place}: {first['msg']}."
        ) from error
