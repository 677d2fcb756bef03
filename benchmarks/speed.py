"""Time `analyze`, `report` and `--help` on a slide, against a baseline in the same run.

The baseline is a script that takes a slide and prints the seconds that WSInfer needs for it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import GASTROPATH, cost_of

import gastropath


def stage_seconds(slide: Path, annotations: Path | None, out: str) -> dict[str, float]:
    """A stage ends at its last report of progress."""
    ends: dict[str, float] = {}
    analyze, start = gastropath.analyze, time.perf_counter()

    def note(stage: str, done: float) -> None:
        ends[stage] = time.perf_counter()

    analyze(slide, out, annotations=annotations, progress=note)
    return {
        k: end - last for (k, end), last in zip(ends.items(), [start, *ends.values()], strict=False)
    }


def main(slide: Path, annotations: Path | None, baseline: Path) -> None:
    peer = float(subprocess.check_output([sys.executable, baseline, slide]))
    print(f"Baseline: {peer:.1f} s")
    with tempfile.TemporaryDirectory() as out:
        analyze = [*GASTROPATH, "analyze", slide, "--out", out]
        analyze += ["--annotations", annotations] if annotations else []
        for title, only in (("glands and metaplasia", ["--only", "metaplasia"]), ("all steps", [])):
            cost = cost_of(analyze + only)
            print(f"analyze, {title}: {cost}, {peer / cost.seconds:.1f} times as fast")
        objects = Path(out, "objects.geojson")
        print("report:", cost_of([*GASTROPATH, "report", objects, "--slide", slide, "--out", out]))
        print("--help:", cost_of([*GASTROPATH, "--help"]))
        for stage, seconds in stage_seconds(slide, annotations, out).items():
            print(f"{stage}: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--baseline", type=Path, required=True)
    main(**vars(parser.parse_args()))
