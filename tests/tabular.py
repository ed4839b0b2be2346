"""Loading small tables in a test, and reading back what was stored."""

import datetime
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl

from everask.query.data_model import DATABASE, ROW
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables


def write(folder, files):
    """Text, bytes, or a workbook as its sheets' rows, in which a pair is a value and its number format."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            workbook(content).save(path)
        elif isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for line, row in enumerate(rows, 1):
            for position, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(line, position, value)
                written.number_format = style or written.number_format
    return book


def _plain(value):
    if isinstance(value, datetime.date | datetime.time):
        return str(value)
    return float(value) if isinstance(value, Decimal) else value


class Stored:
    """`rows[table]` are dictionaries; `table` and `cells` are of the first table."""

    def __init__(self, files, mapping=None, earlier=None):
        with tempfile.TemporaryDirectory() as folder:
            loaded = load_tables(files, Path(folder), Corrections(mapping, earlier))
            with closing(duckdb.connect(Path(folder, DATABASE))) as database:
                self.rows = {table.name: self._rows(database, table) for table in loaded.model.tables}
        self.model, self.mapping, self.text = loaded.model, loaded.mapping, "\n".join(loaded.description)
        self.table = self.model.tables[0]
        self.causes = [doubt.cause for table in self.model.tables for doubt in table.doubts]

    @staticmethod
    def _rows(database, table):
        result = database.execute(f'FROM "{table.name}" ORDER BY "{ROW}"')
        names = [column[0] for column in result.description]
        return [dict(zip(names, map(_plain, row), strict=True)) for row in result.fetchall()]

    def cells(self, column, table=None):
        return [row[column] for row in self.rows[table or self.table.name]]
