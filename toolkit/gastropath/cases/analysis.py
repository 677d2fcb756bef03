"""All the steps of the analysis of one slide."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.cases.outlines import check_on_slide, outline_fragments
from gastropath.errors import GastropathError
from gastropath.findings.fitness import fitness_check
from gastropath.findings.glands import find_glands
from gastropath.findings.lesion_map import find_lesions
from gastropath.findings.lymphocytes import find_nuclei
from gastropath.findings.merge import merge
from gastropath.findings.metaplasia import assess_glands
from gastropath.findings.plan import Plan, _shipped
from gastropath.findings.slide_call import slide_maps, with_slide_call
from gastropath.models.manifest import Task
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, inside
from gastropath.objects.outlines import (
    ANALYSED_AREA,
    MODEL,
    PIXEL_SIZE,
    SKIPPED,
    TISSUE_SHARE,
    UNFIT,
    Fragment,
    outlines_of,
)
from gastropath.objects.vocabulary import Role, by_model, by_role
from gastropath.progress import Progress, quiet
from gastropath.slides import Slide
from gastropath.slides.tissue import find_tissue

_STAGES = {
    "glands": "Finding glands",
    "metaplasia": "Finding goblet cells",
    "til": "Finding lymphocytes",
    "lesions": "Mapping lesions",
}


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
    if not (fragments := outlines_of(objects)):
        objects = objects + outline_fragments(slide, tissue)
        fragments = outlines_of(objects)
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
