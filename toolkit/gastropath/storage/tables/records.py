"""Telling a table's records from further headers and from sums."""

from gastropath.storage.tables.numbers import readings
from gastropath.storage.tables.sheet import Sheet

_SUMS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "mean", "average"}
_CBIOPORTAL_TYPES = {"STRING", "NUMBER", "BOOLEAN"}
_TCGA_ELEMENT = "CDE_ID:"


def records_only(sheet: Sheet) -> Sheet:
    extra = _extra_headers(sheet.cells)
    is_record = [n >= extra and not _repeats(sheet, row) for n, row in enumerate(sheet.cells)]
    sheet = sheet.among(is_record, "taken for a header")
    records = len(sheet.cells) - _closing_sums(sheet.cells)
    return sheet.among([n < records for n in range(len(sheet.cells))], "taken for a sum")


def _repeats(sheet: Sheet, row: list[str]) -> bool:
    return all(cell.split() == name.split() for cell, name in zip(row, sheet.header, strict=False))


def _extra_headers(rows: list[list[str]]) -> int:
    """TCGA's end with the data elements' numbers. cBioPortal's end two rows below the types."""
    for index, row in enumerate(rows[:2]):
        if row[0].startswith(_TCGA_ELEMENT):
            return index + 1
        if row[0].startswith("#") and {cell.lstrip("#") for cell in row} <= _CBIOPORTAL_TYPES:
            return index + 3
    return 0


def _closing_sums(rows: list[list[str]]) -> int:
    """A word that heads another row too, such as a “total” gastrectomy, is a value."""
    labels = [_filled(row)[0].casefold().rstrip(":") for row in rows]
    count = 0
    for label, row in zip(reversed(labels), reversed(rows), strict=True):
        figures_only = all(map(readings, _filled(row)[1:]))
        if label not in _SUMS or not figures_only or labels.count(label) > 1:
            break
        count += 1
    return count


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]
