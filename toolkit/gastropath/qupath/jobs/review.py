"""Review: decide on one finding, and select the next."""

from gastropath.cases.decisions import decided, decisions_on
from gastropath.errors import GastropathError
from gastropath.objects import PathObject
from gastropath.objects import vocabulary as names
from gastropath.qupath.forms import options
from gastropath.qupath.live_case import live_case
from gastropath.qupath.review_queue import review_queue
from gastropath.qupath.session import OpenImage, Session
from gastropath.scoring.assess import assess


def run(session: Session) -> None:
    given = options(session.args, ("decision", "object"))
    image = session.current
    wanted = [given["object"]] if "object" in given else session.selected
    chosen = [item.id for item in image.objects if item.id in wanted and decisions_on(item)]
    if "decision" in given:
        if not chosen:
            raise GastropathError("Select a gland or a suspected lesion to decide on.")
        decision = given["decision"]
        image.store([decided(o, decision) if o.id in chosen else o for o in image.objects])
    queue = _open_findings(image)
    waiting = [item.id for item in queue]
    position = waiting.index(chosen[0]) + 1 if chosen and chosen[0] in waiting else 0
    following = queue[position % len(queue)] if queue else None
    session.ask("select", object=following.id if following else "")
    named = f" Next: {_described(following)} (object={following.id})." if following else ""
    session.say(f"Left to review: {len(queue)}.{named}")


def _open_findings(image: OpenImage) -> list[PathObject]:
    queue = review_queue(assess(live_case([image])))
    return [finding.item for finding in queue.open]


def _described(item: PathObject) -> str:
    goblets = item.measurements.get(names.GOBLET_COUNT)
    return item.classification + ("" if goblets is None else f", goblet cells: {goblets:.0f}")
