"""Review: go through what the models were unsure of."""

from gastropath.cases.decisions import ACCEPT, decided, decisions_on
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.objects.lesions import LESIONS
from gastropath.qupath.forms import options
from gastropath.qupath.session import Session
from gastropath.sections.contents import SlideContents
from gastropath.sections.slide import CaseSlide

_SKIP = "Skip"


def run(session: Session) -> None:
    given = options(session.args, ("decision", "object"))
    objects, queue = session.current.objects, _queue(session)
    wanted = [given["object"]] if "object" in given else session.selected
    chosen = [item for item in objects if item.id in wanted and decisions_on(item)]
    if "decision" in given:
        if not chosen:
            raise GastropathError("Select a gland or a suspected lesion to decide on.")
        for item in chosen:
            _decide(session, item, given["decision"])
        queue = _queue(session)
    elif session.interactive:
        _go_through(session, chosen[:1] + [item for item in queue if item not in chosen[:1]])
        session.say(f"Left to review: {len(_queue(session))}. Run Report to update the scores.")
        return
    elif chosen and chosen[0] in queue:
        queue = (queue * 2)[queue.index(chosen[0]) + 1 :][: len(queue)]
    session.ask("select", object=queue[0].id if queue else "")
    following = f" Next: {_described(queue[0])} (object={queue[0].id})." if queue else ""
    session.say(f"Left to review: {len(queue)}.{following}")


def _queue(session: Session) -> list[PathObject]:
    """Open suspicions, the worst first, then the doubtful glands that count for a score."""
    image = session.current
    findings = SlideContents(CaseSlide(image.name, image.slide.mpp, image.objects))
    suspicions = sorted(
        findings.suspicions, key=lambda s: (s.isolated, not s.is_carcinoma, -s.region.area)
    )
    glands = [gland for gland in findings.glands if gland.doubt and not gland.left_out]
    glands.sort(key=lambda gland: (-gland.doubt, -gland.area_mm2))
    return [suspicion.item for suspicion in suspicions] + [gland.item for gland in glands]


def _go_through(session: Session, queue: list[PathObject]) -> None:
    for number, item in enumerate(queue, 1):
        if not session.ask("select", object=item.id):
            continue
        shown = {_in_full(decision): decision for decision in (_SKIP, *decisions_on(item))}
        choices = sorted(shown, key=lambda choice: choice != ACCEPT)
        text = f"{number} of {len(queue)}: {_described(item)}"
        if (answer := session.ask("choose", text=text, choices=choices)) is None:
            return
        if answer != _SKIP:
            _decide(session, item, shown[answer])


def _in_full(decision: str) -> str:
    return f"{LESIONS[decision].names[0]} ({decision})" if decision in LESIONS else decision


def _described(item: PathObject) -> str:
    goblets = item.measurements.get(names.GOBLET_COUNT)
    return item.classification + ("" if goblets is None else f", goblet cells: {goblets:.0f}")


def _decide(session: Session, item: PathObject, decision: str) -> None:
    image, settled = session.current, decided(item, decision)
    image.store([settled if o.id == item.id else o for o in image.objects], guarded=False)
