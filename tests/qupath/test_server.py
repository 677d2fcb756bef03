"""The pipes between QuPath and Python, with this test in QuPath's place."""

import os
import subprocess
import sys
import threading

import pytest

from gastropath.errors import GastropathError
from gastropath.qupath.channel import Channel
from gastropath.qupath.open_lock import check_not_open
from gastropath.qupath.server import serve


def echo(conversation, request):
    return [conversation.call("ask", question=question) for question in request["questions"]]


@pytest.fixture
def python():
    (from_us, to_python), (from_python, to_us) = os.pipe(), os.pipe()
    with (
        os.fdopen(from_us, "rb") as incoming,
        os.fdopen(to_us, "wb") as outgoing,
        os.fdopen(from_python, "rb") as replies,
    ):
        server = threading.Thread(target=serve, args=(Channel(incoming, outgoing), echo))
        server.start()
        with os.fdopen(to_python, "wb") as requests:
            yield Channel(replies, requests)
        server.join(10)
        assert not server.is_alive()


def test_a_job_that_waits_holds_up_no_other(python):
    for number in (1, 2):
        python.send({"number": number, "job": "echo", "questions": ["é?"]})
        assert python.receive() == {"number": number, "call": "ask", "question": "é?"}
    for number in (2, 1):
        python.send({"number": number, "value": number * 10})
        assert python.receive() == {"number": number, "finished": True, "value": [number * 10]}


def test_a_cancelled_job_asks_nothing_more(python):
    python.send({"number": 1, "job": "echo", "questions": ["first", "second"]})
    python.receive()
    python.send({"number": 1, "cancel": True})
    assert python.receive() == {"number": 1, "cancelled": True}


def test_qupaths_error_ends_the_job_in_its_own_words(python):
    python.send({"number": 1, "job": "echo", "questions": ["save"]})
    python.receive()
    python.send({"number": 1, "error": "The disk is full."})
    assert python.receive() == {"number": 1, "refusal": "The disk is full."}


def test_the_bridge_refuses_another_versions_extension_and_ends_with_its_input():
    command = [sys.executable, "-m", "gastropath.bridge"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bridge:
        channel = Channel(bridge.stdout, bridge.stdin)
        channel.send({"number": 1, "job": "tab.view", "build": "older"})
        assert "Run “gastropath install” again" in channel.receive()["refusal"]
    assert bridge.returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="the holder takes a POSIX lock, as Java does")
def test_a_project_counts_as_open_only_while_its_lock_is_held(tmp_path):
    code = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, 2); print(); input()"
    command = [sys.executable, "-u", "-c", code, tmp_path / ".gastropath-open-1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(GastropathError, match="is open in QuPath"):
            check_not_open(tmp_path / "project.qpproj")
        holder.kill()
    check_not_open(tmp_path / "project.qpproj")
