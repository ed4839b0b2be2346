"""Excel 2007 workbooks: calamine's values, overlaid with what the sheet's XML adds to them."""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from everask.sources.tables.sheets import cell_text
from everask.sources.tables.workbooks.number_formats import BUILT_IN_FORMATS, Format, number_format
from everask.sources.tables.workbooks.parts import (
    Grid,
    Tab,
    attributes,
    open_archive,
    origin_of,
    xml_elements,
)
from everask.sources.tables.workbooks.xlsx_scan import Overlay, scan_sheet

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def xlsx_tabs(path: Path, content: bytes) -> list[Tab]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    archive = open_archive(path, content)
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def part(name: str) -> bytes:
        name = posixpath.normpath(posixpath.join("/xl", name)).lstrip("/")
        return archive.read(members.get(name.lower(), name))

    links = [link for tag, link in xml_elements(part("_rels/workbook.xml.rels")) if tag == "Relationship"]
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    settings = [(tag, attributes(element)) for tag, element in xml_elements(part("workbook.xml"))]
    link_ids = {sheet["name"]: sheet.get("id", "") for tag, sheet in settings if tag == "sheet"}
    flags = {name for _, setting in settings for name, value in setting.items() if value in ("1", "true")}
    formats = _formats(part("styles.xml"), "date1904" in flags) if "xl/styles.xml" in members else {}
    # Opened once, since all the sheets share its strings.
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def read(name: str) -> Grid:
        target, origin = targets[link_ids[name]], origin_of(path, name)
        scan = scan_sheet(part(target), origin, formats, awaits_calculation="fullCalcOnLoad" in flags)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        bottom, right = sheet.end or (-1, -1)
        height = max(bottom, max(scan.overlay, default=-1)) + 1
        width = max(right, max(map(max, scan.overlay.values()), default=-1)) + 1
        return Grid(_rows(sheet, scan.overlay, height, width), width, scan.merges, scan.hidden_columns)

    return [
        Tab(sheet.name, sheet.visible != SheetVisibleEnum.Visible, partial(read, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _formats(styles: bytes, from_1904: bool) -> dict[int, Format]:
    """By style, for the styles whose numbers cannot be taken from calamine as they are."""
    groups = {tag: element for tag, element in xml_elements(styles) if tag in ("numFmts", "cellXfs")}
    codes = BUILT_IN_FORMATS | {
        int(spelled.attrib["numFmtId"]): spelled.get("formatCode", "")
        for spelled in groups.get("numFmts", ())
    }
    formats = {}
    for index, style in enumerate(groups.get("cellXfs", ())):
        code = codes.get(int(style.get("numFmtId", 0)), "")
        worded = number_format(code, from_1904)
        # calamine may take any code with these letters for a date's.
        if worded is not cell_text or re.search("[dmyhs]", code, re.IGNORECASE):
            formats[index] = worded
    return formats


def _rows(sheet: "CalamineSheet", overlay: Overlay, height: int, width: int) -> Iterator[list[str]]:
    from python_calamine import CellError

    def text(value: object) -> str:
        return value.value if isinstance(value, CellError) else cell_text(value)

    # calamine gives the empty rows above the first value, but not the empty columns to its left.
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    stored: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
    for index, values in zip(range(height), chain(stored, repeat([])), strict=False):
        row = margin + values
        if len(row) < width:
            row += [""] * (width - len(row))
        if index in overlay:
            for column, worded in overlay.pop(index).items():
                row[column] = worded
        yield [
            value if type(value) is str else cell_text(value) if type(value) is float else text(value)
            for value in row
        ]
