"""The page in a batch's folder that leads to its second reading, which is made later, elsewhere."""

from pathlib import Path

from gastropath.storage.folder import replace_each
from gastropath.storage.pages import path_from
from gastropath.storage.templates import environment

SIGNPOST = "second-reading.html"


def write_signpost(batch: Path, worklist: Path | None) -> None:
    """Without a `worklist`, it says how to make one."""
    target = worklist and path_from(batch, worklist)
    page = environment().get_template("cohort/signpost.html").render(target=target)
    replace_each(batch, {batch / SIGNPOST: page.encode()})
