"""From what a laboratory hands in to the examples of one subject."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from shapely.geometry.base import BaseGeometry

from gastropath.cases.belonging import checked_on
from gastropath.cases.listed_case import group_by_case
from gastropath.cases.placement import placed_on, read_for
from gastropath.errors import GastropathError
from gastropath.objects.lesions import lesion_named
from gastropath.progress import Progress
from gastropath.scoring.case import Case
from gastropath.scoring.signature import is_signed
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.storage.tables import fold
from gastropath.training.lab.examples import Example, Examples
from gastropath.training.lab.labels import Labels, Reviewed
from gastropath.training.lab.sources import Material, Reading, materials
from gastropath.training.subjects import Subject

logger = logging.getLogger(__name__)

Sources = Path | str | Sequence[Path | str | Material]


def spelt(label: str) -> str:
    """A lesion's plain names become its code."""
    return lesion.code if (lesion := lesion_named(label)) else label.strip()


@dataclass(frozen=True)
class Goal:
    """What is to be learnt or tested, and in which classes."""

    subject: Subject
    merged: Mapping[str, str] = field(default_factory=dict)
    """The class of each label. Where any is given, other labels are left out."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Of the classes met so far, by their folded names: `normal` is not a second `Normal`."""

    def class_of(self, label: str) -> str | None:
        """None for a label that is left out."""
        if self.merged:
            found = {fold(key): name for key, name in self.merged.items()}.get(fold(spelt(label)))
        else:
            found = label.strip() if self.subject.whole_slides else spelt(label)
        if not found:
            return None
        found = self.subject.class_of(found)
        return self.spellings.setdefault(fold(found), found)

    def renamed(self, labels: Labels) -> Labels:
        """With classes in place of labels."""
        shapes: dict[str, list[BaseGeometry]] = {}
        counts: dict[str, int] = {}
        for label, own in labels.shapes.items():
            if name := self.class_of(label):
                shapes.setdefault(name, []).extend(own)
                counts[name] = counts.get(name, 0) + labels.counts[label]
        return replace(labels, shapes=shapes, counts=counts)


def read_examples(
    sources: Sources, goal: Goal, reading: Reading, progress: Progress
) -> tuple[Examples, list[str]]:
    """Those with labels, and the names of the others."""
    subject = goal.subject
    found = materials([sources] if isinstance(sources, Path | str) else sources, reading)
    if not goal.merged:
        folders = {fold(spelt(m.label)): m.label for m in found if m.tile}
        subject.check_folders(sorted(folders.values()))
    used = [m for m in found if (m.label if subject.whole_slides else m.objects or m.tile)]
    slides = [_with_objects(material) for material in used]
    patients = [m.patient or _case_of(slide) for m, slide in zip(used, slides, strict=True)]
    examples = []
    done = 0
    for own in group_by_case((patient, n) for n, patient in enumerate(patients)):
        signed = _signed([slides[n] for n in own])
        for n in own:
            with used[n].source.open() as slide:
                labels = _labels(used[n], slide, slides[n], goal, signed, reading.complete)
                if any(labels.counts.values()):
                    examples.append(_example(used[n], patients[own[0]], slide, labels, reading))
            done += 1
            progress("Reading labels", done / len(used))
    logger.info("%d of %d slides or tiles have labels", len(examples), len(found))
    if not examples:
        raise GastropathError(
            f"No labels for {subject.name} were found in {len(found)} slides or tiles. Draw, "
            "reclassify or accept objects, or sign cases off, and save. Slides need a `label`."
        )
    taken = {id(example.material) for example in examples}
    return examples, [material.name for material in found if id(material) not in taken]


def _with_objects(material: Material) -> CaseSlide:
    objects = material.objects
    if not objects:
        return CaseSlide(material.name, 1, [])
    with material.source.open() as slide:
        if isinstance(objects, Path):
            objects = placed_on(slide, read_for(material.source, objects), objects)
        return CaseSlide(material.name, slide.mpp, checked_on(slide, list(objects)))


def _case_of(slide: CaseSlide) -> str:
    return Case.of([slide]).facts.case


def _signed(slides: list[CaseSlide]) -> set[int]:
    """The ids of one patient's slides whose case is signed off and unchanged since."""
    signed: set[int] = set()
    for case in group_by_case((_case_of(slide), slide) for slide in slides):
        if is_signed(Case.of(case)):
            signed.update(map(id, case))
    return signed


def _labels(
    material: Material, slide: Slide, held: CaseSlide, goal: Goal, signed: set[int], complete: bool
) -> Labels:
    subject = goal.subject
    if material.tile and subject.has_objects:
        raise GastropathError(
            f"Class folders cannot teach or test the {subject.name} step. Give annotated slides."
        )
    if material.tile or subject.whole_slides:
        whole = {material.label: [slide.outline]}
        return goal.renamed(Labels(whole, {material.label: 1}, slide.outline))
    reviewed = Reviewed(slide, held.objects, id(held) in signed, complete)
    labels = subject.labels(reviewed, goal.merged)
    return goal.renamed(labels) if subject.own_classes else labels


def _example(
    material: Material, patient: str, slide: Slide, labels: Labels, reading: Reading
) -> Example:
    if not patient and not reading.independent:
        raise GastropathError(
            f"The patient of {material.name} is not known, so it could land on both sides of the "
            "split. Give a case number or --patient-pattern, or state with --independent that "
            "no two are from one patient."
        )
    thumbnail = slide.read(slide.whole(max(slide.width, slide.height) * slide.mpp / 128))
    fingerprint = hashlib.sha256(thumbnail.tobytes()).hexdigest()[:16]
    return Example(material, patient or fingerprint, fingerprint, slide.mpp, labels)
