"""What the pathologist has to answer before a case's objects may be used."""

from collections.abc import Sequence

from gastropath.cases.belonging import OtherSlideError
from gastropath.objects.outlines import outlines_of
from gastropath.qupath.live_case import own_slide
from gastropath.qupath.session import OpenImage
from gastropath.qupath.tab.rows import Action, ButtonRow, Row, TextRow
from gastropath.sections.facts import stray_entries

_KEEP = {
    "all": "The number was wrong: keep everything",
    "findings": "It is another patient's slide: keep only the findings",
    "nothing": "The outlines came from another slide: remove the entries",
}


def question_on(images: Sequence[OpenImage]) -> list[Row]:
    """The first question with its answers, or nothing."""
    for image in images:
        try:
            own_slide(image)
        except OtherSlideError as error:
            answer = Action("Keep only the outlines", "keep_outlines", {"image": image.id})
            return [TextRow(str(error), "alarm"), ButtonRow([answer])]
        biopsies = [outline.annotation for outline in outlines_of(image.objects)]
        if image.entry and (stray := stray_entries(biopsies, image.entry.stated["case"])):
            answers = [
                Action(label, "renumber", {"image": image.id, "keep": keep})
                for keep, label in _KEEP.items()
            ]
            return [TextRow(f"{image.name}: {stray}", "warning"), ButtonRow(answers)]
    return []
