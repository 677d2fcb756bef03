"""The program that QuPath's scripts start. It serves one job, then ends."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from gastropath.log import in_words
from gastropath.objects.vocabulary import COLOURS
from gastropath.qupath.channel import Channel
from gastropath.qupath.forms import CancelledError
from gastropath.qupath.scripts import check_up_to_date
from gastropath.qupath.session import Session


def serve(channel: Channel, job: str) -> None:
    """`job` names a module of `jobs`. It loads while QuPath exports the objects."""
    home = "training.qupath_job" if job == "train" else f"qupath.jobs.{job}"
    run = import_module(f"gastropath.{home}").run
    request = channel.receive()
    try:
        check_up_to_date(Path(request["scripts"]))
        with Session(channel, request) as session:
            packed = {
                name: int.from_bytes([255, *rgb], signed=True) for name, rgb in COLOURS.items()
            }
            session.ask("classes", colours=packed)
            run(session)
    except CancelledError:
        channel.call("say", text="Cancelled.")
    except Exception as error:
        channel.send({"call": "refuse", "text": in_words(error)})


if __name__ == "__main__":
    gc.set_threshold(200_000)  # as for the command line
    serve(Channel.to_parent(), sys.argv[1])
    os._exit(0)  # QuPath is waiting, and freeing a slide's objects one by one takes long
