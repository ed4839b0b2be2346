"""The lines of a table that are there for its readers: repeated headers, rules, notes and section headings."""

import re

import numpy as np

from everask.query.sql_text import text
from everask.sources.tables import words
from everask.sources.tables.body import Body, Rows
from everask.sources.tables.header_rows import is_figure

_RULE = re.compile(r"([-=_*—`]{3,}\w*)?")
_CREDIT = re.compile(r"(?i)\*|# |(source|notes?|注|备注|说明|数据来源|制表人?|填表人|审核人?)[:：]")
_REMARK, _FIELD = re.compile(r" .* |[:：]|[^\x00-\x7f]{8}"), re.compile("[:：]$")
_NOTHING = words.MISSING | {""}
_LONGEST_FOOTER = 12


def furniture(body: Body) -> set[int]:
    footer = _footer(body)
    body.block.footnotes = [cell for row in footer for cell in body.sample[row] if cell]
    marks = {row for row, cells in body.sample.items() if any(cells) and _holds_only_marks(cells)}
    return _repeated_headers(body) | _further_headers(body) | marks | footer


def _holds_only_marks(cells: list[str]) -> bool:
    return all(map(_RULE.fullmatch, cells)) or (len(cells) > 1 and set(cells) <= _NOTHING)


def _repeated_headers(body: Body) -> set[int]:
    """As at the top of each printed page, with any title above them."""
    block, found = body.block, set[int]()
    lines = range(block.header_row, block.first) if block.header_rows else ()
    for line, header in block.grid.fetch(lines).items():
        names = {
            cell: text(header[at]) for cell, at in zip(body.cells, block.positions, strict=True) if header[at]
        }
        if len(names) > 1:
            first, name = next(iter(names.items()))
            as_typed = text(body.db.value(f"SELECT {first} FROM {block.grid.table} WHERE rowid = {line - 1}"))
            same = " AND ".join(f"trim({cell}) = {name}" for cell, name in names.items())
            found.update(body.where(f"({first} = {name} OR {first} = {as_typed}) AND {same}"))
    lone = np.flatnonzero(body.filled.sum(axis=1) == 1).tolist() if found and block.captions else []
    return found | {row for row, cells in body.fetch(lone).items() if "".join(cells) in block.captions}


def _further_headers(body: Body) -> set[int]:
    """Survey tools add rows that spell the columns out. They have different words in every column of figures."""
    found = set[int]()
    for row in range(min(body.size, 3)):
        cells = [cell for cell, is_numeric in zip(body.sample[row], body.numeric, strict=True) if is_numeric]
        if len(set(cells)) < max(len(cells), 2) or not all(
            re.match(r"\W*[^\W\d]{3}", cell) for cell in cells
        ):
            break
        found.add(row)
    return found


def _footer(body: Body) -> set[int]:
    """Credits and signatures; and other remarks, if an empty row sets them off."""
    found, remarks = set[int](), list[int]()
    for row in range(body.size - 1, max(body.size - _LONGEST_FOOTER, 0), -1):
        cells = [cell for cell in body.sample[row] if cell]
        if cells and _CREDIT.match(cells[0]) and all(":" in c or "：" in c for c in cells[1:]):
            found.add(row)
        elif len(cells) in (1, 2) and (_REMARK if len(cells) == 1 else _FIELD).search(cells[0]):
            remarks.append(row)
        elif cells:
            break
        elif len(body.cells) > 2 or any(body.numeric):
            found.update(remarks)
    return found


def _are_like_data(labels: list[str], cells: list[str]) -> bool:
    """As Ann Lee is among other people's names, and North Region beside South Region is not."""
    usual = np.median([len(cell.split()) for cell in cells if cell])
    parts = [label.split() for label in labels]
    return bool(usual > 1) and all(len(own) == usual for own in parts) and len({own[-1] for own in parts}) > 1


def headings(body: Body) -> tuple[Rows, int]:
    """Rows with one label and nothing else, each over some rows of data, from the very first; and their column."""
    table, rows = body.table, body.rows
    chosen = table.entry.chosen.get("sections")
    if chosen is False or not len(rows) or len(body.cells) < 2:
        return rows[:0], 0
    at = int(body.filled[rows[0]].argmax())
    is_lone = body.filled[rows, at] & (body.filled[rows].sum(axis=1) == 1)
    found = np.compress(is_lone, rows)
    is_pattern = is_lone[0] and not is_lone[-1] and 1 < len(found) <= len(rows) / 2
    if not (chosen or (is_pattern and (len(body.cells) > 3 or any(body.numeric)))) or not len(found):
        return rows[:0], 0
    labels = [cells[at] for cells in body.fetch(found[:50].tolist()).values()]
    are_names = len(set(labels)) == len(labels) and not (body.numeric[at] and any(map(is_figure, labels)))
    if not chosen and (not are_names or (np.diff(found) == 1).mean() > 0.3):
        return rows[:0], 0
    is_clear = len(body.cells) > 2 and body.filled[rows[~is_lone]].mean() > 0.85
    is_clear = is_clear and not _are_like_data(labels, [cells[at] for cells in body.sample.values()])
    is_set_off = not body.is_data[found[1:] - 1].any()
    is_marked = all(label.isupper() or _FIELD.search(label) for label in labels)
    if not (chosen or is_set_off or is_marked or is_clear or body.numeric[at]):
        table.doubt("sections", ("count",), None, (("sections", True), ("sections", False)), value=labels[0])
    table.layout["sections"] = True
    return found, at
