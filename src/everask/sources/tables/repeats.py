"""Cells that mean "as above": merged ones, ditto marks, and the blanks under a label written once for its group."""

import numpy as np

from everask.query.data_model import Use
from everask.query.sql_text import texts
from everask.sources.tables import words
from everask.sources.tables.body import Body, Flags, Rows
from everask.sources.tables.sheets import DITTO

_DITTO_MARKS = frozenset(
    spelling
    for mark in (DITTO, '"', "〃", "″", "同上", "ditto", "idem", "as above", "same as above")
    for spelling in (mark, mark.capitalize(), mark.upper())
)
_CLEARLY, _PERHAPS = 0.3, 0.1
"""Shares of blank cells under a label."""
_LEADING, _NUMBERING = 4, words.ROW_NUMBER | {"no", "nr", "id"}
_USES: tuple[Use, ...] = ("count", "sum", "compare", "rank")
_SETTINGS = ("fill_down", True), ("fill_down", False)


def leaders(body: Body) -> dict[int, Rows]:
    """For each column that has such cells, the row whose cell holds for each row of data."""
    rows = body.rows
    may_have_dittos = not body.block.grid.delimiter or any(
        map(_DITTO_MARKS.intersection, body.sample.values())
    )
    dittos = (
        body.test(f"{{}} IN {texts(_DITTO_MARKS)}")[rows]
        if may_have_dittos
        else np.zeros_like(body.filled[rows])
    )
    filled = body.filled[rows] & ~dittos
    if filled.all():
        return {}
    # A merged amount is one amount, but a merged price is the price of each row.
    once = [
        at for at in body.amounts if not body.columns[at].header.has(words.RATE | words.LEVEL | words.PRICE)
    ]
    starts, found = _Groups(body, filled, dittos).starts(), {}
    for at, column in enumerate(body.columns):
        own, chosen = filled[:, at], column.entry.chosen.get("fill_down")
        repeats = dittos[:, at] & (at not in once)
        is_shared = (filled == own[:, None]).all(axis=0).sum() > 1
        group = next((some for some in starts if not own[~some].any() and own[some].mean() > 0.8), None)
        group = group if is_shared or (~own).sum() > 1 else None
        if chosen or (chosen is None and group is not None and at not in once and not dittos[:, at].any()):
            repeats = ~own if chosen or group is None else ~own & ~group
            column.spelling["fill_down"] = True
        if repeats.any() or dittos[:, at].any():
            found[at] = rows[np.maximum.accumulate(np.where(repeats, 0, np.arange(len(rows))))]
    return found


class _Groups:
    def __init__(self, body: Body, filled: Flags, dittos: Flags) -> None:
        self._body, self._columns, self._filled, self._dittos = body, body.columns, filled, dittos

    def _codes(self, at: int) -> Rows:
        """For each filled cell, a number that is equal where the cells are."""
        hashes = self._body.arrays([f"hash({self._body.cells[at]})"])[self._body.rows, 0]
        return np.compress(self._filled[:, at], hashes).astype(np.int64)

    def starts(self) -> list[Flags]:
        """The rows on which groups begin, going by each leading column; outer groups first."""
        found: list[Flags] = []
        for at, column in enumerate(self._columns[:_LEADING]):
            own, header = self._filled[:, at], column.header
            if at in self._body.amounts or header.has(words.PROSE) or not own[0] or self._dittos[:, at].any():
                break
            changes = np.diff(codes := self._codes(at), prepend=~codes[0]) != 0
            if own.all():
                if not changes.all() and (header.is_id or self._numbers_documents(at)):
                    return [*found, changes]
                if at or not changes.all():
                    break
                continue  # a row number, or the row's own name
            is_nested = not found or bool(own[found[-1]].all())
            repeats_itself = not (changes | (found[-1][own] if found else False)).all()
            if repeats_itself or not is_nested or not self._is_group_label(at, is_leading=at == len(found)):
                break
            found.append(own)
        return found

    def _numbers_documents(self, at: int) -> bool:
        return not at and all(row[at].startswith("#") for row in self._body.sample.values() if row[at])

    def _is_group_label(self, at: int, is_leading: bool) -> bool:
        """Many blanks are one sign. A header such as region, or other columns that bear the groups out, is another."""
        column, own, table = self._columns[at], self._filled[:, at], self._body.table
        later = [other for other in range(at + 1, len(self._columns)) if self._filled[~own, other].any()]
        if not later or "fill_down" in column.entry.chosen:
            return bool(column.entry.chosen.get("fill_down"))
        blanks, names_groups = int((~own).sum()), column.header.has(words.GROUP) or column.header.is_id
        is_shared = bool((own == self._filled[:, at + 1]).all()) and blanks > 1
        is_often_blank = blanks >= _CLEARLY * len(own) and blanks > 1
        if at and not is_leading and self._columns[0].header.joined not in _NUMBERING:
            is_suspect = is_often_blank and names_groups
        elif (is_often_blank and (names_groups or (not at and self._recurs(later[0])))) or (
            is_shared and is_leading
        ):
            return True
        elif is_often_blank and not at and not self._columns[later[0]].header.is_name:
            table.doubt("filled", _USES, column, _SETTINGS, count=blanks)
            return True
        else:
            is_suspect = not at and blanks >= _PERHAPS * len(own)
        if is_suspect:
            table.doubt("blanks", _USES, column, _SETTINGS, count=blanks)
        return False

    def _recurs(self, at: int) -> bool:
        """Whether the same items are listed under several labels."""
        return at not in self._body.amounts and len(np.unique(codes := self._codes(at))) < 0.8 * len(codes)
