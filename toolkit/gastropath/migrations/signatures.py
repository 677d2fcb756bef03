"""Cases that were signed with 0.1.0 or 0.2.0, whose record holds no figures.

What their reports said is worked out again by the rules of those releases, and put in the record.
"""

import re
from collections.abc import Sequence

from gastropath.objects import PathObject
from gastropath.objects.model import inside
from gastropath.objects.outlines import SLIDE_SITE
from gastropath.objects.vocabulary import Role
from gastropath.rules import carcinoma as rules
from gastropath.rules import olgim, prognostic_index
from gastropath.rules.olgim import Graded
from gastropath.rules.shares import percent, share
from gastropath.scoring.assess import Assessment, assess
from gastropath.scoring.case import Case
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.diagnosis import NO_DIAGNOSIS
from gastropath.scoring.prognosis import Evidence, prognosis_from
from gastropath.scoring.result import Diagnosis, Molecular, Point, Prognosis, Staging
from gastropath.scoring.signature import SignedFigures, digest_of, signature_on
from gastropath.scoring.stages import staging_of
from gastropath.scoring.statement import statement_of
from gastropath.sections.facts import SIGN_OFF, BiopsyFacts, CaseFacts
from gastropath.sections.slide import CaseSlide

_SITE_WORDS = {
    "antrum": "antrum|antral|antro|antre",
    "incisura": "incisura|incisure|incisural|angulus|angularis|angular",
    "corpus": "corpus|body|korpus|corpo|corps|cuerpo",
}
_CODES = {"a1": "antrum", "a2": "antrum", "a3": "incisura", "c1": "corpus", "c2": "corpus"}
_ELSEWHERE = (
    "duoden.*|bulb|o?esophag.*|cardia|fundus|fundic|ileum|ileal|jejun.*|colon|colonic|rect(um|al)"
)
_LEVEL = r"\b(level|section|serial|cut|recut|deeper)\b\s*\d*"
_DOUBTS_OF_THEN = ("The scores count glands", "A pooled section", "A biopsy without a score")


def with_signed_figures(
    stored: Sequence[CaseSlide], current: Sequence[CaseSlide]
) -> Sequence[CaseSlide]:
    """`current` is `stored` in today's form. It gets the signature in today's form too."""
    signature = signature_on(Case(stored, CaseFacts()))
    if signature is None or signature.figures:
        return current
    outlines = [o for slide in stored for o in slide.biopsy_annotations if SIGN_OFF in o.metadata]
    intact = signature.digest == digest_of(Case(stored, CaseFacts.stored_on(outlines)))
    case = Case.of([slide.sited(_slide_site(slide)) for slide in current])
    assessment = assess(case)
    figures = _figures_of_then(assessment, outlines)
    as_signed = assessment.current.model_copy(update=dict(figures))
    upgraded = {"figures": figures, "statement": statement_of(as_signed)}
    if intact:
        upgraded["digest"] = digest_of(case)
    return case.noted({SIGN_OFF: signature.model_copy(update=upgraded).model_dump_json()}).slides


def _slide_site(slide: CaseSlide) -> str | None:
    """For an outline that only now counts as a biopsy, such as one named duodenum."""
    sites = {outline.metadata.get(SLIDE_SITE) for outline in slide.biopsy_annotations} - {None}
    return sites.pop() if len(sites) == 1 else None


def _figures_of_then(assessment: Assessment, outlines: list[PathObject]) -> SignedFigures:
    today, facts = assessment.current, assessment.case.facts
    biopsies = _biopsies(outlines)
    measurement = "IM %" if facts.share_by == "area" else "IM % by count"
    scores, atrophy = [], []
    for site, pooled in biopsies:
        copies = pooled[0].measurements
        if "IM score" in copies:
            scores.append((site, Graded(round(copies["IM score"]), copies.get(measurement))))
        if (grade := BiopsyFacts.stored_on(pooled).atrophy) is not None:
            atrophy.append((site, Graded(grade)))
    doubts = [text for text in today.olgim.why_provisional if text.startswith(_DOUBTS_OF_THEN)]
    staging = _staging(scores, facts.averaging)
    return SignedFigures(
        olgim=staging.model_copy(update={"provisional": bool(doubts), "why_provisional": doubts}),
        olga=_staging(atrophy, "scores"),
        diagnosis=_diagnosis(today.diagnosis, assessment.tissue),
        prognosis=_prognosis(today.prognosis, Evidence(assessment.tissue)),
    )


