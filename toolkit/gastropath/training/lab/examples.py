"""Labelled slides and tiles for one task, each with its patient."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal

from gastropath.cases.belonging import checked_on
from gastropath.cases.listed_case import group_by_case
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects.files import placed, read_objects
from gastropath.objects.lesions import lesion_named
from gastropath.progress import Progress
from gastropath.scoring.case import Case
from gastropath.scoring.signature import is_signed
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Slide
from gastropath.storage.tables import fold, listed
from gastropath.training.lab.labels import IM, NOT_IM, Labels, Reviewed
from gastropath.training.lab.material import Material
from gastropath.training.lab.sources import Reading, materials

Subject = Literal["glands", "metaplasia", "til", "lesions", "slides"]
Sources = Path | str | Sequence[Path | str | Material]


def spelt(label: str) -> str:
    """A lesion's plain names become its code."""
    return lesion.code if (lesion := lesion_named(label)) else label.strip()


@dataclass(frozen=True)
class Goal:
    subject: Subject
    merged: Mapping[str, str] = field(default_factory=dict)
    """The class of each label. Where any is given, other labels are left out."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Of the classes met so far, by their folded names: `normal` is not a second `Normal`."""

    def class_of(self, label: str) -> str | None:
        if self.merged:
            found = {fold(key): name for key, name in self.merged.items()}.get(fold(spelt(label)))
        else:
            found = label.strip() if self.subject == "slides" else spelt(label)
        if found and self.subject == "metaplasia":
            return IM if found == IM else NOT_IM
        return found and self.spellings.setdefault(fold(found), found)


@dataclass(frozen=True)
class Example:
    material: Material
    patient: str
    fingerprint: str
    """Equal for copies of one picture."""
    mpp: float
    labels: Labels

    @property
    def called(self) -> str:
        """The patient, or the picture of one who has no number."""
        return self.material.name if self.patient == self.fingerprint else self.patient


def check_fine_enough(examples: Iterable[Example], coarsest_mpp: float) -> None:
    for example in (e for e in examples if e.mpp > coarsest_mpp):
        raise GastropathError(
            f"{example.material.name} has pixels of {example.mpp:.2f} µm, too coarse for a model "
            f"that needs {coarsest_mpp:g}. Use a finer scan."
        )


def tally(examples: Iterable[Example]) -> Counter[str]:
    total: Counter[str] = Counter()
    for example in examples:
        total.update(example.labels.counts)
    return +total


def read_examples(
    sources: Sources, goal: Goal, reading: Reading, progress: Progress
) -> tuple[list[Example], list[str]]:
    """Those with labels, and the names of the others."""
    given = [sources] if isinstance(sources, Path | str) else sources
    found = materials(given, reading)
    _check_metaplasia_folders(found, goal)
    used = [m for m in found if (m.label if goal.subject == "slides" else m.objects or m.tile)]
    slides = [_objects(material) for material in used]
    patients = [
        m.patient or Case.of([slide]).facts.case for m, slide in zip(used, slides, strict=True)
    ]
    examples, done = [], count(1)
    for case in group_by_case((patient, n) for n, patient in enumerate(patients)):
        signed = _signed([slides[n] for n in case])
        for n in case:
            with used[n].source.open() as slide:
                labels = _labels(used[n], slide, slides[n].objects, goal, signed, reading.complete)
                if any(labels.counts.values()):
                    examples.append(_example(used[n], patients[case[0]], slide, labels, reading))
            progress("Reading labels", next(done) / len(used))
    if not examples:
        raise GastropathError(
            f"No labels for {goal.subject} were found in {len(found)} slides or tiles. Draw, "
            "reclassify or accept objects, or sign cases off, and save. Slides need a `label`."
        )
    taken = {id(example.material) for example in examples}
    return examples, [material.name for material in found if id(material) not in taken]


def _check_metaplasia_folders(found: list[Material], goal: Goal) -> None:
    """Beside `IM` and `Normal`, a third folder may well be `Incomplete IM`."""
    folders = sorted({fold(spelt(m.label)): m.label for m in found if m.tile}.values())
    if goal.subject == "metaplasia" and not goal.merged and len(folders) > 2:
        raise GastropathError(
            f"Say which of {listed(folders)} are metaplasia: --class IM=A,B --class Other=C,D."
        )


def _objects(material: Material) -> CaseSlide:
    if not material.objects:
        return CaseSlide(material.name, 1, [])
    with material.source.open() as slide:
        given = material.objects
        objects = (
            placed(read_objects(given), given, slide.origin) if isinstance(given, Path) else given
        )
        checked_on(slide, list(objects))
        return CaseSlide(material.name, slide.mpp, list(objects))


def _signed(slides: list[CaseSlide]) -> set[int]:
    """The ids of one patient's slides whose case is signed off and unchanged since."""
    cases = group_by_case((Case.of([slide]).facts.case, slide) for slide in slides)
    return {id(s.objects) for c in cases if is_signed(Case.of(c)) for s in c}


def _labels(
    material: Material,
    slide: Slide,
    objects: list[PathObject],
    goal: Goal,
    signed: set[int],
    complete: bool,
) -> Labels:
    if material.tile and goal.subject in ("glands", "til"):
        raise GastropathError(
            f"Class folders cannot teach or test the {goal.subject} step. Give annotated slides."
        )
    if material.tile or goal.subject == "slides":
        whole = {material.label: [slide.outline]}
        return _renamed(Labels(whole, {material.label: 1}, slide.outline), goal)
    reviewed = Reviewed(slide, objects, id(objects) in signed, complete)
    if goal.subject == "lesions":
        return _renamed(reviewed.lesions(goal.merged), goal)
    steps = {"glands": reviewed.glands, "metaplasia": reviewed.metaplasia, "til": reviewed.til}
    return steps[goal.subject]()


def _renamed(labels: Labels, goal: Goal) -> Labels:
    classes = {label: name for label in labels.shapes if (name := goal.class_of(label))}
    parts = {name: [old for old in classes if classes[old] == name] for name in classes.values()}
    return replace(
        labels,
        shapes={k: [s for label in old for s in labels.shapes[label]] for k, old in parts.items()},
        counts={k: sum(labels.counts[label] for label in old) for k, old in parts.items()},
    )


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
