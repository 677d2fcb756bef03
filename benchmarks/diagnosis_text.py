"""How the reader of diagnosis text does on model-written, model-labelled diagnoses."""

import sys
from collections import Counter
from pathlib import Path

from gastropath.diagnosis_text import CLASSES, classify
from gastropath.storage.tables import read_sheet

_SHIPPED = Path(__file__).parents[1] / "tests" / "audits" / "diagnoses.tsv"


def measure(table: Path) -> None:
    """`table` has the columns class and diagnosis."""
    sheet = read_sheet(table, ["class", "diagnosis"])
    pairs: Counter[tuple[str, str]] = Counter()
    for label, text in zip(sheet.texts("class"), sheet.texts("diagnosis"), strict=True):
        read = classify(text)
        pairs[label, read.label] += 1
        if read.label != label:
            print(f"{label} read as {read.label}: {text}  [{read.reason}]")
    print("Rows: label. Columns: read as", *CLASSES)
    for label in CLASSES:
        print(label, *(f"{pairs[label, read]:4}" for read in CLASSES))
    right = sum(pairs[label, label] for label in CLASSES)
    print(f"{right} of {pairs.total()} as labelled")


if __name__ == "__main__":
    measure(Path(sys.argv[1]) if sys.argv[1:] else _SHIPPED)
