"""One or two models against the same labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from heapq import nlargest

import numpy as np

from gastropath.errors import GastropathError
from gastropath.models.model import Model, Predict
from gastropath.models.scan import Scan
from gastropath.progress import Progress
from gastropath.slides import Window
from gastropath.storage.tables import listed
from gastropath.training.lab import plots
from gastropath.training.lab.examples import Example, Subject, tally
from gastropath.training.lab.figures import Floats, Scale
from gastropath.training.lab.lesion_classes import allowed, group_of
from gastropath.training.lab.observing import OBSERVERS, Seen
from gastropath.training.lab.result import Scores, Section
from gastropath.training.lab.splitting import Examples, mark

_MOST_MAPS = 8
_MAP_SIDE = 400


class _Loaded(Model):
    """Loads once for thousands of tiles."""

    @cached_property
    def _predict(self) -> Predict:
        return super().load()

    def load(self) -> Predict:
        return self._predict


@dataclass
class _View:
    """A set of classes in which some of the models can be judged."""

    title: str
    name_of: Callable[[str], str | None]
    scale: Scale
    rows: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """By model and patient."""
    not_judged: set[str] = field(default_factory=set)

    def add(self, model: str, patient: str, seen: Seen) -> plots.Dots:
        places = {name: n for n, name in enumerate(self.scale.classes)}
        labels, which = np.unique(seen.labels, return_inverse=True)
        truth = np.array([places.get(self.name_of(k) or "", -1) for k in labels], int)[which]
        merge = np.array([[self.name_of(own) == k for k in places] for own in seen.classes])
        known = truth >= 0
        self.not_judged.update(np.unique(seen.labels[~known]).tolist())
        calls = (seen.calls[known] @ merge).argmax(1)
        row = self.scale.row(truth[known], calls, seen.scores[known] @ merge, seen.objects)
        if known.any():
            rows = self.rows.setdefault(model, {})
            rows[patient] = rows.get(patient, 0) + row
        return plots.Dots(seen.xy[known], calls == truth[known])

    def section(self) -> Section:
        rows = {model: np.array(list(own.values())) for model, own in self.rows.items()}
        scores = [
            Scores(
                model=model,
                figures=self.scale.estimates(own),
                confusion=self.scale.parts(own.sum(0))[1].astype(int).tolist(),
            )
            for model, own in rows.items()
        ]
        p = self.scale.p_value(*rows.values()) if len(rows) == 2 else None
        return Section(
            title=self.title,
            classes=list(self.scale.classes),
            models=scores,
            p=p,
            patients=len(next(iter(rows.values()))),
            not_judged=sorted(self.not_judged),
        )

    def curves(self) -> list[str]:
        levels = {m: self.scale.parts(np.sum([*r.values()], 0))[2] for m, r in self.rows.items()}
        first, classes = next(iter(levels.values())), self.scale.classes
        mirrored = classes[1:] if len(classes) == 2 else ()
        if mirrored and group_of(classes[1]) in ("Dysplasia", "Carcinoma"):
            mirrored = classes[:1]
        return [
            plots.curves(name, {model: own[n] for model, own in levels.items()})
            for n, name in enumerate(classes)
            if name not in mirrored and first[n].sum(1).all()
        ]


def _only_class(classes: list[str], label: str) -> str | None:
    fitting = allowed(label, classes)
    return fitting[0] if len(fitting) == 1 else None


def _views(subject: Subject, seen: Mapping[str, Seen]) -> list[tuple[_View, list[str]]]:
    """Each with its models. Lesion models with different classes meet at the level of groups."""
    classes = next(iter(seen.values())).classes
    alike = [model for model, own in seen.items() if set(own.classes) == set(classes)]
    name_of = partial(_only_class, classes) if subject == "lesions" else str
    views = [(_View("By class", name_of, Scale(classes, subject in ("glands", "til"))), alike)]
    grouped = [model for model, own in seen.items() if all(map(group_of, own.classes))]
    if subject == "lesions" and alike[0] in grouped:
        groups = sorted({group_of(name) or "" for m in grouped for name in seen[m].classes})
        views.insert(0, (_View("By group of lesions", group_of, Scale(groups, False)), grouped))
    return views


def compare(
    models: Mapping[str, Model], subject: Subject, examples: Examples, progress: Progress
) -> tuple[list[Section], dict[str, object]]:
    """The figures, and the pictures for the page."""
    loaded = {name: _Loaded(model.folder, model.device) for name, model in models.items()}
    views: list[tuple[_View, list[str]]] = []
    worst: list[tuple[Example, dict[str, plots.Dots]]] = []
    for done, example in enumerate(examples, 1):
        with example.material.source.open() as slide:
            seen = {k: OBSERVERS[subject](Scan(slide, m), example) for k, m in loaded.items()}
        views = views or _views(subject, seen)
        dots = [{k: view.add(k, mark(example), seen[k]) for k in own} for view, own in views]
        if subject != "slides" and not example.material.tile:
            worst = nlargest(_MOST_MAPS, [*worst, (example, dots[0])], lambda s: _wrong(s[1]))
        progress("Testing", done / len(examples))
    if not (filled := [view for view, _ in views if view.rows]):
        raise GastropathError(
            f"The labels ({listed(tally(examples))}) are too small, or none is a class of the "
            f"model ({listed(views[-1][0].scale.classes)}). Label more, or rename them."
        )
    maps = [_map(*shown) for shown in worst]
    return [v.section() for v in filled], {"curves": [v.curves() for v in filled], "maps": maps}


def _wrong(dots: Mapping[str, plots.Dots]) -> int:
    return sum(int(np.count_nonzero(~own.agree)) for own in dots.values())


def _map(example: Example, dots: Mapping[str, plots.Dots]) -> str:
    left, top, right, bottom = example.labels.area.bounds
    window = Window.around(example.labels.area, max(right - left, bottom - top) / _MAP_SIDE)
    placed = {k: plots.Dots(window.from_slide(own.xy), own.agree) for k, own in dots.items()}
    with example.material.source.open() as slide:
        return plots.agreement_map(example.material.name, slide.read(window), placed)
