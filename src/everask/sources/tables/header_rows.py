"""Which of a table's first rows name its columns."""

import re
from itertools import accumulate, chain, compress, count

from everask.sources.tables import words
from everask.sources.tables.headers import Header, squeezed
from everask.sources.tables.periods import are_periods

Row = list[str]
_FIGURE = re.compile(r"[-+]?[$€£¥]? ?[(-]?\d[\d.,:/ T%)+Z-]*(?: ?[$€£¥元])?|-?PT[\dHMS.]+")
_YEAR = re.compile(r"(19|20)\d\d")
_MOST_ROWS = 3


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def figures_in(row: Row, below: Row) -> int:
    """How many cells are data by their look. A year may well head a column, and so may a run of periods."""
    figures = {at: cell for at, cell in enumerate(row) if is_figure(cell)}
    if are_periods(list(figures.values())) and not are_periods([below[at] for at in figures if below]):
        return 0
    return sum(not _YEAR.fullmatch(cell) for cell in figures.values())


def known_headers(row: Row) -> int:
    """How many cells are words that often head a column."""
    return sum(header.joined in words.HEADER or header.is_id for header in map(Header, filter(None, row)))


def looks_like_data(row: Row, below: Row) -> bool:
    figures = figures_in(row, below)
    is_like_next = list(map(is_figure, row)) == list(map(is_figure, below)) and not known_headers(row)
    return 2 * figures >= sum(map(bool, row)) or bool(figures and is_like_next)


def header_index(top: list[Row]) -> int:
    """Notes beside one row of data may make it wider than the header."""
    wide = _first_wide_row(top)
    others = [row for row in top[wide + 1 :] or top[1:wide] if any(row)]
    is_usual = [2 * sum(map(bool, cells)) > len(others) for cells in zip(*others, strict=True)]
    if not (wide and any(is_usual)) or known_headers(top[wide]):
        return wide
    narrow = _first_wide_row([list(compress(row, is_usual)) for row in top])
    is_unbroken = narrow < wide and all(map(any, top[narrow:wide]))
    return narrow if is_unbroken and (wide - narrow > 2 or known_headers(top[narrow])) else wide


def _first_wide_row(top: list[Row]) -> int:
    """The index of the first row that is no title, detail of the export, or name of a group of columns."""
    filled = [[cell for cell in row if cell] for row in top]
    widest = max(len(set(cells)) for cells in filled)
    for index, (cells, below) in enumerate(zip(filled, [*filled[1:], []], strict=True)):
        width, is_last = len(set(cells)), not any(filled[index + 1 :])
        if 2 * width <= widest and (2 * len(cells) <= widest or width == 1) and not (cells and is_last):
            continue
        stands_apart = not below and 3 * width <= 2 * widest
        is_detail = figures_in(top[index], top[index + 1] if below else []) or cells[0].endswith((":", "："))
        if (len(cells) < widest and (stands_apart or is_detail)) or (
            cells[0].endswith(":") and not cells[-1].endswith(":") and len(cells) == 2
        ):
            continue
        if widest > 1 or below or is_last:
            return index
    return next(index for index, cells in enumerate(filled) if cells)


def has_groups_above(top: list[Row], index: int) -> bool:
    """Whether the row above is needed, since this one lacks names, repeats them or holds bare periods."""
    above, row = top[index - 1] if index else [], top[index]
    names, groups = [cell for cell in row if cell], [cell for cell in above if cell]
    if not any(above[1:]) or groups[0].endswith((":", "：")) or figures_in(above, row):
        return False
    fills_gap = any(group and not cell for group, cell in zip(above, row, strict=True))
    return len(set(names)) < len(names) or (fills_gap and len(groups) > 1) or are_periods(groups)


def rows_taken(top: list[Row]) -> int:
    """How many rows the header takes, given the rows from its first."""
    taken = 1
    while taken < min(_MOST_ROWS, len(top) - 1) and _goes_on(
        top[taken - 1], top[taken], top[taken + 1 :][:5]
    ):
        taken += 1
    return taken


def _goes_on(header: Row, row: Row, body: list[Row]) -> bool:
    if not any(row[1:]) or figures_in(row, body[0]):
        return False
    body = [other for other in body if not _are_units(other)]
    over_figures = [
        at
        for at, cell in enumerate(row)
        if cell and cell not in words.MISSING and cell.lower() not in words.NO_VALUE
        if (under := [other[at] for other in body if other[at]]) and all(map(is_figure, under))
        if not (is_figure(cell) and all(map(_YEAR.fullmatch, under)))
    ]
    if _are_units(row):
        return bool(over_figures) or not row[0]
    spans = [at for at in over_figures if not header[at] or header[at] == header[at - 1]]
    return bool(spans) or (len(over_figures) > 1 and not row[0] and not is_figure(row[over_figures[0]]))


def _are_units(row: Row) -> bool:
    return all(
        len(cell) < 16
        and (cell[0] in "([（" or cell.lower().lstrip("万亿千") in words.UNITS or "000" in cell)
        for cell in row
        if cell.strip("-–—/")
    ) and not any(map(str.isdigit, row))


def _latest(held: str, cell: str) -> str:
    return cell or held


def headers_of(rows: list[Row], width: int) -> list[Header]:
    """A name in an upper row holds for the empty cells to its right."""
    units = rows[-1] if rows[1:] and _are_units(rows[-1]) else None
    levels = rows[:-1] if units else rows
    spread = [
        [
            cell or (held if any(lower[at] for lower in levels[depth + 1 :]) else "")
            for at, (cell, held) in enumerate(zip(row, accumulate(row, _latest), strict=True))
        ]
        for depth, row in enumerate(levels)
    ]
    parts = [tuple(dict.fromkeys(row[at] for row in spread if row[at])) for at in range(width)]
    names = distinct_names([" ".join(own) or f"column {at}" for at, own in enumerate(parts, 1)])
    return [Header(name, parts[at], units[at] if units else "") for at, name in enumerate(names)]


def distinct_names(wanted: list[str]) -> list[str]:
    """A second "size" becomes "size 2"."""
    found: dict[str, str] = {}
    for base in wanted:
        names = chain([base], (f"{base} {number}" for number in count(2)))
        name = next(name for name in names if squeezed(name) not in found)
        found[squeezed(name)] = name
    return list(found.values())
