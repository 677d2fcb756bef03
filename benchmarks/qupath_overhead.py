"""Time the tab in QuPath's real window, and what it and `project` add to `analyze`.

It needs PAQUO_QUPATH_DIR, and Linux with Xvfb, openbox and xdotool.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from gastropath.objects.files import read_objects
from gastropath.qupath.projects import PROJECT_FILE, create_project
from qupath_window import QuPathWindow, run_gastropath
from timing import GASTROPATH, cost_of

_DECISIONS = 15
_STOPWATCH = """
def bench = gastropath.Workbench.instance
def times = gui.stage.properties.times = [:]
def selected = { gui.viewer.selectedObject }
def before = [:]
gui.stage.scene.addEventFilter(javafx.scene.input.KeyEvent.KEY_PRESSED) {
    times.clear()
    before = [time: System.nanoTime(), view: bench.view, object: selected()]
}
gui.stage.scene.addPostLayoutPulseListener {
    if (!before)
        return
    double seconds = (System.nanoTime() - before.time) / 1e9
    if (!selected().is(before.object))
        times.putIfAbsent('next item', seconds)
    if (!bench.view.is(before.view) && bench.view?.state?.analysed)
        times.putIfAbsent('new score', seconds)
}
null
"""
"""From a key's press to the frame that is laid out with its effect."""


def seconds_after(window: QuPathWindow, key: str) -> dict[str, float]:
    window.press(key)
    while True:
        time.sleep(1)
        times: dict[str, float] = window.evaluate("gui.stage.properties.times")
        if "new score" in times:
            window.settle()
            return times


def print_start(folder: Path, repeats: int) -> None:
    """Starts take turns, so that other work on the machine weighs on both alike."""
    seconds: dict[str, list[float]] = {"bare": [], "home": []}
    for home in [*seconds] * repeats:
        with QuPathWindow(folder / home) as window:
            seconds[home].append(window.seconds_to_start)
            loaded = [line for line in window.log if "Loaded extension Gastropath" in line]
    without, added = median(seconds["bare"]), median(seconds["home"])
    print(f"QuPath starts in {without:.2f} s, and with the extension in {added:.2f} s")
    print(f"By QuPath's log, the extension loads in {loaded[0].rpartition('(')[2].rstrip(')')}")


def print_tab(window: QuPathWindow, project: Path, image: str, alone: float) -> None:
    window.open(project, image)
    window.press("ctrl+shift+g")
    window.see("Not analysed")
    window.settle()
    window.evaluate(_STOPWATCH)
    analysed = seconds_after(window, "F5")["new score"]
    print(f"Analyse in the tab: {analysed:.2f} s, which adds {analysed - alone:.2f} s")
    window.press("F6")
    window.settle()
    decisions = [seconds_after(window, "r") for _ in range(_DECISIONS)]
    for name in ("next item", "new score"):
        seconds = [times[name] for times in decisions]
        print(f"A decision shows the {name} in {median(seconds):.2f} s, at most {max(seconds):.2f}")


def main(slide: Path, annotations: Path | None, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        analyze = [*GASTROPATH, "analyze", slide, "--out", folder / "out"]
        analyze += ["--annotations", annotations] if annotations else []
        alone = cost_of(analyze, repeats).seconds
        print(f"analyze: {alone:.2f} s")
        outlines = read_objects(annotations) if annotations else []
        create_project(folder / "project", [(slide, {}, outlines)])
        copy = shutil.copytree(folder / "project", folder / "copy")
        run_gastropath(folder / "home", "install").check_returncode()
        with QuPathWindow(folder / "home") as window:
            print_tab(window, folder / "project" / PROJECT_FILE, slide.name, alone)
        print_start(folder, repeats)
        written = cost_of([*GASTROPATH, "project", copy, "--out", folder / "all", "--write"], 1)
        print(f"project --write adds {written.seconds - alone:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    main(**vars(parser.parse_args()))
