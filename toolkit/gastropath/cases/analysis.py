"""All the steps of the analysis of one slide."""

import json
import logging
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import filterfalse

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.cases.belonging import with_fingerprint
from gastropath.cases.outlines import CRUMBS, outline_fragments, with_other_tissue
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
from gastropath.objects.outlines import Outline, other_outlines_of, outlines_of
from gastropath.objects.vocabulary import UNDER_INK, Role, by_model, has_class, role_of
from gastropath.progress import Progress, quiet
from gastropath.sections import record
from gastropath.slides import Slide
from gastropath.slides.tissue import survey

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
    seen = survey(slide)
    progress("Finding tissue", 1)
    if not outlines_of(objects):
        objects = objects + outline_fragments(slide, seen.tissue)
    objects = with_other_tissue(objects, slide, seen)
    biopsies = _chosen(outlines_of(objects), selected)
    plan = _without_served_needs(plan, objects, biopsies)
    runnable = [f for f, model in plan.models.items() if slide.mpp <= model.manifest.coarsest_mpp]
    everywhere = [finding for finding in runnable if finding.searches_all_tissue and not selected]
    others = other_outlines_of(objects) if everywhere else []
    others = [other for other in others if not has_class(other.annotation, UNDER_INK)]
    refusals = _refusals(slide, seen.tissue, biopsies + others, plan)

    found = Found()
    for finding in runnable:
        outlines = biopsies + others if finding in everywhere else biopsies
        trusted = [outline for outline in outlines if not refusals[outline.annotation.id]]
        region = _tissue_in(trusted, seen.tissue)
        model = plan.models[finding]
        logger.info("%s in %d outlines, with %s", finding.activity, len(trusted), model.version)
        if not region.is_empty:
            scan = Scan(slide, model, partial(progress, finding.activity), plan.tile)
            finding.detect(Search(scan, region, trusted, seen.tissue), found)

    biopsy_notes = _step_notes(slide, plan, runnable) | _slide_notes(slide, bool(everywhere))
    other_notes = {record.MODEL + each.step: plan.models[each].version for each in everywhere}
    merged = merge(objects, found.objects, biopsies + others, runnable, whole_slide=not selected)
    for index, item in enumerate(merged):
        if item.id not in refusals:
            continue
        if role_of(item) is Role.OTHER_TISSUE:
            item = item.noted(other_notes)
        else:
            item = _with_slide_call(item.noted(biopsy_notes), found.slide_call)
            item = with_fingerprint(slide, item)
        merged[index] = record.with_tissue(item, seen.tissue, refusals[item.id])
    return merged


def _refusals(
    slide: Slide, tissue: BaseGeometry, outlines: list[Outline], plan: Plan
) -> dict[str, str]:
    """For each outline's id, why no model may run on its tissue, or "".

    Crumbs are too small to judge, so they are trusted if anything else on their slide is.
    """
    why_unfit = fitness_check(plan.fitness)

    def judged(outline: Outline) -> tuple[str, str]:
        held = polygons_of(outline.region.intersection(tissue))
        return outline.annotation.id, "" if outline.region.is_empty else why_unfit(slide, held)

    with ThreadPoolExecutor(2) as workers:
        refusals = dict(workers.map(judged, filterfalse(_is_crumbs, outlines)))
    spared = "" in refusals.values()
    for crumbs in filter(_is_crumbs, outlines):
        refusals.update([(crumbs.annotation.id, "") if spared else judged(crumbs)])
    return refusals


def _is_crumbs(outline: Outline) -> bool:
    return role_of(outline.annotation) is Role.OTHER_TISSUE and outline.annotation.name == CRUMBS


def _slide_notes(slide: Slide, searched_everywhere: bool) -> dict[str, str]:
    scenes = {scene.name: round(scene.area_mm2, 4) for scene in slide.other_scenes}
    notes = {record.SCENES: json.dumps(scenes) if scenes else ""}
    notes |= {record.PIXEL_OVERRIDE: slide.mpp_override, record.PIXEL_DOUBT: slide.mpp_doubt}
    return notes | ({record.WHOLE_SLIDE: "yes"} if searched_everywhere else {})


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
