"""Excel 97-2003 workbooks. xlrd must read every cell to find its format, so it gives the values too."""

import io
from functools import partial
from pathlib import Path

from everask.sources.tables.sheets import cell_text
from everask.sources.tables.workbooks.number_formats import BUILT_IN_FORMATS, number_format
from everask.sources.tables.workbooks.parts import Grid, Merge, Tab


def xls_tabs(path: Path, content: bytes) -> list[Tab]:
    import xlrd

    if not content:
        raise ValueError("the file is empty")
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = BUILT_IN_FORMATS | {spelled.format_key: spelled.format_str for spelled in book.format_list}
    formats = [number_format(codes.get(style.format_key, ""), bool(book.datemode)) for style in book.xf_list]

    def text(cell: xlrd.sheet.Cell) -> str:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return formats[int(cell.xf_index)](float(cell.value))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        return cell_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    def read(sheet: xlrd.sheet.Sheet) -> Grid:
        rows = [[text(cell) for cell in row] for row in sheet.get_rows()]
        # xlrd counts cells that are only formatted.
        for row in rows:
            while row and not row[-1]:
                row.pop()
        while rows and not rows[-1]:
            rows.pop()
        width = max(map(len, rows), default=0)
        return Grid(
            (row + [""] * (width - len(row)) for row in rows),
            width,
            [
                Merge(range(top, bottom), range(left, right))
                for top, bottom, left, right in sheet.merged_cells
            ],
            [
                range(at, at + 1)
                for at, column in sheet.colinfo_map.items()
                if column.hidden or not column.width
            ],
        )

    return [Tab(sheet.name, bool(sheet.visibility), partial(read, sheet)) for sheet in book.sheets()]
