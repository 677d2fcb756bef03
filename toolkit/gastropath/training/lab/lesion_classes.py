"""How labels relate to a lesion model's classes, which may be broader or finer."""

from gastropath.findings.lesion_map import group_named
from gastropath.objects.lesions import lesion_named

_TITLES = {
    "artefact": "Artefact",
    "benign": "Not neoplastic",
    "ulcer": "Not neoplastic",
    "dysplasia": "Dysplasia",
    "carcinoma": "Carcinoma",
}
_GLAND_FORMING = ("tubular", "papillary", "fundic-gland")
_BY_FAMILY = {"mucinous": "Mucinous"} | dict.fromkeys(
    ("poorly cohesive", "undifferentiated"), "Undifferentiated"
)


def group_of(name: str) -> str | None:
    """None for a class that the lesion step does not know."""
    return _TITLES.get(group_named(name) or "")


def allowed(label: str, classes: list[str]) -> tuple[str, ...]:
    """The classes that would be right for a label: `Tumor` allows any carcinoma."""
    broad = None
    if lesion := lesion_named(label):
        graded = "Undifferentiated" if lesion.high_grade else "Differentiated"
        broad = graded if lesion.family in _GLAND_FORMING else _BY_FAMILY.get(lesion.family)
    if exact := [name for name in (label, broad) if name and name in classes]:
        return (exact[0],)
    return tuple(name for name in classes if (group_of(name) or "") == group_of(label))
