"""Calls between two processes, as one line of JSON each way."""

import json
import os
import sys
import threading
from dataclasses import is_dataclass
from typing import IO, Any, Self


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._lock = threading.RLock()

    @classmethod
    def to_parent(cls) -> Self:
        """Whatever else prints from now on, as Java does, goes to standard error."""
        outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        return cls(sys.stdin.buffer, outgoing)

    def send(self, message: object) -> None:
        line = json.dumps(message, default=_plain).encode() + b"\n"
        with self._lock:
            self._outgoing.write(line)
            self._outgoing.flush()

    def receive(self) -> Any:
        if not (line := self._incoming.readline()):
            raise EOFError("the other process has ended")
        return json.loads(line)

    def call(self, call: str, **arguments: object) -> dict[str, Any]:
        with self._lock:
            self.send({"call": call, **arguments})
            return dict(self.receive())


def _plain(value: Any) -> object:
    return vars(value) if is_dataclass(value) else os.fspath(value)
