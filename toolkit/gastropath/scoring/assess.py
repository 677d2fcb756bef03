"""A case's whole result."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from gastropath.findings.metaplasia_share import Metaplasia
from gastropath.objects import PathObject
from gastropath.objects.outlines import MODEL
from gastropath.scoring.biopsy import measure_biopsy
from gastropath.scoring.case import Case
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
from gastropath.scoring.result import Biopsy, Result, SlideClass
from gastropath.scoring.sign_off import review_of
from gastropath.scoring.stages import olga_staging, olgim_staging, other_stages
from gastropath.sections.contents import SlideContents
from gastropath.sections.record import SLIDE_CALL
from gastropath.sections.section import Findings, findings_of
from gastropath.sections.slide import CaseSlide
from gastropath.version import __version__


@dataclass(frozen=True)
class Assessment:
    case: Case
    findings: Findings
    result: Result

    def measured_slides(self) -> list[CaseSlide]:
        """The slides, with each biopsy's figures in its annotation's measurements."""
        figures = {
            (piece.on, piece.fragment.annotation.id): _figures(biopsy)
            for pieces, biopsy in zip(self.findings.biopsies, self.result.biopsies, strict=True)
            for piece in pieces
        }

        def measured(on: SlideContents, annotation: PathObject) -> PathObject:
            merged = {**annotation.measurements, **figures[on, annotation.id]}
            return replace(
                annotation, measurements={k: v for k, v in merged.items() if v is not None}
            )

        return [on.slide.with_biopsies(partial(measured, on)) for on in self.findings.slides]


def _figures(biopsy: Biopsy) -> dict[str, float | None]:
    lymphocytes = biopsy.lymphocytes
    return {
        "Glands": biopsy.glands,
        "IM glands": biopsy.im_glands,
        "IM %": biopsy.im_percent,
        "IM % by count": biopsy.im_percent_by_count,
        "IM score": biopsy.im_score,
        "Lymphocytes per mm²": lymphocytes.per_mm2 if lymphocytes else None,
        "TIL index %": lymphocytes.til_index if lymphocytes else None,
        "Artefact %": biopsy.artefact_percent,
    }


def assess(case: Case) -> Assessment:
    findings = findings_of(case)
    review = review_of(case)
    signed = review.status == "signed"
    metaplasia = [Metaplasia(pieces) for pieces in findings.biopsies]
    biopsies = [measure_biopsy(each, case.facts) for each in metaplasia]
    flags = [
        *dropped_flags(case),
        *stale_flags(findings),
        *suspicion_flags(findings),
        *(f for slide in findings.slides for f in sorted(object_flags(slide), key=str)),
        *other_stages(metaplasia, case.facts),
        *biopsy_flags(biopsies, metaplasia),
    ]
    diagnosis = diagnose(findings, signed)
    prognosis = prognose(findings, case.facts.age, signed)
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
    return Assessment(case, findings, result)


def _slide_class(slide: CaseSlide) -> SlideClass | None:
    chances = [
        (round(chance, 3), key.removeprefix(SLIDE_CALL))
        for fragment in slide.fragments
        for key, chance in fragment.annotation.measurements.items()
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
