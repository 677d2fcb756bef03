"""What the lesion model saw in a case and where, in the numbers and names of its report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gastropath.findings.lesions import LESION_AREAS
from gastropath.printing.words import area_words, counted
from gastropath.rules import icd10
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.sections.contents import SlideContents
from gastropath.sections.lesion_areas import Suspicion
from gastropath.storage.tables import listed

_SPOT = "Spot too small or weak to count"
_TITLES = {
    "C16.9": "Suspected carcinoma",
    "D00.2": "Suspected high-grade dysplasia",
    "D13.1": "Suspected dysplasia",
}


@dataclass(frozen=True)
class Sighting:
    on: SlideContents
    suspicion: Suspicion
    number: str
    place: str

    @property
    def counts(self) -> bool:
        return not self.suspicion.isolated

    @property
    def area_mm2(self) -> float:
        return self.on.mm2(self.suspicion.region)

    @property
    def title(self) -> str:
        return _TITLES[self.suspicion.code] if self.counts else _SPOT


def weight(suspicion: Suspicion) -> tuple[float, ...]:
    """Greater for a worse one."""
    return not suspicion.isolated, icd10.severity(suspicion.code), suspicion.region.area


def sightings_in(tissue: CaseTissue) -> list[Sighting]:
    """The open suspicions, the worst first."""
    sightings = []
    for on in tissue.slides:
        for suspicion in on.suspicions:
            number = tissue.numbers[on, suspicion.item.id]
            sightings.append(Sighting(on, suspicion, number, tissue.place_of(on, suspicion.region)))
    return sorted(sightings, key=lambda sighting: weight(sighting.suspicion), reverse=True)


def sighting_sentences(tissue: CaseTissue, sightings: Sequence[Sighting]) -> list[str]:
    """One for each kind of finding. Where none counts, the first says how much was searched."""
    by_title = defaultdict(list)
    for sighting in sightings:
        by_title[sighting.title].append(sighting)
    sentences = [_sentence(title, alike) for title, alike in by_title.items()]
    sections = [*tissue.sections, *tissue.other_tissue]
    searched = sum(section.tissue_mm2 for section in sections if section.ran(LESION_AREAS.step))
    if searched and not any(sighting.counts for sighting in sightings):
        sentences.insert(0, f"No lesion suspected in the {area_words(searched)} searched.")
    return sentences


def _sentence(title: str, alike: Sequence[Sighting]) -> str:
    places = listed(dict.fromkeys(sighting.place for sighting in alike), 4)
    numbers = listed((sighting.number for sighting in alike), 4)
    if title == _SPOT:
        return f"{counted(len(alike), 'spot')} too small or weak to count, in {places} ({numbers})."
    area = area_words(sum(sighting.area_mm2 for sighting in alike))
    return f"{title}, {area}, in {places} ({numbers})."
