"""Metaplasia calls on the held-out gastric slides, on the shipped model's glands."""

from pathlib import Path

import numpy as np
import shapely

from gastropath.analysis.pipeline import Plan, find_objects
from gastropath.models.runtime import Model
from gastropath.objects import PathObject
from gastropath.objects.model import inside, union
from gastropath.objects.vocabulary import GLAND_IM, Role, by_role
from gastropath.slides import Slide, Window
from gastropath.slides.opening import picture_slide
from gastropath.training import atlas, augment


def _glands(model: Model, slide: Slide) -> tuple[list[PathObject], list[PathObject]]:
    """All the glands of a slide, and the metaplastic ones."""
    plan = Plan({**Plan.of("glands").models, "metaplasia": model})
    glands = by_role(find_objects(slide, [], plan))[Role.GLAND]
    return glands, [gland for gland in glands if gland.classification == GLAND_IM]


def _shares(model: Model, data: Path, name: str, area: shapely.Polygon) -> list[float]:
    """The percent of metaplasia in an area: as scanned, turned, and in five other stains."""
    slide = atlas.open_atlas(data, name)
    pixels, rng = slide.read(Window.around(area, 2)), np.random.default_rng(0)
    views = [pixels, np.ascontiguousarray(np.rot90(pixels))]
    views += [(255 * (pixels / 255) ** power).astype(np.uint8) for power in (0.4, 2)]
    views += [augment.restain(pixels, rng, 1.2) for _ in range(3)]
    found = (_glands(model, picture_slide(view, 2 * slide.mpp)) for view in views)
    return [100 * union(metaplastic).area / union(glands).area for glands, metaplastic in found]


def figures(model: Model, data: Path) -> dict[str, float]:
    reference, gastritis = atlas.TEST_SLIDES
    marked = union(_glands(model, atlas.open_atlas(data, reference))[1])
    with_goblets, without = (
        [hit for field in atlas.labelled("im-test") for hit in inside(marked, field.points(label))]
        for label in ("metaplastic", "gastric")
    )
    glands, wrong = _glands(model, atlas.open_atlas(data, gastritis))
    usual, *changed = _shares(model, data, reference, shapely.box(14400, 0, 21000, 6400))
    clean = _shares(model, data, gastritis, shapely.box(1000, 6000, 7000, 12800))
    return {
        "Goblet-cell glands labelled": len(with_goblets),
        "Goblet-cell glands called metaplastic": sum(with_goblets),
        "Gastric glands beside them labelled": len(without),
        "Gastric glands beside them called metaplastic": sum(without),
        "Percent of gland area called metaplastic in H. pylori gastritis": (
            100 * union(wrong).area / union(glands).area
        ),
        "The same in part of it, at most, when turned or restained": max(clean),
        "Largest change of the metaplastic fragment's share, when turned or restained": max(
            abs(share - usual) for share in changed
        ),
    }
