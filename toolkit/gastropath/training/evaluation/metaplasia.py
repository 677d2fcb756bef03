"""Metaplasia calls on the held-out gastric slides, on the shipped model's glands."""

from pathlib import Path

from gastropath.analysis.pipeline import Plan, find_objects
from gastropath.models.runtime import Model
from gastropath.objects import PathObject
from gastropath.objects.model import inside, union
from gastropath.objects.vocabulary import GLAND_IM, Role, by_role
from gastropath.training import atlas


def _glands(model: Model, data: Path, name: str) -> tuple[list[PathObject], list[PathObject]]:
    """All the glands of a slide, and the metaplastic ones."""
    plan = Plan({**Plan.of("glands").models, "metaplasia": model})
    glands = by_role(find_objects(atlas.open_atlas(data, name), [], plan))[Role.GLAND]
    return glands, [gland for gland in glands if gland.classification == GLAND_IM]


def figures(model: Model, data: Path) -> dict[str, float]:
    reference, gastritis = atlas.TEST_SLIDES
    marked = union(_glands(model, data, reference)[1])
    with_goblets, without = (
        [hit for field in atlas.labelled("im-test") for hit in inside(marked, field.points(label))]
        for label in ("metaplastic", "gastric")
    )
    glands, wrong = _glands(model, data, gastritis)
    return {
        "Goblet-cell glands labelled": len(with_goblets),
        "Goblet-cell glands called metaplastic": sum(with_goblets),
        "Gastric glands beside them labelled": len(without),
        "Gastric glands beside them called metaplastic": sum(without),
        "Percent of gland area called metaplastic in H. pylori gastritis": (
            100 * union(wrong).area / union(glands).area
        ),
    }
