"""All the steps of the analysis of one slide."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.cases.outlines import outline_fragments
from gastropath.errors import GastropathError
from gastropath.findings import FINDINGS
from gastropath.findings.finding import Finding, Found, Search
from gastropath.findings.fitness import fitness_check
from gastropath.findings.merge import merge
from gastropath.findings.plan import FITNESS, Plan
from gastropath.models.scan import Scan
from gastropath.objects import PathObject
from gastropath.objects.geometry import polygons_of
from gastropath.objects.model import anchors, inside
from gastropath.objects.outlines import Outline, outlines_of
from gastropath.objects.vocabulary import by_model, role_of
from gastropath.progress import Progress, quiet
from gastropath.sections import record
from gastropath.slides import Slide
from gastropath.slides.tissue import find_tissue

logger = logging.getLogger(__name__)


def find_objects(
    slide: Slide,
    objects: list[PathObject],
    plan: Plan,
    selected: Collection[str] = (),
    progress: Progress = quiet,
) -> list[PathObject]:
    """`objects` with the models' findings, in all biopsies or in those with a `selected` id."""
    progress("Finding tissue", 0)
    tissue = find_tissue(slide)
    progress("Finding tissue", 1)
    if not outlines_of(objects):
        objects = objects + outline_fragments(slide, tissue)
    outlines = _chosen(outlines_of(objects), selected)
    plan = _without_served_needs(plan, objects, outlines)
    why_unfit = fitness_check(plan.fitness)
    refusals = {}
    for outline in outlines:
        held = polygons_of(outline.region.intersection(tissue))
        refusals[outline.annotation.id] = "" if outline.region.is_empty else why_unfit(slide, held)
    trusted = [outline for outline in outlines if not refusals[outline.annotation.id]]
    logger.info("%d of %d outlines can be trusted", len(trusted), len(outlines))

    found, ran = Found(), []
    for finding, model in plan.models.items():
        if slide.mpp <= model.manifest.coarsest_mpp:
            logger.info("%s with model %s", finding.activity, model.version)
            scan = Scan(slide, model, partial(progress, finding.activity), plan.tile)
            finding.detect(Search(scan, _tissue_in(trusted, tissue), trusted, tissue), found)
            ran.append(finding)

    notes = _step_notes(slide, plan, ran)
    merged = merge(objects, found.objects, outlines, ran, whole_slide=not selected)
    for index, item in enumerate(merged):
        if item.id in refusals:
            item = _with_slide_call(item.noted(notes), found.slide_call)
            merged[index] = record.with_tissue(item, tissue, refusals[item.id])
    return merged


def _chosen(outlines: list[Outline], selected: Collection[str]) -> list[Outline]:
    chosen = [outline for outline in outlines if outline.annotation.id in selected]
    if selected and not chosen:
        raise GastropathError("None of the selected objects is a biopsy. Select one, or nothing.")
    return chosen or outlines


def _tissue_in(outlines: list[Outline], tissue: BaseGeometry) -> BaseGeometry:
    outlined = shapely.union_all([outline.region for outline in outlines])
    return polygons_of(outlined.intersection(tissue))


def _without_served_needs(plan: Plan, objects: list[PathObject], outlines: list[Outline]) -> Plan:
    """Earlier objects serve a step that only needs them to be there. New ones would lose calls."""
    needed = {finding.needs for finding in plan.models if finding.needs}
    refined = {finding.needs for finding in plan.models if finding.refines}
    models = dict(plan.models)
    for finding in needed - refined:
        earlier = anchors(o for o in objects if by_model(o) and role_of(o) is finding.roles[0])
        if all(inside(outline.region, earlier).any() for outline in outlines):
            del models[finding]
    return replace(plan, models=models)


def _step_notes(slide: Slide, plan: Plan, ran: list[Finding]) -> dict[str, str]:
    """What a report from objects alone has to know of the run. Empty text removes a note."""
    notes = {record.PIXEL_SIZE: repr(slide.mpp), record.MODEL + FITNESS: plan.fitness.version}
    for finding in FINDINGS:
        if finding in ran:
            notes[record.MODEL + finding.step] = plan.models[finding].version
            notes[record.SKIPPED + finding.step] = ""
            continue
        if finding.refines and finding.needs in ran:
            notes[record.MODEL + finding.step] = ""
        if finding in plan.models:
            coarsest = plan.models[finding].manifest.coarsest_mpp
            reason = f"pixels of {slide.mpp:.2f} µm are coarser than {coarsest:g}"
            notes[record.SKIPPED + finding.step] = reason
    return notes


def _with_slide_call(annotation: PathObject, call: Mapping[str, float] | None) -> PathObject:
    """The call as measurements, in place of any earlier one."""
    if call is None:
        return annotation
    earlier = [name for name in annotation.measurements if name.startswith(record.SLIDE_CALL)]
    chances = {record.SLIDE_CALL + name: chance for name, chance in call.items()}
    return annotation.measured(dict.fromkeys(earlier) | chances)
