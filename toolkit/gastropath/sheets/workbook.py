"""The cells of an Excel workbook as text, with the zeros and percent signs that Excel shows."""

import io
import re
import warnings
from contextlib import closing
from functools import cache
from typing import Any

import openpyxl

from gastropath.sheets.numbers import Exact


def worksheets(content: bytes) -> dict[str, list[list[str]]]:
    """The rows of each visible worksheet. A formula gives its stored result."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        with closing(book):
            return {s.title: _grid(s) for s in book.worksheets if s.sheet_state == "visible"}


def _grid(worksheet: Any) -> list[list[str]]:
    worksheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    return [[_text(cell) for cell in row] for row in worksheet.iter_rows()]


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value).strip()
    if _is_percent(cell.number_format):
        return Exact(f"{value * 100:.15g}%")
    if value != int(value):
        return Exact(f"{value:.15g}")
    padded = not cell.number_format.strip("0")
    return Exact(str(int(value)).zfill(len(cell.number_format) if padded else 0))


@cache
def _is_percent(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)
