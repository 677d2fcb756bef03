"""What needs a pathologist's eye in a case, in the order of what matters."""

from dataclasses import dataclass, replace

from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.scoring.assess import Assessment
from gastropath.scoring.case_tissue import CaseTissue
from gastropath.scoring.grades import Grading, StagedBiopsy, as_graded
from gastropath.scoring.stages import StageModel
from gastropath.sections.contents import SlideContents
from gastropath.sections.facts import CaseFacts


@dataclass(frozen=True)
class Reviewable:
    item: PathObject
    slide: int
    """Its slide's position in the case."""
    number: str
    """As on the report, such as S1 or G2. Empty where the report gives it none."""
    place: str


@dataclass(frozen=True)
class ReviewQueue:
    suspicions: list[Reviewable]
    decisive_glands: list[Reviewable]
    """Doubtful glands that could change the stage."""
    other_glands: list[Reviewable]
    decided: list[Reviewable]

    @property
    def open(self) -> list[Reviewable]:
        return [*self.suspicions, *self.decisive_glands, *self.other_glands]


def review_queue(assessment: Assessment) -> ReviewQueue:
    """Glands stay together by slide, since opening another slide takes a moment."""
    tissue, facts = assessment.tissue, assessment.case.facts
    staged = [each for specimen in tissue.specimens for each in as_graded(specimen, facts)]
    decisive = _decisive(staged, facts)
    glands: dict[bool, list[Reviewable]] = {True: [], False: []}
    for each in staged:
        for section in each.biopsy.sections:
            for gland in section.counted_glands:
                if gland.doubt > 0:
                    finding = _reviewable(tissue, section.on, gland.item, each.biopsy.title)
                    glands[each in decisive].append(finding)
    for group in glands.values():
        group.sort(key=lambda finding: (finding.slide, _rank(finding)))
    return ReviewQueue(_suspicions(tissue), glands[True], glands[False], _decided(tissue))


def _suspicions(tissue: CaseTissue) -> list[Reviewable]:
    placed = [(on, suspicion) for on in tissue.slides for suspicion in on.suspicions]
    placed.sort(key=lambda pair: (pair[1].isolated, not pair[1].is_carcinoma, -pair[1].region.area))
    return [
        _reviewable(tissue, on, suspicion.item, tissue.place_of(on, suspicion.region))
        for on, suspicion in placed
    ]


def _decided(tissue: CaseTissue) -> list[Reviewable]:
    return [
        _reviewable(tissue, on, item, "")
        for on, item in tissue.numbered.values()
        if names.is_pathologists(item) and names.role_of(item) is not names.Role.SUSPECTED
    ]


def _decisive(staged: list[StagedBiopsy], facts: CaseFacts) -> list[StagedBiopsy]:
    """The biopsies whose doubtful glands could change their score, and with it the stage."""
    model = StageModel.of(staged, facts)
    decisive = []
    for metaplastic in (False, True):
        grade = Grading(facts.share_by, doubtful_are=metaplastic)
        if replace(model, grade=grade).words == model.words:
            continue
        for each in staged:
            now, supposed = model.grade(each), grade(each)
            if each.site and now and supposed and now.score != supposed.score:
                decisive.append(each)
    return decisive


def _reviewable(tissue: CaseTissue, on: SlideContents, item: PathObject, place: str) -> Reviewable:
    number = tissue.numbers.get((on, item.id), "")
    return Reviewable(item, tissue.slides.index(on), number, place)


def _rank(finding: Reviewable) -> int:
    return int(finding.number[1:] or 0)
