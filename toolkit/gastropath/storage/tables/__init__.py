"""Tables in CSV, TSV and Excel files, as people save them."""

from gastropath.storage.tables.reader import read_sheet
from gastropath.storage.tables.sheet import Column, LeftOut, Sheet, fold, listed
from gastropath.storage.tables.writer import to_csv, to_xlsx

__all__ = ["Column", "LeftOut", "Sheet", "fold", "listed", "read_sheet", "to_csv", "to_xlsx"]
