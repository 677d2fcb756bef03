"""QuPath's real window on a virtual screen, worked with the mouse and keyboard. Linux only."""

import base64
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from PIL import Image, ImageGrab

from gastropath.qupath.application import find_qupath

T = TypeVar("T")

TOOLS = ("Xvfb", "openbox", "xdotool")
_PROBE = Path(__file__).with_name("qupath_probe.groovy")
_PATIENCE_S = 180
_NOWHERE = subprocess.DEVNULL
_IDLE = """
def bench = gastropath.Workbench.only
if (!bench)
    return true
def typed = bench.panel.entries.findAll { it.hasProperty('pause') }
def waits = [bench.refreshing, *typed*.pause].any { it.status.name() == 'RUNNING' }
!(waits || bench.pending || bench.longJobs.running || bench.worklist.running)
"""


@dataclass(frozen=True)
class ShownText:
    text: str
    styles: list[str]
    enabled: bool
    selected: bool
    x: int
    y: int
    beyond: int
    """-1 above what is scrolled into view, 1 below it, and else 0."""


def environment_at(home: Path) -> dict[str, str]:
    """For a QuPath and a Gastropath that keep their settings, and any programs, in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    options = f"-Duser.home={home} -Djava.util.prefs.userRoot={home}"
    path = os.pathsep.join([str(home / "bin"), os.environ["PATH"]])
    return os.environ | {"HOME": str(home), "PATH": path, "JAVA_TOOL_OPTIONS": options}


def run_gastropath(home: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "gastropath", *map(str, arguments)]
    environment = environment_at(home)
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


class QuPathWindow(ExitStack):
    """`gestures` counts clicks and keys, typing aside. `log` has what QuPath printed."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.gestures = 0
        self.log: list[str] = []
        self._replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        with ExitStack() as starting:
            self.display = _start_screen(starting)
            self._environment = environment_at(home) | {"DISPLAY": self.display}
            manager = subprocess.Popen(
                "openbox", env=self._environment, stdout=_NOWHERE, stderr=_NOWHERE
            )
            starting.enter_context(manager)
            starting.callback(manager.terminate)
            started = time.perf_counter()
            self.process = self._start_qupath(starting)
            threading.Thread(target=self._listen, daemon=True).start()
            self._reply()
            self.seconds_to_start = time.perf_counter() - started
            self.push(starting.pop_all())
        self.xdotool("search", "--sync", "--onlyvisible", "--name", "QuPath", "windowactivate")

    def _start_qupath(self, stack: ExitStack) -> subprocess.Popen[bytes]:
        options = f"{self._environment['JAVA_TOOL_OPTIONS']} -Dqupath.startup.script={_PROBE}"
        process = subprocess.Popen(
            [find_qupath().folder / "bin" / "QuPath", "--quiet"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._environment | {"JAVA_TOOL_OPTIONS": options},
        )
        stack.callback(process.wait)
        stack.callback(process.terminate)
        return process

    def _listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            if line.startswith(b"probe:"):
                self._replies.put(json.loads(base64.b64decode(line.removeprefix(b"probe:"))))
            else:
                self.log.append(line.decode(errors="replace").rstrip())
        self._replies.put({"error": "QuPath has ended"})

    def _reply(self) -> Any:
        reply = self._replies.get(timeout=_PATIENCE_S)
        if "error" in reply:
            raise RuntimeError("\n".join([reply["error"], *self.log[-30:]]))
        return reply.get("value")

    def evaluate(self, code: str) -> Any:
        """The value of Groovy `code`, run on the window's thread. It can use `gui`."""
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"code": code}).encode() + b"\n")
        self.process.stdin.flush()
        return self._reply()

    def open(self, project: Path, image: str | None = None) -> None:
        self.evaluate(
            f"gui.project = qupath.lib.projects.ProjectIO.loadProject(new File('{project}'), "
            "java.awt.image.BufferedImage); null"
        )
        if image:
            entry = f"gui.project.imageList.find {{ it.imageName == '{image}' }}"
            self.evaluate(f"gui.openImageEntry({entry})")

    @property
    def errors(self) -> list[str]:
        """What QuPath has logged as an error."""
        return [line for line in self.log if "[ERROR]" in line]

    def shown(self) -> list[ShownText]:
        """In the side pane, and in any menu or dialog."""
        return [ShownText(**found) for found in self.evaluate("")]

    def text(self) -> str:
        return "\n".join(each.text for each in self.shown() if each.text)

    def until(self, condition: Callable[[], T], seconds: float = 45) -> T:
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline or self.errors:
                raise TimeoutError("\n".join([self.text(), *self.errors]))
            time.sleep(0.1)
        return value

    def see(self, words: str) -> None:
        self.until(lambda: words in self.text())

    def settle(self) -> None:
        """Wait until the tab has nothing more to do."""
        for _ in range(2):
            time.sleep(0.15)
            self.until(lambda: self.evaluate(_IDLE), _PATIENCE_S)

    def find(self, text: str = "", *after: str, style: str = "") -> ShownText:
        """The first control with this text and style that follows the texts `after`."""

        def search() -> ShownText | None:
            rest = iter(self.shown())
            for earlier in after:
                next((each for each in rest if each.text == earlier), None)
            styled = (each for each in rest if not style or style in each.styles)
            return next((each for each in styled if not text or each.text == text), None)

        found = self.until(search)
        assert found
        return found

    def click(self, text: str = "", *after: str, style: str = "") -> None:
        """As `find`. The wheel brings it into view, and it has to stand still."""
        for _ in range(100):
            found = self.find(text, *after, style=style)
            if found.beyond:
                wheel = 4 if found.beyond < 0 else 5
                self.xdotool("mousemove", 6, 400, "click", "--repeat", 2, wheel)
            time.sleep(0.1)
            if not found.beyond and found == self.find(text, *after, style=style):
                break
        self.xdotool("mousemove", found.x, found.y, "click", 1)
        self.gestures += 1
        time.sleep(0.15)

    def press(self, *keys: str) -> None:
        self.xdotool("key", "--delay", 60, *keys)
        self.gestures += len(keys)

    def write(self, text: str) -> None:
        self.xdotool("type", "--delay", 25, text)

    def drag(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        self.xdotool("mousemove", *start, "mousedown", 1)
        for part in (0.1, 0.5, 1):
            point = (round(a + part * (b - a)) for a, b in zip(start, end, strict=True))
            self.xdotool("mousemove", *point, "sleep", 0.1)
        self.xdotool("mouseup", 1, "sleep", 0.3)

    def xdotool(self, *arguments: object) -> None:
        command = ["xdotool", *map(str, arguments)]
        subprocess.run(command, env=self._environment, check=True, timeout=_PATIENCE_S)

    def picture(self) -> Image.Image:
        return ImageGrab.grab(xdisplay=self.display)


def _start_screen(stack: ExitStack) -> str:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    screen = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    stack.enter_context(screen)
    stack.callback(screen.terminate)
    assert screen.stdout
    return f":{screen.stdout.readline().strip()}"
