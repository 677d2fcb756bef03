"""The case's codes and its carcinoma. Only `suggested` fields rest on a model."""

from gastropath.objects.lesions import LESIONS, UNTYPED
from gastropath.objects.model import inside
from gastropath.objects.vocabulary import Role
from gastropath.rules import carcinoma as rules
from gastropath.rules import icd10
from gastropath.rules.shares import percent
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.result import Carcinoma, Diagnosis, Molecular
from gastropath.sections.section import Section

_TYPE_NAMES = {
    "tubular": "Tubular adenocarcinoma",
    "papillary": "Papillary adenocarcinoma",
    "poorly cohesive": "Poorly cohesive carcinoma",
    "mixed": "Mixed adenocarcinoma",
}


def lesion_areas_mm2(case_tissue: CaseTissue) -> dict[str, float]:
    return {
        code: area
        for code in LESIONS
        if (area := sum(slide.mm2(slide.region(code)) for slide in case_tissue.slides))
    }


def _is_carcinoma(code: str) -> bool:
    return LESIONS[code].group == "carcinoma"


def carcinoma_areas(areas: dict[str, float]) -> dict[str, float]:
    return {code: area for code, area in areas.items() if _is_carcinoma(code)}


def diagnose(case_tissue: CaseTissue, signed: bool) -> Diagnosis:
    areas = lesion_areas_mm2(case_tissue)
    indefinite = "Indefinite" in areas
    annotated = icd10.worst(map(icd10.code_of, areas))
    uncounted = _uncounted_neoplasm(case_tissue, annotated)
    left_open = uncounted or ("indefinite for dysplasia" if indefinite else None)
    code = None if uncounted else annotated
    if code is None and signed and not left_open:
        code = icd10.NO_NEOPLASM
    suspicions = [suspicion for slide in case_tissue.slides for suspicion in slide.suspicions]
    suggested = icd10.worst([code, annotated, *(s.code for s in suspicions if not s.isolated)])
    usable = [
        section
        for section in case_tissue.sections
        if section.tissue_mm2 > section.on.mm2(section.artefact)
    ]
    searched = bool(usable) and all(p.ran("lesions") for p in case_tissue.sections)
    if suggested is None and searched and not left_open:
        suggested = icd10.NO_NEOPLASM
    worst = icd10.worst(suspicion.code for suspicion in suspicions)
    carcinoma = carcinoma_areas(areas)
    return Diagnosis(
        icd10=code,
        group=icd10.group(code) if code else None,
        reason=None if code else left_open or "no neoplasm annotated, and not signed off",
        suggested_icd10=suggested,
        suggested_class=icd10.slide_class(suggested) if suggested else None,
        suggested_reason=None if suggested else left_open or "not all tissue could be searched",
        unresolved_suspicion=worst if icd10.severity(worst) > icd10.severity(code) else None,
        indefinite_for_dysplasia=indefinite,
        carcinoma=_carcinoma(carcinoma) if carcinoma else None,
        molecular=_molecular(case_tissue) if carcinoma else None,
    )


def _uncounted_neoplasm(case_tissue: CaseTissue, annotated: icd10.Code | None) -> str | None:
    """A mark that counts as no lesion, but may be meant as something worse than `annotated`."""
    for slide in case_tissue.slides:
        for item, code in slide.uncounted_lesions:
            if icd10.severity(icd10.code_of(code or UNTYPED)) > icd10.severity(annotated):
                return f"“{item.label}” may mark a neoplasm, but is not an area with a lesion class"
    return None


def _name(family: str | None, areas: rules.Areas) -> str:
    if family is None:
        return LESIONS[UNTYPED].names[0]
    rare = next((lesion.names[0] for lesion in LESIONS.values() if lesion.family == family), "")
    name = _TYPE_NAMES.get(family, rare)
    if family == "poorly cohesive" and (
        part := rules.settled(rules.poorly_cohesive_subtype, areas)
    ):
        name += {
            "signet-ring": ", signet-ring type",
            "NOS": ", NOS",
            "combined": ", combined type",
        }[part]
    if family != "mucinous" and rules.mucinous_percent(areas):
        name += ", with a mucinous component"
    return name


def _carcinoma(areas: rules.Areas) -> Carcinoma:
    family = rules.settled(rules.who_type, areas)
    least, most = rules.high_grade_percent(areas)
    untyped = rules.share(areas, UNTYPED)
    return Carcinoma(
        area_mm2=round(sum(areas.values()), 4),
        composition={code: rules.share(areas, code) for code in areas},
        who_type=family,
        name=_name(family, areas),
        icd_o=rules.ICD_O.get(family or ""),
        who_grade=rules.settled(rules.who_grade, areas),
        high_grade_percent_min=least,
        high_grade_percent_max=most,
        poorly_cohesive_subtype=rules.settled(rules.poorly_cohesive_subtype, areas),
        lauren=rules.settled(rules.lauren, areas),
        japanese=rules.settled(rules.japanese, areas),
        undifferentiated_part_noted=bool(rules.settled(rules.notable_undifferentiated_part, areas)),
        mucinous_percent=rules.mucinous_percent(areas),
        reason=f"{untyped:.0f}% of the carcinoma is not typed" if untyped else None,
    )


def _molecular(case_tissue: CaseTissue) -> Molecular:
    involved = [p for p in case_tissue.sections if any(map(_is_carcinoma, p.lesions))]
    counted = [_tumour_content(section) for section in involved if section.has_nuclei]
    best = max(counted, key=lambda m: (m.adequate, m.tumour_percent, m.tumour_cells), default=None)
    if best and (best.adequate or len(counted) == len(involved)):
        return best
    return Molecular(reason="nuclei were not counted in the carcinoma")


def _tumour_content(section: Section) -> Molecular:
    """Tumour cells are the nuclei in the carcinoma that are not lymphocytes."""
    others = section.cells[Role.OTHER_NUCLEUS]
    cells = int(inside(section.on.region("carcinoma"), others).sum())
    share = percent(cells, len(others) + len(section.cells[Role.LYMPHOCYTE]))
    return Molecular(
        adequate=rules.adequate_for_molecular_testing(cells, share),
        best_fragment=section.label,
        tumour_cells=cells,
        tumour_percent=round(share, 2),
    )
