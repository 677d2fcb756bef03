"""Train: learn from the whole project, with the open image as it stands."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import gastropath
from gastropath.errors import GastropathError
from gastropath.qupath.forms import Page, Question, arguments, fill_in, options
from gastropath.qupath.session import OpenImage, Session
from gastropath.slides import Slide
from gastropath.training.lab.material import of_entry

_TASKS = {
    "glands": "Gland outlines",
    "metaplasia": "Metaplasia",
    "til": "Lymphocytes",
    "lesions": "Lesions",
    "slides": "Whole slides, by their metadata “label”",
}
_QUESTIONS = (
    Question("task", "What to learn", "glands", _TASKS),
    Question("independent", "Images with no case number", "no", {"no": "Stop", "yes": "One each"}),
)
_KEYS = ("task", "independent", "out", "model", "backbone", "device", "hold_out", "steps")


@dataclass(frozen=True)
class _Borrowed:
    """The session closes the slide, and not whoever reads it."""

    image: OpenImage

    def open(self) -> Slide:
        return replace(self.image.slide, resources=ExitStack())


def run(session: Session) -> None:
    if not session.project:
        raise GastropathError("Training needs several cases. Open an image of a project.")
    given: dict[str, Any] = options(session.args, _KEYS)
    given |= fill_in(session, "Train", [Page("Train a model", _QUESTIONS)], given)[0]
    if given.get("task") not in _TASKS:
        raise GastropathError(f"Give task= with one of {', '.join(_TASKS)}.")
    if not (steps := given.get("steps", "0")).isdecimal():
        raise GastropathError(f"steps must be a whole number, not “{steps}”.")
    name = f"{given['task']}-{datetime.now():%Y-%m-%d-%H%M%S}"
    out = session.project / (given.get("out") or f"gastropath-models/{name}")
    result = gastropath.train(
        [of_entry(i.entry, _Borrowed(i), i.objects) for i in session.project_images() if i.entry],
        out,
        task=given["task"],
        model=given.get("model"),
        method=gastropath.Method(given.get("backbone"), steps=int(steps) or None),
        hold_out=arguments(session.args, _KEYS).get("hold_out", ()),
        reading=gastropath.Reading(independent=given.get("independent") == "yes"),
        device=given.get("device", "cpu"),
        progress=session.progress,
    )
    option = repr(f"model={out.as_posix()}").replace("$", r"\$")  # as a Groovy string
    advice = result.caution or f"To use the new model, add {option} to the options of Analyse."
    session.say(
        f"{result.sections[0].verdict} Device: {result.device}. Nothing was replaced. {advice}",
        out / "report.html",
    )
