"""Analyse: run the models on the open image, and print its case."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import cast

from gastropath.cases.job import CaseJob, Steps
from gastropath.cases.runner import run_case
from gastropath.errors import GastropathError
from gastropath.models.model import Device
from gastropath.objects.outlines import outlines_of
from gastropath.qupath.forms import arguments, options
from gastropath.qupath.jobs import case_report
from gastropath.qupath.session import Session
from gastropath.sections.slide import CaseSlide

KEYS = ("only", "model", "device", "biopsy", *case_report.OPTIONS)


def run(session: Session) -> None:
    given = options(session.args, KEYS)
    steps = chosen_steps(session)
    image = session.current
    slide = replace(image.job(), selected=selected_biopsies(session))
    job = replace(case_report.case_job(session, given), slides=[slide], steps=steps)
    if len(session.case_entries) <= 1:
        _store_and_print(session, job, 0, given)
        return
    (analysed,) = run_case(replace(job, printed=False), session.progress).slides
    try:
        images = session.case_images()
        slides = [
            replace(slide, objects=analysed.objects) if other is image else other.outlined_job()
            for other in images
        ]
        whole_case = replace(job, slides=slides, steps=None)
        _store_and_print(session, whole_case, images.index(image), given)
    except GastropathError as reason:
        image.store(analysed.objects)
        session.say(f"{image.name} is analysed, but its case has no report yet. {reason}")


def _store_and_print(session: Session, job: CaseJob, position: int, given: dict[str, str]) -> None:
    """QuPath imports the objects of the slide at `position` while the report is printed."""
    with ThreadPoolExecutor(1) as background:
        storing = []

        def store(slides: list[CaseSlide]) -> None:
            storing.append(background.submit(session.current.store, slides[position].objects))

        finished = run_case(job, session.progress, store)
        storing[0].result()
    case_report.publish(session, finished, given)
    case_report.announce(session, finished.result, given)


def chosen_steps(session: Session) -> Steps:
    """By the job's arguments."""
    given = options(session.args, KEYS)
    models = arguments(session.args, KEYS).get("model", [])
    return Steps.of(given.get("only"), models, cast(Device, given.get("device", "cpu")))


def selected_biopsies(session: Session) -> list[str]:
    """Anything else that is selected, such as a gland or an `Ignore*`, narrows nothing."""
    names = arguments(session.args, KEYS).get("biopsy", [])
    biopsies = [outline.annotation for outline in outlines_of(session.current.objects)]
    if unknown := set(names) - {item.label for item in biopsies}:
        raise GastropathError(f"{session.current.name} has no biopsy named {min(unknown)}.")
    if names:
        return [item.id for item in biopsies if item.label in names]
    return [item.id for item in biopsies if item.id in session.selected]
