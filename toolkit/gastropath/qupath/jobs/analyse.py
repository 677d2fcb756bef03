"""Analyse: run the models on the open image, and print its case."""

from concurrent.futures import ThreadPoolExecutor
from typing import cast

from gastropath.cases.analysis import find_objects
from gastropath.cases.case_folder import issue
from gastropath.cases.fit_file import read_fit
from gastropath.cases.job import case_slide
from gastropath.errors import GastropathError
from gastropath.findings.plan import Plan
from gastropath.models.model import Device
from gastropath.objects.vocabulary import LYMPHOCYTE, OTHER_NUCLEUS
from gastropath.qupath.changes import with_cell_calls
from gastropath.qupath.entries import facts_of
from gastropath.qupath.forms import arguments, options
from gastropath.qupath.jobs import case_report
from gastropath.qupath.session import Session
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case

_KEYS = ("only", "model", "device", "biopsy", *case_report.OPTIONS)


def run(session: Session) -> None:
    given, repeated = options(session.args, _KEYS), arguments(session.args, _KEYS)
    device = cast(Device, given.get("device", "cpu"))
    plan = Plan.of(given.get("only"), repeated.get("model", []), device)
    paper = case_report.paper_of(given)
    image, folder = session.current, case_report.case_folder(session, given)
    facts = facts_of(session.case_entries) if session.project else None
    fit = read_fit(given.get("fit"))
    selected = _selected(session, repeated.get("biopsy", []))
    Case.of([case_report.checked_slide(image)], facts)  # refuses bad facts before the models run
    objects = with_cell_calls(image.objects)
    found = find_objects(image.slide, objects, plan, selected, session.progress)
    slide = case_slide(image.slide, found, image.site)
    session.ask("hide", classes=[LYMPHOCYTE, OTHER_NUCLEUS])
    try:
        images = session.case_images()
        slides = case_report.slides_of([other for other in images if other is not image])
        slides.insert(here := images.index(image), slide)
        case = Case.of(slides, facts, fit)
        measured = assess(case).measured_slides()[here]
    except GastropathError as reason:
        image.store(assess(Case.of([slide], facts)).measured_slides()[0].objects)
        session.say(f"{image.name} is analysed, but its case has no report yet. {reason}")
        return
    with ThreadPoolExecutor(1) as background:
        stored = background.submit(image.store, measured.objects)  # QuPath imports while we print
        try:
            issued = issue(case, [each.slide for each in images], folder, paper)
        finally:
            stored.result()
    case_report.announce(session, issued.result, folder)


def _selected(session: Session, names: list[str]) -> list[str]:
    """A gland that was left selected after a review does not narrow the analysis."""
    annotations = [item for item in session.current.objects if item.kind == "annotation"]
    if unknown := set(names) - {item.label for item in annotations}:
        raise GastropathError(f"{session.current.name} has no biopsy named {min(unknown)}.")
    return [a.id for a in annotations if (a.label in names if names else a.id in session.selected)]
