"""Retrain or test a shipped model: `python -m gastropath.training --help`."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import load_file

from gastropath.cli import run
from gastropath.models.manifest import WEIGHTS_FILE, Task
from gastropath.training.evaluation import measure
from gastropath.training.export import export
from gastropath.training.loop import Recipe, fit

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Data = Annotated[Path, typer.Option(help="The data folder that docs/training.md describes.")]


@app.command()
def retrain(
    task: Task,
    data: Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's.")] = None,
    start: Annotated[Path | None, typer.Option(help="A model folder to go on from.")] = None,
) -> None:
    """Train a model, export it as int8 and test it. A stopped run goes on where it was."""
    recipe: Recipe = import_module(f"gastropath.training.recipes.{task}").RECIPE
    recipe = replace(recipe, steps=steps or recipe.steps)
    pools = recipe.pools(data)
    torch.manual_seed(0)
    network = recipe.network(start is None)
    if start:
        network.load_state_dict(load_file(start / WEIGHTS_FILE))
    out.mkdir(parents=True, exist_ok=True)
    fit(recipe, network, pools, checkpoint := out / "checkpoint.pt")
    recipe.calibrate(network, data)
    export(recipe, network, recipe.sampler(pools, seed=0), out)
    checkpoint.unlink()
    test(out, data)


@app.command()
def test(folder: Path, data: Data) -> None:
    """Measure a model on the held-out data, and write the figures into its manifest."""
    for name, value in measure(folder, data).items():
        typer.echo(f"{name}: {value:g}")


if __name__ == "__main__":
    run(app, "python -m gastropath.training")
