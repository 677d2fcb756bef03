"""QuPath's Train script: learn from the whole project, with the open image as it stands."""

from datetime import datetime
from typing import Any

import gastropath
from gastropath.errors import GastropathError
from gastropath.qupath.forms import Page, Question, arguments, fill_in, options
from gastropath.qupath.session import Session
from gastropath.training import TASK_TITLES
from gastropath.training.lab.sources import entry_material

_QUESTIONS = (
    Question("task", "What to learn", "glands", dict(TASK_TITLES.items())),
    Question("independent", "Images with no case number", "no", {"no": "Stop", "yes": "One each"}),
)
_KEYS = ("task", "independent", "out", "model", "backbone", "device", "hold_out", "steps")


def run(session: Session) -> None:
    """Ask what to learn, train, and say how to use the new model."""
    if not session.project:
        raise GastropathError("Training needs several cases. Open an image of a project.")
    given: dict[str, Any] = options(session.args, _KEYS)
    given |= fill_in(session, "Train", [Page("Train a model", _QUESTIONS)], given)[0]
    if given.get("task") not in TASK_TITLES:
        raise GastropathError(f"Give task= with one of {', '.join(TASK_TITLES)}.")
    steps = given.get("steps", "0")
    if not steps.isdecimal():
        raise GastropathError(f"steps must be a whole number, not “{steps}”.")
    name = f"{given['task']}-{datetime.now():%Y-%m-%d-%H%M%S}"
    out = session.project / (given.get("out") or f"gastropath-models/{name}")
    materials = []
    for image in session.project_images():
        if image.entry:
            materials.append(entry_material(image.entry, image, image.objects))
    result = gastropath.train(
        materials,
        out,
        task=given["task"],
        model=given.get("model"),
        method=gastropath.Method(given.get("backbone"), steps=int(steps) or None),
        hold_out=arguments(session.args, _KEYS).get("hold_out", ()),
        reading=gastropath.Reading(independent=given.get("independent") == "yes"),
        device=given.get("device", "cpu"),
        progress=session.progress,
    )
    place = "Extensions > Gastropath > Options"
    advice = result.caution or f"To use the new model, add model={out.as_posix()} under {place}."
    session.say(
        f"{result.sections[0].verdict} Device: {result.device}. Nothing was replaced. {advice}",
        out / "report.html",
    )
