"""How long the day's list of 2,000 cases takes to open and to search, in each browser."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import gastropath
from gastropath.batches.day_list import INDEX, day_list
from gastropath.batches.summary import URGENCIES
from gastropath.resources import bundled

_AFTER_PAINT = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - t)))"
_OPEN = f"const t = 0; {_AFTER_PAINT}"
_SEARCH = f"""const t = performance.now(), box = document.getElementById("search");
box.value = "S-01"; box.oninput(); {_AFTER_PAINT}"""


def write_list(out: Path, count: int) -> Path:
    """Copies of the carcinoma sample's row, each with a thumbnail file of its own."""
    result = gastropath.batch(bundled("sample_projects") / "carcinoma", out)
    (sample,) = result.cases
    cases = []
    for number in range(count):
        thumbnail = f"thumbnails/{number}.jpg"
        shutil.copy(out / str(sample.thumbnail), out / thumbnail)
        urgency = URGENCIES[number % len(URGENCIES)]
        own = {"case": f"S-{number:04}", "thumbnail": thumbnail, "urgency": urgency}
        cases.append(sample.model_copy(update=own))
    (out / INDEX).write_bytes(day_list(result.model_copy(update={"cases": cases}), out))
    return out / INDEX


def main(cases: int) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    browsers = import_module("browsers")
    with tempfile.TemporaryDirectory() as scratch:
        page = write_list(Path(scratch), cases)
        for name in browsers.NAMES:
            opening, searching = [], []
            with browsers.start(name, scratch, os.environ) as browser:
                for _ in range(3):
                    browser.switch_to.new_window("tab")
                    browser.get(page.as_uri())
                    opening.append(browser.execute_async_script(_OPEN) / 1000)
                    searching.append(browser.execute_async_script(_SEARCH) / 1000)
            opens, searches = statistics.median(opening), statistics.median(searching)
            print(f"{name}: {cases} cases open in {opens:.2f} s, a search takes {searches:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    main(**vars(parser.parse_args()))
