"""The prognostic index of a case, with the evidence for each point."""

from collections.abc import Callable

from gastropath.findings.metaplasia_share import MetaplasiaShare
from gastropath.objects.lesions import LESIONS
from gastropath.objects.regions import less
from gastropath.rules import prognostic_index as index
from gastropath.rules.carcinoma import Areas, high_grade_percent
from gastropath.rules.shares import percent, share
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.diagnosis import carcinoma_areas, lesion_areas_mm2
from gastropath.scoring.result import Point, Prognosis, Source
from gastropath.sections.biopsy import Biopsy
from gastropath.sections.section import Section

Rule = Callable[[float | None], bool | None]


def prognose(case_tissue: CaseTissue, age: int | None, signed: bool) -> Prognosis:
    areas = lesion_areas_mm2(case_tissue)
    if not (carcinoma := carcinoma_areas(areas)):
        return Prognosis(reason="no carcinoma that a pathologist annotated or accepted")
    tissue = _tissue_mm2(case_tissue)

    def annotated(group: str) -> tuple[float, Source]:
        area = sum(area for code, area in areas.items() if LESIONS[code].group == group)
        return area, "pathologist" if area or signed else "unknown"

    def point(criterion: str, rule: Rule, kind: str, area: float, source: Source) -> Point:
        part = percent(area, tissue)
        if not tissue or source == "unknown":
            lacking = "not annotated, and not signed off" if tissue else "no biopsy is outlined"
            return _unknown(criterion, lacking)
        if rule(part) != rule(100) and (mark := _uncounted(case_tissue, kind)):
            return _unknown(criterion, mark)
        evidence = f"{share(part)} of the tissue" if area else "none"
        return Point(criterion=criterion, earned=rule(part), evidence=evidence, source=source)

    metaplasia = _metaplasia(case_tissue, areas.get("IM", 0), tissue, signed)
    points = [
        _age_point(age),
        _high_grade_point(carcinoma, _uncounted(case_tissue, "carcinoma")),
        point("Ulceration over 1%", index.ulceration_point, "ulcer", *annotated("ulcer")),
        point("No intestinal metaplasia (1% or less)", index.absence_point, "IM", *metaplasia),
        point(
            "No dysplasia (1% or less)", index.absence_point, "dysplasia", *annotated("dysplasia")
        ),
    ]
    least, most = index.point_range(point.earned for point in points)
    risk = index.risk_group(index.two_tiers, least, most)
    return Prognosis(
        points_min=least,
        points_max=most,
        risk=risk,
        risk_three_tiers=index.risk_group(index.three_tiers, least, most),
        points=points,
        reason=None if risk else "the possible points span both risk groups",
    )


def _unknown(criterion: str, evidence: str) -> Point:
    return Point(criterion=criterion, earned=None, evidence=evidence, source="unknown")


def _uncounted(case_tissue: CaseTissue, kind: str) -> str | None:
    """An area that counts as no lesion, but may be meant as one of this code or group."""
    for slide in case_tissue.slides:
        for item, code in slide.uncounted_lesions:
            meant = (code, LESIONS[code].group) if code else ("dysplasia", "carcinoma")
            if item.is_area and kind in meant:
                return f"“{item.label}” has no lesion class"
    return None


def _tissue_mm2(case_tissue: CaseTissue) -> float:
    """Of the biopsies, and of lesions drawn outside them. 0 where no biopsy is outlined."""
    if not case_tissue.sections:
        return 0
    outside = sum(
        slide.mm2(region.difference(slide.outlined))
        for slide in case_tissue.slides
        for region in slide.lesions.values()
    )
    return outside + sum(section.tissue_mm2 for section in case_tissue.sections)


def _age_point(age: int | None) -> Point:
    return Point(
        criterion="Age over 65",
        earned=index.age_point(age),
        evidence="age not given" if age is None else f"{age} years",
        source="unknown" if age is None else "pathologist",
    )


def _high_grade_point(carcinoma: Areas, uncounted: str | None) -> Point:
    criterion = "High-grade component over 70%"
    if uncounted:
        return _unknown(criterion, uncounted)
    least, most = high_grade_percent(carcinoma)
    earned = index.high_grade_point(least, most)
    part = share(least) if least == most else f"{share(least)} to {share(most)}"
    return Point(
        criterion=criterion,
        earned=earned,
        evidence=f"{part} of the carcinoma",
        source="unknown" if earned is None else "pathologist",
    )


def _metaplasia(
    case_tissue: CaseTissue, annotated_mm2: float, tissue_mm2: float, signed: bool
) -> tuple[float, Source]:
    """The annotated area, plus the metaplastic glands outside it."""
    theirs, models = annotated_mm2, 0.0
    for section in case_tissue.sections:
        glands = [gland for gland in section.counted_glands if gland.metaplastic]
        outside = less([gland.item.geometry for gland in glands], section.on.region("IM"))
        for gland, area in zip(glands, map(section.on.mm2, outside), strict=True):
            theirs += area * gland.by_pathologist
            models += area * (not gland.by_pathologist)
    area = theirs + models
    if signed or (theirs and not models):
        return area, "pathologist"
    present = not index.absence_point(percent(area, tissue_mm2))
    return area, "model" if theirs or present or all(
        map(_analysed, case_tissue.sections)
    ) else "unknown"


def _analysed(section: Section) -> bool:
    searched = bool(section.glands) or section.ran("metaplasia")
    return searched and not MetaplasiaShare(Biopsy([section], section.label)).why_unread
