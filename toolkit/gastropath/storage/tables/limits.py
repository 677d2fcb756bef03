"""How large a table may be. Rows and columns are Excel's own limits."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from gastropath.errors import GastropathError

Row = TypeVar("Row", bound=Sized)

MOST_BYTES = 200 * 10**6
MOST_CELLS = 20 * 10**6
_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384


def too_large(name: str) -> GastropathError:
    return GastropathError(
        f"{name} is too large: a table may have {MOST_BYTES // 10**6} MB once unpacked, "
        f"{MOST_CELLS // 10**6} million cells, and as many rows and columns as Excel. "
        "Copy the filled cells that you need into a new file."
    )


class Allowance:
    """Counts the cells of one file, empty ones too, as they are read."""

    def __init__(self, name: str) -> None:
        self.name, self.cells = name, 0

    def counted(self, rows: Iterable[Row]) -> Iterator[Row]:
        for number, row in enumerate(rows, 1):
            self.cells += len(row) or 1
            if number > _MOST_ROWS or len(row) > _MOST_COLUMNS or self.cells > MOST_CELLS:
                raise too_large(self.name)
            yield row
