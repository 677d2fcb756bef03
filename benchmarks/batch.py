"""Time and memory of `batch` on copies of one slide, against `analyze` on that slide.

Memory is that of the largest process. It is flat if a long batch needs no more than a short one.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from timing import GASTROPATH, cost_of


def main(slide: Path, copies: int, mpp: float | None) -> None:
    options = ["--mpp", mpp] if mpp else []
    with tempfile.TemporaryDirectory() as scratch:
        single = cost_of([*GASTROPATH, "analyze", slide, "--out", Path(scratch, "one"), *options])
        print(f"analyze: {single}")
        for count in (1, copies):
            (folder := Path(scratch, f"slides-{count}")).mkdir()
            for number in range(count):
                shutil.copyfile(slide, folder / f"{number:03}{slide.suffix}")
            batch = [*GASTROPATH, "batch", folder, "--out", f"{folder}-out", *options]
            cost = cost_of(batch, repeats=1)
            each = cost.seconds / count
            print(
                f"batch of {count}: {cost}; {each / single.seconds:.2f} of analyze's time a slide"
            )
        print(f"batch of {copies} again, with nothing to do: {cost_of(batch)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("--copies", type=int, default=20)
    parser.add_argument("--mpp", type=float)
    main(**vars(parser.parse_args()))
