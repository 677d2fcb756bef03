"""Draws the sample cases into a folder."""

import argparse
from pathlib import Path

from gastropath.training.drawing.cases import CASES, write_case

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for case in CASES:
        write_case(case, folder / case.name)
