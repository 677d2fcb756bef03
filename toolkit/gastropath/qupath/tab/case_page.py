"""The Case page: its number and age, the site of each slide, and the names of its biopsies."""

from collections.abc import Iterator, Sequence

from gastropath.printing.words import counted
from gastropath.qupath.entries import Entry
from gastropath.qupath.jobs.set_up import known_facts
from gastropath.qupath.session import OpenImage, Session
from gastropath.qupath.tab.rows import (
    Action,
    ButtonRow,
    FieldRow,
    FoldRow,
    HeadingRow,
    MenuRow,
    Row,
    TextRow,
)
from gastropath.qupath.tab.summary_page import go_to
from gastropath.scoring.assess import Assessment
from gastropath.sections.biopsy import Biopsy

_SITES = ("Antrum", "Incisura", "Corpus", "Elsewhere", "Unknown")
_NAMES = ("A1", "A2", "A3", "C1", "C2", *_SITES)


def case_rows(session: Session, from_names: bool) -> Iterator[Row]:
    """They need no objects in a project, so that they can mend a case that cannot be read."""
    entry = session.current_entry
    if entry is None:
        yield from _outside_a_project(session.current)
        return
    case = session.case_entries
    if from_names:
        yield TextRow("Filled in from the names of the images. Correct what is wrong.", "quiet")
    yield _fact("Case number", "case", entry.stated["case"], entry.id, "The same on each slide")
    age = next((each.stated["age"] for each in (entry, *case) if each.stated["age"]), "")
    yield _fact("Age", "age", age, entry.id, "Years")
    yield HeadingRow("Slides", "and the site of each")
    for each in case:
        yield from _slide_rows(each, is_open=each == entry)


def biopsy_rows(assessment: Assessment, images: Sequence[OpenImage]) -> Iterator[Row]:
    for specimen in assessment.tissue.specimens:
        pieces = counted(len(specimen.biopsies), "biopsy", "biopsies")
        yield HeadingRow(specimen.label, pieces)
        for biopsy in specimen.biopsies:
            others = [other for other in specimen.biopsies if other is not biopsy]
            yield _biopsy(biopsy, others, go_to(biopsy, assessment, images))


def _fact(label: str, key: str, value: str, image: str, hint: str) -> FieldRow:
    action = Action(label, "set_fact", {"image": image, "key": key})
    return FieldRow(label, value, action, hint, _SITES if key == "site" else (), as_typed=False)


def _slide_rows(entry: Entry, is_open: bool) -> Iterator[Row]:
    hint = "Empty if it holds several sites"
    yield _fact(entry.name, "site", entry.stated["site"], entry.id, hint)
    if not is_open:
        yield ButtonRow([Action(f"Open {entry.name}", "show", {"image": entry.id})])


def _outside_a_project(image: OpenImage) -> Iterator[Row]:
    yield TextRow("This image is in no project. Save it yourself to keep your work.", "warning")
    known = known_facts(image)
    for label, key in (("Case number", "case"), ("Age", "age"), ("Site", "site")):
        yield _fact(label, key, known.get(key, ""), "", "")


def _biopsy(biopsy: Biopsy, others: Sequence[Biopsy], show: Action) -> FoldRow:
    key = _key(biopsy)
    rename = Action("Name", "rename", {"biopsy": key})
    buttons = [show]
    if len(biopsy.outlined) > 1:
        buttons.append(Action("These are different biopsies", "part", {"biopsy": key}))
    rows: list[Row] = [
        FieldRow("Name or site", biopsy.name, rename, choices=_NAMES, as_typed=False),
        ButtonRow(buttons),
    ]
    joins = [Action(o.title, "join", {"biopsy": key, "other": _key(o)}) for o in others]
    if joins:
        rows.append(MenuRow("Is the same piece as", joins))
    sections = counted(len(biopsy.outlined), "section")
    text = f"{biopsy.title}: {biopsy.site or 'no Sydney site'}, {sections}"
    return FoldRow(key, text, rows, unfolded=biopsy.site_reading.basis == "question")


def _key(biopsy: Biopsy) -> str:
    return min(section.annotation.id for section in biopsy.outlined)
