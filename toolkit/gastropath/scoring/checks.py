"""What has to be settled before a case can be signed. Each sentence says what to do."""

from collections.abc import Iterator, Sequence

from gastropath.objects.lesions import LESIONS
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.grades import StagedBiopsy
from gastropath.scoring.result import SpecimenResult
from gastropath.scoring.specimens import GRADES, entered_values, marked_severity, rank
from gastropath.sections.specimen import Specimen

GIVE_A_DIAGNOSIS = "give a diagnosis."

_NEOPLASMS = ("low", "high", "carcinoma")
_SAYS_LESS = ("benign", "indefinite", "low", "high")


def to_settle(
    tissue: CaseTissue, results: Sequence[SpecimenResult], unsited: Sequence[StagedBiopsy]
) -> list[str]:
    """`unsited` are the biopsies without a site that could change the stage."""
    if not tissue.biopsies:
        return ["No biopsy is outlined. Analyse the slide, or draw the outlines."]
    problems = [*_open_suspicions(tissue), *_site_questions(tissue, unsited)]
    for specimen, result in zip(tissue.specimens, results, strict=True):
        texts = [*_of_diagnosis(specimen, result), *_of_metaplasia(specimen, result)]
        problems += [f"{specimen.label}: {text}" for text in texts]
    return problems


def _open_suspicions(tissue: CaseTissue) -> Iterator[str]:
    numbers = [tissue.numbers[on, each.item.id] for on in tissue.slides for each in on.suspicions]
    numbers.sort(key=lambda number: int(number[1:]))
    if numbers:
        yield f"Accept or reject each suspected area: {', '.join(numbers)}."
    for on in tissue.slides:
        for item, code in on.uncounted_lesions:
            if not code or marked_severity([code]) in _NEOPLASMS:
                yield f"“{item.label}” may mark a neoplasm. Give it a lesion class, or delete it."


def _site_questions(tissue: CaseTissue, unsited: Sequence[StagedBiopsy]) -> Iterator[str]:
    matter = {staged.biopsy for staged in unsited}
    asked: dict[str, list[str]] = {}
    for biopsy in tissue.biopsies:
        reading = biopsy.site_reading
        if reading.basis == "question" or (reading.basis == "unstated" and biopsy in matter):
            asked.setdefault(reading.how, []).append(biopsy.title)
    for how, titles in asked.items():
        yield (
            f"Give the site of {', '.join(titles)}, since {how}. Answer antrum, incisura, corpus, "
            "elsewhere or unknown."
        )


def _of_diagnosis(specimen: Specimen, result: SpecimenResult) -> Iterator[str]:
    entered = specimen.entered
    marked = marked_severity(result.marked)
    worst = max(result.marked, key=lambda code: rank(marked_severity([code])), default="")
    mark = LESIONS[worst].names[0].lower() if worst else ""
    if not entered.diagnosis and marked not in _NEOPLASMS:
        yield GIVE_A_DIAGNOSIS
    says_less = entered.severity in _SAYS_LESS
    if says_less and marked in _NEOPLASMS and rank(entered.severity) < rank(marked):
        yield f"the diagnosis is “{entered.diagnosis}”, but {mark} is marked. Correct one."
    dysplasia = marked_severity(
        code for code in result.marked if LESIONS[code].group == "dysplasia"
    )
    diagnosed = entered.severity if entered.severity in _SAYS_LESS[1:] else None
    found = max(dysplasia, diagnosed, key=rank)
    if entered.dysplasia and found and entered.dysplasia != found:
        yield (
            f"dysplasia is entered as {entered.dysplasia}, but the diagnosis or a mark says "
            f"{found}. Correct one."
        )
    elif entered.severity == "benign" and entered.dysplasia in ("low", "high"):
        yield f"the diagnosis is “{entered.diagnosis}”, but dysplasia is entered. Correct one."
    if (entered.biopsies_involved or 0) > len(specimen.biopsies):
        yield f"more biopsies are involved than the {len(specimen.biopsies)} that it has."


def _of_metaplasia(specimen: Specimen, result: SpecimenResult) -> Iterator[str]:
    """A measured grade counts too, since the OLGIM stage is signed with the rest."""
    entered = specimen.entered
    grade = result.measured_metaplasia if entered.metaplasia is None else entered.metaplasia
    whose = "measured" if entered.metaplasia is None else "entered"
    atrophy = [value for value in entered_values(specimen, "atrophy") if isinstance(value, int)]
    if grade is not None and atrophy and atrophy[-1] < grade:
        yield (
            f"atrophy is {GRADES[atrophy[-1]]}, below the {whose} metaplasia, which is "
            f"{GRADES[grade]}. Metaplastic glands count as lost: raise the atrophy, or lower the "
            "metaplasia."
        )
    if not grade and entered_values(specimen, "metaplasia_type"):
        yield "a type of metaplasia is entered, but none is present. Grade it, or remove the type."
    if entered.metaplasia == 0 and "IM" in result.marked:
        yield "metaplasia is entered as absent, but an area is marked as IM. Correct one."
