"""Time `analyze`, `report` and `--help` on a slide, against a baseline in the same run.

The baseline is a script that takes a slide and prints the seconds that WSInfer needs for it.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from stages import stage_lines
from timing import GASTROPATH, cost_of

_CALL = """
import gastropath, sys
gastropath.analyze(sys.argv[1], sys.argv[2], annotations=sys.argv[3] or None)
"""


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
        print("Python:", cost_of([sys.executable, "-c", _CALL, slide, out, annotations or ""]))
        print(*stage_lines(slide, annotations, out), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--baseline", type=Path, required=True)
    main(**vars(parser.parse_args()))
