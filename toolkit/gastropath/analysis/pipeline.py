"""All the steps of the analysis of one slide."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.analysis.fitness import fitness_check
from gastropath.analysis.glands import find_glands
from gastropath.analysis.lesions import find_lesions, in_groups
from gastropath.analysis.lymphocytes import find_nuclei
from gastropath.analysis.metaplasia import assess_glands
from gastropath.analysis.outlining import check_on_slide, outline_fragments
from gastropath.analysis.rerun import merge
from gastropath.analysis.slide_call import slide_maps, with_slide_call
from gastropath.errors import GastropathError
from gastropath.models.manifest import SHIPPED, Task
from gastropath.models.runtime import Device, Model
from gastropath.models.tiling import TILE, Scan
from gastropath.objects import PathObject
from gastropath.objects.biopsies import (
    ANALYSED_AREA,
    MODEL,
    PIXEL_SIZE,
    SKIPPED,
    TISSUE_SHARE,
    UNFIT,
    Fragment,
    fragments_of,
)
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, inside
from gastropath.objects.vocabulary import Role, by_model, by_role
from gastropath.progress import Progress, quiet
from gastropath.slides import Slide
from gastropath.slides.tissue import find_tissue

STEPS: tuple[Task, ...] = ("glands", "metaplasia", "til", "lesions")
_NEEDS = {"metaplasia": "glands", "til": "glands"}
_STAGES = {
    "glands": "Finding glands",
    "metaplasia": "Finding goblet cells",
    "til": "Finding lymphocytes",
    "lesions": "Mapping lesions",
}


@dataclass(frozen=True)
class Plan:
    """Which steps to run, and with which models."""

    models: Mapping[Task, Model] = field(default_factory=dict)
    tile: int = TILE

    @classmethod
    def of(
        cls,
        only: str | Iterable[str] | None = None,
        folders: Iterable[Path | str] = (),
        device: Device = "cpu",
    ) -> "Plan":
        """`only` names steps, which bring those they need. `folders` replace shipped models."""
        words = only.split(",") if isinstance(only, str) else only or STEPS
        wanted = {word.strip().lower() for word in words if word.strip()}
        if not wanted or not wanted <= set(STEPS):
            unknown = ", ".join(sorted(wanted - set(STEPS)))
            raise GastropathError(
                f"There is no step “{unknown}”. The steps are {', '.join(STEPS)}."
            )
        wanted |= {_NEEDS[step] for step in wanted if step in _NEEDS}
        own: dict[Task, Model] = {}
        for model in (Model(Path(folder), device) for folder in folders):
            if (step := model.manifest.task) in own:
                raise GastropathError(
                    f"{own[step].folder} and {model.folder} are both models for {step}. Give one."
                )
            if step not in STEPS:
                raise GastropathError(f"{model.folder} is no model for {', '.join(STEPS)}.")
            own[step] = model
        if "lesions" in own:
            in_groups(own["lesions"].manifest.classes)  # refuses other classes before any step runs
        return cls({s: own.get(s) or _shipped(s, device) for s in STEPS if s in wanted})


@cache
def _shipped(step: Task, device: Device) -> Model:
    return Model(SHIPPED / step, device)


def find_objects(
    slide: Slide,
    objects: list[PathObject],
    plan: Plan,
    selected: Collection[str] = (),
    progress: Progress = quiet,
) -> list[PathObject]:
    """`objects` with the models' findings, in all biopsies or in those with a `selected` id."""
    check_on_slide(objects, slide)
    progress("Finding tissue", 0)
    tissue = find_tissue(slide)
    progress("Finding tissue", 1)
    if not (fragments := fragments_of(objects)):
        objects = objects + outline_fragments(slide, tissue)
        fragments = fragments_of(objects)
    fragments = [f for f in fragments if not selected or f.annotation.id in selected]
    if not fragments:
        raise GastropathError("None of the selected objects is a biopsy. Select one, or nothing.")
    region = polygons_of(shapely.union_all([f.region for f in fragments]).intersection(tissue))
    plan = _keeping_glands(plan, objects, fragments)
    scans = {
        step: Scan(slide, model, partial(progress, _STAGES[step]), plan.tile)
        for step, model in plan.models.items()
        if slide.mpp <= model.manifest.coarsest_mpp
    }
    found = _run(scans, region, fragments)
    if "lesions" in scans:
        scan = scans["lesions"]
        maps = slide_maps(scan, tissue) if scan.model.manifest.slide_classifier else []
        found += find_lesions(scan, region, maps)
        objects = with_slide_call(objects, fragments, maps)
    recorded = _recorder(slide, plan, scans.keys(), tissue, fragments)
    return [recorded(item) for item in merge(objects, found, fragments, scans, not selected)]


def _keeping_glands(plan: Plan, objects: list[PathObject], fragments: list[Fragment]) -> Plan:
    """Lymphocytes only need glands to be there. New ones would lose their metaplasia calls."""
    if "til" not in plan.models or "metaplasia" in plan.models:
        return plan
    xy = anchors(gland for gland in by_role(objects)[Role.GLAND] if by_model(gland))
    if not all(inside(fragment.region, xy).any() for fragment in fragments):
        return plan
    return replace(plan, models={k: model for k, model in plan.models.items() if k != "glands"})


def _run(
    scans: Mapping[Task, Scan], region: BaseGeometry, fragments: list[Fragment]
) -> list[PathObject]:
    found = find_glands(scans["glands"], region) if "glands" in scans else []
    if "metaplasia" in scans:
        found = assess_glands(scans["metaplasia"], found, fragments)
    if "til" in scans:
        found += find_nuclei(scans["til"], region, fragments)
    return found


def _recorder(
    slide: Slide, plan: Plan, ran: Collection[Task], tissue: BaseGeometry, fragments: list[Fragment]
) -> Callable[[PathObject], PathObject]:
    """Notes on each analysed biopsy what a report from objects alone has to know."""
    notes = {PIXEL_SIZE: repr(slide.mpp)} | ({MODEL + "metaplasia": ""} if "glands" in ran else {})
    for step, model in plan.models.items():
        coarse = f"pixels of {slide.mpp:.2f} µm are coarser than {model.manifest.coarsest_mpp:g}"
        notes |= {MODEL + step: model.version} if step in ran else {}
        notes |= {SKIPPED + step: "" if step in ran else coarse}
    analysed = {fragment.annotation.id for fragment in fragments}
    why_unfit = fitness_check(_shipped("fitness", "cpu"))

    def recorded(item: PathObject) -> PathObject:
        if item.id not in analysed:
            return item
        held = polygons_of(item.geometry.intersection(tissue))
        share = round(held.area / item.geometry.area, 3)
        own = {UNFIT: why_unfit(slide, held), ANALYSED_AREA: f"{item.geometry.area:.0f}"}
        return item.noted(notes | own).measured({TISSUE_SHARE: share})

    return recorded
