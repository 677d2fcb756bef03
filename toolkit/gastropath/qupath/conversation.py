"""The calls that one job makes to QuPath, on pipes that it shares with other jobs."""

import threading
from collections.abc import Mapping
from queue import SimpleQueue
from typing import Any

from gastropath.errors import GastropathError
from gastropath.qupath.channel import Channel


class CancelledError(Exception):
    """The user stopped the job."""


class Conversation:
    def __init__(self, channel: Channel, number: int) -> None:
        self._channel, self._number = channel, number
        self._answers: SimpleQueue[Mapping[str, Any]] = SimpleQueue()
        self._one_call = threading.Lock()
        self.cancelled = False

    def call(self, call: str, **arguments: object) -> Any:
        """QuPath's answer. Once the job is cancelled, nothing more reaches QuPath."""
        with self._one_call:
            if self.cancelled:
                raise CancelledError
            self.send(call=call, **arguments)
            answer = self._answers.get()
        if "cancel" in answer:
            raise CancelledError
        if "error" in answer:
            raise GastropathError(answer["error"])
        return answer.get("value")

    def send(self, **message: object) -> None:
        self._channel.send({"number": self._number, **message})

    def hear(self, message: Mapping[str, Any]) -> None:
        """Take QuPath's answer to a call, or its word that the job is cancelled."""
        if "cancel" in message:
            self.cancelled = True
        self._answers.put(message)
