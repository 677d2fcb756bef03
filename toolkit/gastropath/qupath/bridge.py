"""The program that QuPath's scripts start. It serves one job, then ends."""

import os
from importlib import import_module
from pathlib import Path

from gastropath.errors import in_words
from gastropath.objects.vocabulary import COLOURS
from gastropath.qupath.channel import Channel
from gastropath.qupath.forms import CancelledError
from gastropath.qupath.scripts import check_up_to_date
from gastropath.qupath.session import Session

_JOBS = {"set-up": "set_up", "analyse": "analyse", "review": "review", "report": "report"}
"""Each is a module of `jobs` with a function `run`. Only the one that is wanted gets loaded."""


def serve(channel: Channel) -> None:
    request = channel.receive()
    try:
        check_up_to_date(Path(request["scripts"]))
        with Session(channel, request) as session:
            packed = {
                name: int.from_bytes([255, *rgb], signed=True) for name, rgb in COLOURS.items()
            }
            session.ask("classes", colours=packed)
            import_module(f"gastropath.qupath.jobs.{_JOBS[request['job']]}").run(session)
    except CancelledError:
        channel.call("say", text="Cancelled.")
    except Exception as error:
        channel.send({"call": "refuse", "text": in_words(error)})


if __name__ == "__main__":
    serve(Channel.to_parent())
    os._exit(0)  # QuPath is waiting, and freeing a slide's objects one by one takes long
