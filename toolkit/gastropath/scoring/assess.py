"""A case's whole result."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from gastropath.findings import FINDINGS, READOUTS
from gastropath.findings.metaplasia_share import MetaplasiaShare
from gastropath.objects import PathObject
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import CaseTissue, tissue_of
from gastropath.scoring.diagnosis import diagnose
from gastropath.scoring.fitted import with_fit
from gastropath.scoring.flags import (
    biopsy_flags,
    dropped_flags,
    object_flags,
    stale_flags,
    suspicion_flags,
)
from gastropath.scoring.prognosis import prognose
from gastropath.scoring.result import BiopsyResult, Result, SlideClass
from gastropath.scoring.sign_off import review_of
from gastropath.scoring.stages import olga_staging, olgim_staging, other_stages
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.contents import SlideContents
from gastropath.sections.facts import CaseFacts
from gastropath.sections.record import MODEL, SLIDE_CALL
from gastropath.sections.slide import CaseSlide
from gastropath.version import __version__


@dataclass(frozen=True)
class Assessment:
    case: Case
    tissue: CaseTissue
    result: Result

    def measured_slides(self) -> list[CaseSlide]:
        """The slides, with each biopsy's figures in the measurements of its outlines."""
        figures = {}
        for biopsy, measures in zip(self.tissue.biopsies, self.result.biopsies, strict=True):
            own = {each.measurement: each.of(measures) for each in READOUTS if each.measurement}
            for section in biopsy.outlined:
                figures[section.on, section.annotation.id] = own

        def measured(on: SlideContents, annotation: PathObject) -> PathObject:
            return annotation.measured(figures.get((on, annotation.id), {}))

        return [on.slide.with_biopsies(partial(measured, on)) for on in self.tissue.slides]


def assess(case: Case) -> Assessment:
    """Score the case from its objects and facts alone."""
    case_tissue = tissue_of(case)
    review = review_of(case)
    signed = review.status == "signed"
    metaplasia = [MetaplasiaShare(biopsy) for biopsy in case_tissue.biopsies]
    biopsies = [_measured(biopsy, case.facts) for biopsy in case_tissue.biopsies]
    flags = [
        *dropped_flags(case),
        *stale_flags(case_tissue),
        *suspicion_flags(case_tissue),
        *(f for slide in case_tissue.slides for f in sorted(object_flags(slide), key=str)),
        *other_stages(metaplasia, case.facts),
        *biopsy_flags(biopsies, metaplasia),
    ]
    diagnosis = diagnose(case_tissue, signed)
    prognosis = prognose(case_tissue, case.facts.age, signed)
    result = Result(
        software=f"Gastropath {__version__}",
        models=_model_versions(case),
        created=datetime.now().astimezone().replace(microsecond=0),
        case=case.facts,
        slides=[slide.name for slide in case.slides],
        review=review,
        biopsies=biopsies,
        olgim=olgim_staging(metaplasia, case.facts, signed),
        olga=olga_staging(metaplasia),
        diagnosis=diagnosis,
        prognosis=with_fit(prognosis, case.fit, case.facts.age, diagnosis.carcinoma, biopsies),
        slide_classes=[found for slide in case.slides if (found := _slide_class(slide))],
        flags=list(dict.fromkeys(flags)),
    )
    return Assessment(case, case_tissue, result)


def _measured(biopsy: Biopsy, facts: CaseFacts) -> BiopsyResult:
    measures: dict[str, Any] = {}
    for finding in FINDINGS:
        measures.update(finding.measure(biopsy, facts))
    return BiopsyResult(
        name=biopsy.name,
        site=biopsy.site,
        site_reading=biopsy.site_reading.how,
        slides=list(dict.fromkeys(section.on.slide.name for section in biopsy.outlined)),
        fragments=len(biopsy.outlined),
        tissue_mm2=round(biopsy.tissue_mm2, 4),
        entered=biopsy.entered,
        **measures,
    )


def _slide_class(slide: CaseSlide) -> SlideClass | None:
    chances = [
        (round(chance, 3), key.removeprefix(SLIDE_CALL))
        for outline in slide.outlines
        for key, chance in outline.annotation.measurements.items()
        if key.startswith(SLIDE_CALL)
    ]
    if not chances:
        return None
    probability, name = max(chances)
    return SlideClass(slide=slide.name, name=name, probability=probability)


def _model_versions(case: Case) -> dict[str, str]:
    versions: dict[str, set[str]] = {}
    for annotation in case.biopsy_annotations:
        for key, version in annotation.metadata.items():
            if key.startswith(MODEL):
                versions.setdefault(key.removeprefix(MODEL), set()).add(version)
    return {step: " and ".join(sorted(used)) for step, used in sorted(versions.items())}
