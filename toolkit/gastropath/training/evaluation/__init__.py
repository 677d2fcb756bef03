"""Each model's figures on data that it never trained on, through the code that users run."""

from collections.abc import Callable
from pathlib import Path

from gastropath.models.manifest import Task
from gastropath.models.model import Model
from gastropath.training.evaluation import fitness, glands, lesions, metaplasia, til

_FIGURES: dict[Task, Callable[[Model, Path], dict[str, float]]] = {
    "glands": glands.figures,
    "metaplasia": metaplasia.figures,
    "til": til.figures,
    "lesions": lesions.figures,
    "fitness": fitness.figures,
}


def measure(folder: Path, data: Path) -> dict[str, float]:
    """Test the model in `folder`, and write the figures into its manifest."""
    model = Model(folder)
    figures = _FIGURES[model.manifest.task](model, data)
    figures = {name: round(float(value), 3) for name, value in figures.items()}
    model.manifest.model_copy(update={"figures": figures}).save(folder)
    return figures
