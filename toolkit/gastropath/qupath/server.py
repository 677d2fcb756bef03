"""Serving QuPath over this process's pipes. Each job has a number and a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gastropath.log import in_words
from gastropath.qupath.channel import Channel
from gastropath.qupath.conversation import CancelledError, Conversation

RunJob = Callable[[Conversation, dict[str, Any]], object]


def serve(channel: Channel, run_job: RunJob) -> None:
    """Returns when QuPath closes the pipe."""
    running: dict[int, Conversation] = {}

    def see_through(number: int, request: dict[str, Any]) -> None:
        with suppress(BrokenPipeError):
            _finish(running[number], request, run_job)
        del running[number]

    with suppress(EOFError):
        while True:
            message = channel.receive()
            number = message["number"]
            if "job" in message:
                running[number] = Conversation(channel, number)
                threading.Thread(target=see_through, args=(number, message), daemon=True).start()
            elif conversation := running.get(number):
                conversation.hear(message)


def _finish(conversation: Conversation, request: dict[str, Any], run_job: RunJob) -> None:
    try:
        conversation.send(finished=True, value=run_job(conversation, request))
    except CancelledError:
        conversation.send(cancelled=True)
    except Exception as error:
        if not conversation.cancelled:  # QuPath has stopped listening, and removed the job's files
            conversation.send(refusal=in_words(error))
