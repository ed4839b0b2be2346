"""What calamine does not tell of an .xlsx sheet: formats, unsaved formulas, hidden columns and its true size.

An XML parser takes several times calamine's whole read, so patterns pick out the few cells of interest. They
know cells as Excel writes them; a sheet written in any other way is first parsed and rewritten in that way.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from everask.sources.tables.sheets import UNSAVED
from everask.sources.tables.workbooks.number_formats import Format
from everask.sources.tables.workbooks.parts import Merge, check_span, xml_elements

Overlay = dict[int, dict[int, str]]
"""The text of some cells, by row and then column."""

_CELL = rb'<c r="([A-Z]++)(\d++)"'
_USUAL_ATTRIBUTES = rb'(?: s="\d++"|)(?: t="\w++"|)(?:>| ?/>| [cv]m="\d++">)'
_FORMULA = rb"<f\b[^>]*+(?:(?<=/)>|>[^<]*+</f>)\s*+"
_UNUSUAL_CELL = re.compile(rb'<c(?! r="[A-Z]{1,3}\d++"%b)[\s>/]' % _USUAL_ATTRIBUTES)
_UNUSUAL_OR_FAR_CELL = re.compile(rb'<c(?! r="[A-Z]\d{1,6}+"%b)[\s>/]' % _USUAL_ATTRIBUTES)
_FILLED_CELL = re.compile(_CELL + rb"[^>]*+(?<!/)>(?!\s*+</c>)")
_UNSAVED_CELL = re.compile(_CELL + rb"([^>]*+)>\s*+%b(<v ?/>|<v>0?</v>|)\s*+</c>" % _FORMULA)
_CALCULATED = re.compile(_FORMULA + rb"<v>(?!0?<)")


class Scan(NamedTuple):
    overlay: Overlay
    merges: list[Merge]
    hidden_columns: list[range]


def scan_sheet(xml: bytes, origin: str, formats: dict[int, Format], awaits_calculation: bool) -> Scan:
    """Raises EveraskError if the values lie too far apart for calamine to be given the sheet."""
    opening = re.search(rb"<(\w+:)?sheetData\b", xml)
    head, tail = xml[: opening.start() if opening else None], xml[xml.rfind(b"sheetData>") :]
    is_prefixed = not opening or opening[1]
    # Most sheets lie within A1:Z999999, and need no measuring.
    if is_prefixed or _UNUSUAL_OR_FAR_CELL.search(xml):
        if is_prefixed or _UNUSUAL_CELL.search(xml):
            xml = "".join(_usual_rows(xml)).encode()
        check_span(origin, *_height_and_width(xml))

    overlay: Overlay = defaultdict(dict)
    _word_numbers(xml, formats, overlay)
    _mark_unsaved(xml, awaits_calculation, overlay)
    corners = re.findall(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""", tail)
    merges = [
        Merge(range(int(top) - 1, int(bottom)), range(_column(left), _column(right) + 1))
        for left, top, right, bottom in corners
    ]
    return Scan(overlay, merges, list(_hidden_columns(head)))


@cache
def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _usual_rows(xml: bytes) -> Iterator[str]:
    """With no prefixes, a reference on every cell, and no text, which is calamine's to read."""
    from openpyxl.utils import get_column_letter

    number = 0
    for tag, row in xml_elements(xml):
        if tag != "row":
            continue
        number, column, cells = int(row.get("r", number + 1)), 0, []
        for cell in row.iterfind("{*}c"):
            reference = (cell.get("r") or f"{get_column_letter(column + 1)}{number}").upper()
            column = _column(reference.rstrip("0123456789").encode()) + 1
            children = {child.tag.rpartition("}")[2]: child.text or "" for child in cell}
            kind, value = cell.get("t", "n"), children.get("v")
            content = "<f/>" * ("f" in children) + "<is/>" * ("is" in children)
            if value is not None:
                content += f"<v>{value.strip() if kind == 'n' else '?' * bool(value)}</v>"
            cells.append(f'<c r="{reference}" s="{cell.get("s") or 0}" t="{kind}">{content}</c>')
        row.clear()
        yield "".join(cells)


def _height_and_width(xml: bytes) -> tuple[int, int]:
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows.add(cell[2])
    return max(map(int, rows), default=0), max(map(_column, columns), default=-1) + 1


def _word_numbers(xml: bytes, formats: dict[int, Format], overlay: Overlay) -> None:
    if not formats:
        return

    def remembering(worded: Format) -> Callable[[bytes], str]:
        return lru_cache(maxsize=4096)(lambda stored: worded(float(stored)))  # Dates and prices repeat.

    by_attribute = {b' s="%d"' % style: remembering(worded) for style, worded in formats.items()}
    if 0 in formats:
        by_attribute[b""] = remembering(formats[0])
    number = rb'(%b)(?: t="n"|)(?: [cv]m="\d++"|)>\s*+(?:%b|)<v>([^<]++)' % (
        b"|".join(by_attribute),
        _FORMULA,
    )
    for cell in re.finditer(_CELL + number, xml):
        letters, row, style, stored = cell.groups()
        overlay[int(row) - 1][_column(letters)] = by_attribute[style](stored)


def _mark_unsaved(xml: bytes, awaits_calculation: bool, overlay: Overlay) -> None:
    if not re.search(rb"<f\b", xml):
        return
    # XlsxWriter saves 0 for every formula, and asks whoever opens the file to calculate them.
    zero_is_unsaved = awaits_calculation and not _CALCULATED.search(xml)
    for cell in _UNSAVED_CELL.finditer(xml):
        letters, row, attributes, value = cell.groups()
        is_saved = not zero_is_unsaved if value == b"<v>0</v>" else value and b't="str"' in attributes
        if not is_saved:
            overlay[int(row) - 1][_column(letters)] = UNSAVED


def _hidden_columns(head: bytes) -> Iterator[range]:
    for tag in re.findall(rb"<(?:\w+:)?col\s[^>]*", head):
        column = dict(re.findall(rb"""(\w+)\s*=\s*["']([^"']*)""", tag))
        if column.get(b"hidden") in (b"1", b"true") or float(column.get(b"width") or 1) == 0:
            yield range(int(column[b"min"]) - 1, int(column[b"max"]))
