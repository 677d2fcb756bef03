"""A carcinoma's type and grade, from the areas that a pathologist marked."""

from gastropath.objects.lesions import LESIONS, UNTYPED
from gastropath.rules import carcinoma as rules
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.result import Carcinoma

_TYPE_NAMES = {
    "tubular": "Tubular adenocarcinoma",
    "papillary": "Papillary adenocarcinoma",
    "poorly cohesive": "Poorly cohesive carcinoma",
    "mixed": "Mixed adenocarcinoma",
}


def lesion_areas_mm2(tissue: CaseTissue) -> dict[str, float]:
    """By lesion code, over all slides."""
    areas = {code: sum(on.mm2(on.region(code)) for on in tissue.slides) for code in LESIONS}
    return {code: area for code, area in areas.items() if area}


def carcinoma_areas(areas: rules.Areas) -> dict[str, float]:
    """Those of carcinoma codes."""
    return {code: area for code, area in areas.items() if LESIONS[code].group == "carcinoma"}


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


def carcinoma_of(lesions: rules.Areas) -> Carcinoma | None:
    """From the area of each lesion code. None without a carcinoma."""
    areas = carcinoma_areas(lesions)
    if not areas:
        return None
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
