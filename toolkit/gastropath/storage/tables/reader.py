"""Finding the table in a file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from gastropath.errors import GastropathError
from gastropath.storage.tables.limits import MOST_BYTES, MOST_CELLS, Allowance, too_large
from gastropath.storage.tables.records import records_only
from gastropath.storage.tables.sheet import Column, Sheet, listed, no_such_column, positions
from gastropath.storage.tables.writer import unguarded
from gastropath.storage.text import decode

Grid = list[list[str]]

_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 50
_SAVE_AGAIN = "Save it as an Excel workbook (.xlsx) or as CSV UTF-8."
_MARKDOWN_LINE = re.compile(r"^(?:```\w*|[-: ]*\|[-:| ]*)\r?$", re.MULTILINE)
"""A fence, or the rule below a table's header."""


def read_sheet(path: Path | str, required: Sequence[Column]) -> Sheet:
    """The table in a CSV, TSV or .xlsx file. Its header is the first row with all of `required`."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise GastropathError(
            f"{path} cannot be read: {error.strerror}. Give the path of a CSV or Excel file."
        ) from error
    if len(content) > MOST_BYTES:
        raise too_large(path.name)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise GastropathError(f"{path.name} is an old or protected workbook. {_SAVE_AGAIN}")
    read = _from_workbook if content.startswith(b"PK\x03\x04") else _from_text
    sheet = read(path.name, content, required)
    if not sheet.rows:
        raise GastropathError(f"{path.name} has no rows below its header. Check the file.")
    return sheet


def _from_workbook(name: str, content: bytes, required: Sequence[Column]) -> Sheet:
    from gastropath.storage.tables.workbook import worksheets

    try:
        grids = worksheets(name, content)
    except GastropathError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise GastropathError(f"{name} is not a readable workbook. {_SAVE_AGAIN}") from error
    fits = {title: _fit(grid, required) for title, grid in grids.items()}
    if len(whole := [title for title, fit in fits.items() if fit[0] == len(required)]) > 1:
        raise GastropathError(
            f"{name} has such a table on several worksheets: {listed(whole)}. "
            "Hide the others, or save the one that you mean as a file of its own."
        )
    return _table(name, grids[max(fits, key=fits.__getitem__)] if grids else [], required)


def _from_text(name: str, content: bytes, required: Sequence[Column]) -> Sheet:
    text = _MARKDOWN_LINE.sub("", decode(content, name, _SAVE_AGAIN))
    separator = max(_SEPARATORS, key=lambda s: _fit(_first_rows(text, s), required))
    if text.count(separator) > MOST_CELLS:
        raise too_large(name)
    grid: Grid = []
    try:
        for row in Allowance(name).counted(_rows(text, separator, strict=True)):
            grid.append([unguarded(cell.strip()) for cell in row])
    except csv.Error as error:
        raise GastropathError(
            f"{name}, row {len(grid) + 1}: a quotation mark is unclosed or out of place. "
            f"Remove it, or open the file in a spreadsheet. {_SAVE_AGAIN}"
        ) from error
    return _table(name, grid, required, separator)


def _rows(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_rows(text: str, separator: str) -> Grid:
    start = text[: csv.field_size_limit()]
    return list(islice(_rows(start, separator, strict=False), _HEADER_WITHIN))


def _header_index(grid: Grid, required: Sequence[Column]) -> int:
    """The first row with all of `required`; failing that, the one most like a header."""
    fits = []
    for index, row in enumerate(grid[:_HEADER_WITHIN]):
        fits.append(_row_fit(row, required))
        if fits[-1][0] == len(required) and any(row):
            return index
    return fits.index(max(fits))


def _row_fit(row: list[str], required: Sequence[Column]) -> tuple[int, int]:
    return sum(bool(positions(row, column)) for column in required), sum(map(bool, row))


def _fit(grid: Grid, required: Sequence[Column]) -> tuple[int, int]:
    return _row_fit(grid[_header_index(grid, required)], required) if grid else (0, 0)


def _table(name: str, grid: Grid, required: Sequence[Column], separator: str = "") -> Sheet:
    if not any(map(any, grid)):
        raise GastropathError(f"{name} is empty. Check the file.")
    start = _header_index(grid, required)
    header = grid[start]
    for column in required:
        if not positions(header, column):
            raise no_such_column(name, header, column)
    below = enumerate(grid[start + 1 :], start + 2)
    body = {number: row for number, row in below if any(row)}
    if separator:
        _refuse_shifted(name, body, len(header), separator)
    if len(header) * len(body) > MOST_CELLS:
        raise too_large(name)
    cells = [row + [""] * (len(header) - len(row)) for row in body.values()]
    sheet = Sheet(name, [" ".join(h.split()) for h in header], cells, list(body), separator)
    return records_only(sheet)


def _refuse_shifted(name: str, body: dict[int, list[str]], width: int, separator: str) -> None:
    """A separator at the end of every row is harmless. On some rows only, it has split a cell."""
    usual = max(width, min(map(len, body.values()), default=0))
    if shifted := [n for n, row in body.items() if len(row) > usual or any(row[width:])]:
        raise GastropathError(
            f"{name} has more cells than headings in row {listed(shifted)}. Put quotation marks "
            f"round values that contain {separator!r}, or give every column a heading."
        )
