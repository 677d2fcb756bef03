"""Tables in CSV, TSV and Excel files, as people save them."""

from gastropath.sheets.reading import read_sheet
from gastropath.sheets.sheet import Column, Sheet, fold, listed
from gastropath.sheets.writing import to_csv, to_xlsx

__all__ = ["Column", "Sheet", "fold", "listed", "read_sheet", "to_csv", "to_xlsx"]
