"""One biopsy's figures."""

from collections import defaultdict

from shapely.geometry.base import BaseGeometry

from gastropath.findings.metaplasia_share import Metaplasia, area_mm2, not_analysed
from gastropath.objects.lesions import LESIONS
from gastropath.objects.regions import joined
from gastropath.objects.vocabulary import Role
from gastropath.rules import olgim
from gastropath.rules.shares import percent
from gastropath.scoring.lymphocytes import lymphocytes_in
from gastropath.scoring.result import Biopsy, LesionArea
from gastropath.sections.facts import CaseFacts
from gastropath.sections.section import Section


def measure_biopsy(metaplasia: Metaplasia, facts: CaseFacts) -> Biopsy:
    pieces, glands, entered = metaplasia.pieces, metaplasia.glands, metaplasia.entered
    assessed, share = metaplasia.assessed, metaplasia.share(facts.share_by)
    score = None if share is None else olgim.biopsy_score(share, metaplasia.marked)
    tissue, artefact = sum(p.tissue_mm2 for p in pieces), sum(p.artefact_mm2 for p in pieces)
    artefact_known = artefact > 0 or all(piece.ran("lesions") for piece in pieces)
    lymphocytes = lymphocytes_in((piece, None) for piece in pieces)
    return Biopsy(
        name=metaplasia.name,
        site=metaplasia.site,
        site_reading=pieces[0].fragment.reading.how,
        slides=list(dict.fromkeys(piece.on.slide.name for piece in pieces)),
        fragments=len(pieces),
        tissue_mm2=round(tissue, 4),
        artefact_percent=round(percent(artefact, tissue + artefact), 2) if artefact_known else None,
        glands=len(glands),
        im_glands=len(metaplasia.metaplastic) if assessed else None,
        gland_area_mm2=round(area_mm2(glands), 4),
        goblet_cells=sum(len(p.cells[Role.GOBLET_CELL]) for p in pieces) if assessed else None,
        glands_by_pathologist=sum(gland.by_pathologist for gland in glands),
        glands_left_out=sum(len(piece.glands) for piece in pieces) - len(glands),
        glands_in_suspected_areas=sum(gland.in_suspected_area for gland in glands),
        doubtful_glands=len(metaplasia.doubtful),
        im_percent=metaplasia.share("area"),
        im_percent_by_count=metaplasia.share("count"),
        im_marked=metaplasia.marked,
        im_score=score if entered.score_override is None else entered.score_override,
        computed_score=score,
        reason=metaplasia.why_unscored,
        entered=entered,
        lesions=_lesions(pieces, tissue),
        lymphocytes=lymphocytes,
        lymphocytes_reason=None if lymphocytes else not_analysed(pieces, "til", "lymphocytes"),
    )


def _lesions(pieces: list[Section], tissue_mm2: float) -> list[LesionArea]:
    places: dict[str, list[tuple[Section, BaseGeometry]]] = defaultdict(list)
    for piece in pieces:
        for code, region in piece.lesions.items():
            places[code].append((piece, region))
        suspected = defaultdict(list)
        for suspicion in piece.suspicions:
            suspected[suspicion.item.classification].append(suspicion.region)
        for classification, regions in sorted(suspected.items()):
            places[classification].append((piece, joined(regions)))

    def measured(code: str) -> LesionArea:
        area = sum(piece.on.mm2(region) for piece, region in places[code])
        return LesionArea(
            code=code,
            name=LESIONS[code].names[0] if code in LESIONS else code,
            source="pathologist" if code in LESIONS else "model",
            area_mm2=round(area, 4),
            percent_of_tissue=round(min(percent(area, tissue_mm2), 100), 2) if tissue_mm2 else None,
            lymphocytes=lymphocytes_in(places[code]),
        )

    return [measured(code) for code in places]
