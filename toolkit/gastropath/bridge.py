"""The program that QuPath starts. It serves the tab and the scripts until QuPath ends."""

import ctypes
import gc
import os
import sys
from importlib import import_module
from typing import Any

from gastropath.qupath.channel import Channel
from gastropath.qupath.conversation import Conversation
from gastropath.qupath.server import serve

_TRAIN = "gastropath.training.qupath_job"


def run_job(conversation: Conversation, request: dict[str, Any]) -> object:
    """A job is a script's name, or "tab." and the name of one of the tab's actions."""
    from gastropath.qupath.scripts import check_build
    from gastropath.qupath.session import Session

    check_build(request["build"])
    kind, _, action = request["job"].partition(".")
    with Session(conversation, request) as session:
        if action:
            return import_module("gastropath.qupath.tab.actions").perform(session, action)
        home = _TRAIN if kind == "train" else f"gastropath.qupath.jobs.{kind}"
        run = import_module(home).run
        session.add_classes()
        return run(session)


if __name__ == "__main__":
    if sys.platform == "win32":  # or QuPath's C++ libraries would be loaded in place of Python's
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    gc.set_threshold(200_000)  # as for the command line
    serve(Channel.to_parent(), run_job)
    os._exit(0)  # QuPath has ended, so nobody waits for the jobs that still run
