"""One or two models against the same labels."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nlargest

import numpy as np

from gastropath.errors import GastropathError
from gastropath.models.model import Model
from gastropath.progress import Progress
from gastropath.slides import Window
from gastropath.storage.tables import listed
from gastropath.training.evaluation import plots
from gastropath.training.evaluation.counts import CountLayout, Floats
from gastropath.training.evaluation.observations import Observation, scans
from gastropath.training.evaluation.report import Evaluation, Scores, ScoreTable
from gastropath.training.lab.examples import (
    Example,
    Examples,
    check_fine_enough,
    check_unseen,
    tally,
)
from gastropath.training.lab.lesion_classes import group_of
from gastropath.training.subjects.subject import Subject

logger = logging.getLogger(__name__)

_MOST_MAPS = 8
_MAP_SIDE = 400


@dataclass
class _View:
    """A set of classes, and the models that can be judged in it."""

    title: str
    name_of: Callable[[str], str | None]
    layout: CountLayout
    models: list[str]
    rows: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """By model and patient."""
    not_judged: set[str] = field(default_factory=set)

    def add(self, model: str, patient: str, seen: Observation) -> plots.Dots:
        labels, which = np.unique(seen.labels, return_inverse=True)
        truth = np.array([self._position(label) for label in labels], int)[which]
        known = truth >= 0
        self.not_judged.update(np.unique(seen.labels[~known]).tolist())
        positions = [self._position(name) for name in seen.classes]
        merge = np.equal.outer(positions, range(len(self.layout.classes)))
        calls = (seen.calls[known] @ merge).argmax(1)
        if known.any():
            row = self.layout.row(truth[known], calls, seen.scores[known] @ merge, seen.objects)
            rows = self.rows.setdefault(model, {})
            rows[patient] = rows.get(patient, 0) + row
        return plots.Dots(seen.xy[known], calls == truth[known])

    def _position(self, label: str) -> int:
        name = self.name_of(label)
        return self.layout.classes.index(name) if name in self.layout.classes else -1

    def table(self) -> ScoreTable:
        counts = [np.array(list(rows.values())) for rows in self.rows.values()]
        scores = []
        for model, rows in zip(self.rows, counts, strict=True):
            confusion = self.layout.parts(rows.sum(0))[1].astype(int).tolist()
            figures = self.layout.estimates(rows)
            scores.append(Scores(model=model, figures=figures, confusion=confusion))
        return ScoreTable(
            title=self.title,
            classes=list(self.layout.classes),
            models=scores,
            p=self.layout.p_value(*counts) if len(counts) == 2 else None,
            patients=len(counts[0]),
            not_judged=sorted(self.not_judged),
        )

    def curves(self) -> list[str]:
        """Of two classes only one is shown, since the other mirrors it."""
        levels = {}
        for model, rows in self.rows.items():
            levels[model] = self.layout.parts(np.sum(list(rows.values()), 0))[2]
        classes = self.layout.classes
        shown = list(range(len(classes)))
        if len(classes) == 2:
            shown = [1] if group_of(classes[1]) in ("Dysplasia", "Carcinoma") else [0]
        first = next(iter(levels.values()))
        return [
            plots.curves(classes[n], {model: own[n] for model, own in levels.items()})
            for n in shown
            if first[n].sum(1).all()
        ]


def _views(subject: Subject, seen: Mapping[str, Observation]) -> list[_View]:
    """Models with different classes meet at the level of groups, if the subject has any."""
    classes = next(iter(seen.values())).classes
    alike = [model for model, own in seen.items() if set(own.classes) == set(classes)]
    layout = CountLayout(classes, subject.has_objects)
    by_class = _View("By class", partial(subject.class_for, classes), layout, alike)
    grouped = [model for model, own in seen.items() if all(map(subject.group_of, own.classes))]
    if alike[0] not in grouped:
        return [by_class]
    groups = {subject.group_of(name) or "" for model in grouped for name in seen[model].classes}
    layout = CountLayout(sorted(groups), with_objects=False)
    return [_View(f"By group of {subject.name}", subject.group_of, layout, grouped), by_class]


def compare(
    models: Mapping[str, Model], subject: Subject, examples: Examples, progress: Progress
) -> tuple[Evaluation, dict[str, object]]:
    """The figures, and the pictures for the page. Patients that a model has seen are refused."""
    for model in models.values():
        check_unseen(model, examples)
        check_fine_enough(examples, model.manifest.coarsest_mpp)
    logger.info("Testing %d models on %d slides or tiles", len(models), len(examples))
    first = next(iter(models.values()))
    views: list[_View] = []
    worst: list[tuple[Example, dict[str, plots.Dots]]] = []
    for done, (scan, example) in enumerate(scans(first, examples), 1):
        seen = {k: subject.observe(replace(scan, model=own), example) for k, own in models.items()}
        views = views or _views(subject, seen)
        dots = [{k: view.add(k, example.mark, seen[k]) for k in view.models} for view in views]
        if not (subject.whole_slides or example.material.tile):
            worst = nlargest(_MOST_MAPS, [*worst, (example, dots[0])], lambda s: _wrong(s[1]))
        progress("Testing", done / len(examples))
    filled = [view for view in views if view.rows]
    if not filled:
        raise GastropathError(
            f"The labels ({listed(tally(examples))}) are too small, or none is a class of the "
            f"model ({listed(views[-1].layout.classes)}). Label more, or rename them."
        )
    result = Evaluation(
        task=subject.name,
        device=first.device,
        models={name: model.version for name, model in models.items()},
        patients=sorted({example.called for example in examples}),
        labels=tally(examples),
        sections=[view.table() for view in filled],
    )
    maps = [_map(*shown) for shown in worst]
    return result, {"curves": [view.curves() for view in filled], "maps": maps}


def _wrong(dots: Mapping[str, plots.Dots]) -> int:
    return sum(int(np.count_nonzero(~own.agree)) for own in dots.values())


def _map(example: Example, dots: Mapping[str, plots.Dots]) -> str:
    left, top, right, bottom = example.labels.area.bounds
    window = Window.around(example.labels.area, max(right - left, bottom - top) / _MAP_SIDE)
    placed = {k: plots.Dots(window.from_slide(own.xy), own.agree) for k, own in dots.items()}
    with example.open() as slide:
        return plots.agreement_map(example.material.name, slide.read(window), placed)