def _biopsies(outlines: list[PathObject]) -> list[tuple[str, list[PathObject]]]:
    """Outlines with one site and name were pooled, and no others."""
    pooled: dict[tuple[str, object], list[PathObject]] = {}
    for number, outline in enumerate(outlines):
        site, name = _site_and_name(outline)
        automatic = re.fullmatch(r"fragment \d+", name)
        pooled.setdefault((site, number if automatic else name), []).append(outline)
    return [(site, group) for (site, _), group in pooled.items() if site]


def _site_and_name(outline: PathObject) -> tuple[str, str]:
    """A code gave a site whatever unknown word stood beside it."""
    parts = (outline.name, outline.classification, outline.metadata.get(SLIDE_SITE, ""))
    text = " ".join(parts).casefold()
    words = re.findall(r"[^\W\d_]+", text)
    label = re.sub(_LEVEL, "", (outline.name or outline.classification).casefold())
    name = " ".join(re.findall(r"[^\W_]+", label))
    if any(re.fullmatch(_ELSEWHERE, word) for word in words):
        return "", name
    named = {site for site, known in _SITE_WORDS.items() if set(words) & set(known.split("|"))}
    if "incisura" in named:
        named.discard("antrum")
    if named:
        return named.pop() if len(named) == 1 else "", name
    codes = sorted(_CODES.keys() & re.findall(r"[^\W_]+", text))
    sites = {_CODES[code] for code in codes}
    return (sites.pop(), " ".join(codes)) if len(sites) == 1 else ("", name)


def _staging(grades: list[tuple[str, Graded]], averaging: olgim.Averaging) -> Staging:
    antrum = [grade for site, grade in grades if site != "corpus"]
    corpus = [grade for site, grade in grades if site == "corpus"]
    return staging_of(*(olgim.compartment_score(each, averaging) for each in (antrum, corpus)))


def _diagnosis(today: Diagnosis, tissue: CaseTissue) -> Diagnosis:
    """Signing gave K29.7, and Lauren's intestinal type needed only a low-grade majority."""
    if today.reason == NO_DIAGNOSIS:
        return today.model_copy(update={"icd10": "K29.7", "group": "benign", "reason": None})
    if not today.carcinoma:
        return today
    lauren = rules.settled(_lauren, today.carcinoma.composition)
    carcinoma = today.carcinoma.model_copy(update={"lauren": lauren})
    return today.model_copy(update={"carcinoma": carcinoma, "molecular": _molecular(today, tissue)})


def _lauren(areas: rules.Areas) -> str:
    low_grade = rules.share(areas, "TACG1", "TACG2", "PACG1", "PACG2")
    glandular = rules.who_type(areas) in ("tubular", "papillary")
    if glandular and low_grade > rules.share(areas, "TACG3", "PACG3"):
        return "intestinal"
    return rules.lauren(areas)


def _molecular(today: Diagnosis, tissue: CaseTissue) -> Molecular | None:
    """A whole outline was judged, however many pieces it held."""
    judged = []
    for section in tissue.sections:
        others = section.cells[Role.OTHER_NUCLEUS]
        cells = int(inside(section.on.region("carcinoma"), others).sum())
        part = percent(cells, len(others) + len(section.cells[Role.LYMPHOCYTE]))
        adequate = rules.adequate_for_molecular_testing(cells, part)
        judged.append((adequate, round(part, 2), cells, section.label))
    if not judged or not today.molecular or today.molecular.adequate is None:
        return today.molecular
    adequate, part, cells, name = max(judged)
    return Molecular(adequate=adequate, best_fragment=name, tumour_cells=cells, tumour_percent=part)


def _prognosis(today: Prognosis, evidence: Evidence) -> Prognosis:
    """Signing made every blank "none", and dysplasia was a share of all the tissue."""
    if not today.points or not evidence.tissue_mm2:
        return today
    then = [
        ("ulcer", prognostic_index.ulceration_point, evidence.marked_mm2("ulcer")),
        ("IM", prognostic_index.absence_point, sum(evidence.metaplasia_mm2)),
        ("dysplasia", prognostic_index.absence_point, evidence.marked_mm2("dysplasia")),
    ]
    points = today.points[:2]
    for point, (kind, rule, area_mm2) in zip(today.points[2:], then, strict=True):
        part = percent(area_mm2, evidence.tissue_mm2)
        if rule(part) == rule(100) or not evidence.uncounted(kind):
            text = f"{share(part)} of the tissue" if area_mm2 else "none marked"
            point = Point(
                criterion=point.criterion, earned=rule(part), evidence=text, source=point.source
            )
        points.append(point)
    return prognosis_from(points)
