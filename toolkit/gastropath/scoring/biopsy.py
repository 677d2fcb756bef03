"""One biopsy's figures."""

from collections import defaultdict

import shapely
from shapely.geometry.base import BaseGeometry

from gastropath.errors import GastropathError
from gastropath.objects.lesions import LESIONS
from gastropath.objects.vocabulary import Role
from gastropath.scoring.facts import BiopsyFacts, CaseFacts
from gastropath.scoring.findings import Gland, Piece
from gastropath.scoring.lymphocytes import lymphocytes_in
from gastropath.scoring.result import Biopsy, LesionArea
from gastropath.scoring.rules import olgim
from gastropath.scoring.rules.shares import percent


def measure_biopsy(pieces: list[Piece], facts: CaseFacts) -> Biopsy:
    first = pieces[0].fragment
    glands = [gland for piece in pieces for gland in piece.counted_glands]
    metaplastic = [gland for gland in glands if gland.metaplastic]
    assessed = all(gland.metaplastic is not None for gland in glands)
    marked = any(gland.by_pathologist for gland in metaplastic) or any(
        "IM" in piece.lesions for piece in pieces
    )
    reason = _why_unscored(pieces, glands, assessed)
    by_area = None if reason else percent(_area(metaplastic), _area(glands))
    by_count = None if reason else percent(len(metaplastic), len(glands))
    share = by_area if facts.share_by == "area" else by_count
    score = None if share is None else olgim.biopsy_score(share, marked)
    entered = _entered(pieces)
    tissue, artefact = sum(p.tissue_mm2 for p in pieces), sum(p.artefact_mm2 for p in pieces)
    artefact_known = artefact > 0 or all(piece.ran("lesions") for piece in pieces)
    lymphocytes = lymphocytes_in((piece, None) for piece in pieces)
    return Biopsy(
        name=first.annotation.label,
        site=first.reading.site,
        site_reading=first.reading.how,
        slides=list(dict.fromkeys(piece.on.slide.name for piece in pieces)),
        fragments=len(pieces),
        tissue_mm2=round(tissue, 4),
        artefact_percent=round(percent(artefact, tissue + artefact), 2) if artefact_known else None,
        glands=len(glands),
        im_glands=len(metaplastic) if assessed else None,
        gland_area_mm2=round(_area(glands), 4),
        goblet_cells=sum(len(p.cells[Role.GOBLET_CELL]) for p in pieces) if assessed else None,
        glands_by_pathologist=sum(gland.by_pathologist for gland in glands),
        glands_left_out=sum(len(piece.glands) for piece in pieces) - len(glands),
        glands_in_suspected_areas=sum(gland.in_suspected_area for gland in glands),
        doubtful_glands=sum(gland.doubt > 0 for gland in glands),
        im_percent=by_area,
        im_percent_by_count=by_count,
        im_marked=marked,
        im_score=score if entered.score_override is None else entered.score_override,
        computed_score=score,
        reason=reason,
        entered=entered,
        lesions=_lesions(pieces, tissue),
        lymphocytes=lymphocytes,
        lymphocytes_reason=None if lymphocytes else _not_analysed(pieces, "til", "lymphocytes"),
    )


def _area(glands: list[Gland]) -> float:
    return sum(gland.area_mm2 for gland in glands)


def _not_analysed(pieces: list[Piece], step: str, subject: str) -> str:
    reasons = filter(None, (piece.why_skipped(step) for piece in pieces))
    return next(reasons, f"not analysed for {subject}")


def _why_unscored(pieces: list[Piece], glands: list[Gland], assessed: bool) -> str | None:
    if not any(piece.glands or piece.ran("glands") for piece in pieces):
        return _not_analysed(pieces, "glands", "glands")
    if assessed and (unfit := next(filter(None, (piece.why_unfit for piece in pieces)), None)):
        return unfit
    if len(glands) < olgim.LEAST_GLANDS or _area(glands) < olgim.LEAST_GLAND_AREA_MM2:
        return (
            f"too little gland tissue: {len(glands)} glands of {_area(glands):.3f} mm² in all, "
            f"where a score needs {olgim.LEAST_GLANDS} and {olgim.LEAST_GLAND_AREA_MM2} mm²"
        )
    return None if assessed else _not_analysed(pieces, "metaplasia", "metaplasia")


def _entered(pieces: list[Piece]) -> BiopsyFacts:
    entered = BiopsyFacts.stored_on(piece.fragment.annotation for piece in pieces)
    if entered.score_override is not None and not entered.override_reason:
        label = pieces[0].fragment.annotation.label
        raise GastropathError(f"The score of {label} is overridden without a reason. Give one.")
    return entered


def _lesions(pieces: list[Piece], tissue_mm2: float) -> list[LesionArea]:
    places: dict[str, list[tuple[Piece, BaseGeometry]]] = defaultdict(list)
    for piece in pieces:
        for code, region in piece.lesions.items():
            places[code].append((piece, region))
        suspected = defaultdict(list)
        for suspicion in piece.suspicions:
            suspected[suspicion.item.classification].append(suspicion.region)
        for classification, regions in sorted(suspected.items()):
            places[classification].append((piece, shapely.union_all(regions)))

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
