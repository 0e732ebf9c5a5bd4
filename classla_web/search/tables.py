"""Saves a result as CSV, TSV or XLSX, in which crawled text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from classla_web.errors import ClasslaWebError, SettingsError
from classla_web.io.drafts import drafting
from classla_web.text.spreadsheets import as_cell

Row = Sequence[str | int | float]

TABLE_FORMATS = ("csv", "tsv", "xlsx")
MAX_SHEET_ROWS = 1_048_576
DECIMALS = 3


def format_of(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in TABLE_FORMATS:
        raise SettingsError(f"{path}: its name does not say which table to write. End it in .csv, .tsv or .xlsx.")
    return suffix


def save_table(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Row]) -> int:
    """The file is whole or absent. Gives the number of rows."""
    kind, path = format_of(path), Path(path)
    if path.is_dir():
        raise ClasslaWebError(f"{path}: it is a folder. Choose another name.")
    with drafting(path.parent, only=path.name) as draft:
        with draft.nameless(path.name) as file:
            written = write_table(file, kind, header, rows)
        draft.commit()
    return written


def write_table(file: BinaryIO, kind: str, header: Sequence[str], rows: Iterable[Row]) -> int:
    if kind == "xlsx":
        return _write_workbook(file, header, rows)
    text, written = io.TextIOWrapper(file, "utf-8-sig", newline=""), 0  # Excel takes only a marked file for UTF-8
    # Quoted text stays one cell in a spreadsheet that expects semicolons, too.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for written, row in enumerate(chain([header], rows)):  # noqa: B007
        cells = [as_cell(cell) if isinstance(cell, str) else round(cell, DECIMALS) for cell in row]
        if kind == "csv":
            writer.writerow(cells)
        else:
            text.write("\t".join(map(str, cells)) + "\n")
    text.flush()
    text.detach()
    return written


def _write_workbook(file: BinaryIO, header: Sequence[str], rows: Iterable[Row]) -> int:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet, written = workbook.add_worksheet(), 0
        sheet.freeze_panes(1, 0)
        for written, row in enumerate(chain([header], rows)):
            if written == MAX_SHEET_ROWS:
                raise ClasslaWebError(f"A worksheet holds {MAX_SHEET_ROWS:,} rows. Give a limit, or save as CSV.")
            for index, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write_number(written, index, cell)
                elif cell.startswith("<r>") and cell.endswith("</r>"):  # the library would take it for its own markup
                    sheet.write_string(written, index, f"{cell} ")
                else:
                    sheet.write_string(written, index, cell)
    return written
