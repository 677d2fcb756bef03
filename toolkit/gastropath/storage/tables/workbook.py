"""The cells of an Excel workbook as text, with the zeros and percent signs that Excel shows."""

import io
import re
import warnings
import zipfile
from contextlib import closing, suppress
from functools import cache
from typing import Any

import openpyxl
from defusedxml.ElementTree import ParseError, iterparse

from gastropath.storage.tables.limits import MOST_BYTES, Allowance, too_large
from gastropath.storage.tables.numbers import Exact

_SMALL_BYTES = 10**7
_MOST_COMPRESSION = 100
"""Real worksheets unpack to 5 to 30 times their size."""


def worksheets(name: str, content: bytes) -> dict[str, list[list[str]]]:
    """The rows of each visible worksheet. A formula gives its stored result."""
    _refuse_bombs(name, content)
    allowance = Allowance(name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        with closing(book):
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return {sheet.title: _grid(sheet, allowance) for sheet in visible}


def _refuse_bombs(name: str, content: bytes) -> None:
    """No workbook has a document type, whose entities and defaults can multiply its size."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        allowed = min(MOST_BYTES, _SMALL_BYTES + _MOST_COMPRESSION * len(content))
        if sum(part.file_size for part in parts) > allowed:
            raise too_large(name)
        for part in parts:
            if part.compress_type > zipfile.ZIP_DEFLATED:
                raise ValueError("Excel knows no such compression")
            with archive.open(part) as file, suppress(ParseError):  # pictures are no XML
                next(iterparse(file, ["start"], forbid_dtd=True))


def _grid(worksheet: Any, allowance: Allowance) -> list[list[str]]:
    worksheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    return [[_text(cell) for cell in row] for row in allowance.counted(worksheet.iter_rows())]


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
