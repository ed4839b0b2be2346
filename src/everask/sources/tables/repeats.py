"""Cells that mean "as above": merged ones, ditto marks, and the blanks under a label written once for its group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.totals import Flags

_CLEARLY, _PERHAPS = 0.3, 0.1
"""Shares of blank cells under a label."""


@dataclass
class Repeats:
    table: Table
    columns: list[Column]
    filled: Flags
    dittos: Flags
    amounts: list[int]
    codes: Callable[[int], NDArray[np.int64]]
    """For a column, a number for each row that is equal where the cells are."""

    def leaders(self) -> dict[int, NDArray[np.int64]]:
        """By column, the row whose cell holds for each row."""
        # A merged amount is one amount, but a merged price is the price of each row.
        each = words.RATE | words.LEVEL | words.PRICE
        once = [at for at in self.amounts if not self.columns[at].header.has(each)]
        repeats = {at: self.dittos[:, at] & (at not in once) for at in range(len(self.columns))}
        starts = self._group_starts()
        for at, column in enumerate(self.columns):
            own, chosen = self.filled[:, at], column.entry.chosen.get("fill_down")
            group = next((some for some in starts if _is_written_once(own, some)), None)
            if chosen or (
                chosen is None and group is not None and at not in once and not self.dittos[:, at].any()
            ):
                repeats[at] = ~own if chosen or group is None else ~own & ~group
                column.spelling["fill_down"] = True
        rows = np.arange(len(self.filled))
        return {
            at: np.maximum.accumulate(np.where(repeated, 0, rows))
            for at, repeated in repeats.items()
            if repeated.any() or self.dittos[:, at].any()
        }

    def _group_starts(self) -> list[Flags]:
        """The rows on which groups begin, going by each leading column; outer groups first."""
        found: list[Flags] = []
        for at, column in enumerate(self.columns[:4]):
            own = self.filled[:, at]
            if at in self.amounts or column.header.has(words.PROSE) or not own[0] or self.dittos[:, at].any():
                break
            changes = np.diff(codes := self.codes(at)[own], prepend=~codes[0]) != 0
            if own.all():
                if column.header.is_id and not changes.all():
                    found.append(changes)
                    break
                if at or not changes.all():
                    break
                if column.header.is_figure and not self._heads_groups(at + 1):
                    break
                continue  # a row number, or the row's own name
            is_nested = not found or bool(own[found[-1]].all())
            repeats_itself = not (changes | (found[-1][own] if found else False)).all()
            if repeats_itself or not is_nested or not self._is_group_label(at, is_first=at == len(found)):
                break
            found.append(own)
        return found

    def _heads_groups(self, at: int) -> bool:
        return at < len(self.columns) and self.columns[at].header.has(words.GROUP)

    def _is_group_label(self, at: int, is_first: bool) -> bool:
        column, own = self.columns[at], self.filled[:, at]
        later = [other for other in range(at + 1, len(self.columns)) if self.filled[~own, other].any()]
        if not later or column.entry.chosen.get("fill_down") is False:
            return False
        blanks, is_shared = 1 - own.mean(), later[0] > at + 1 and (own == self.filled[:, at + 1]).all()
        is_likely = (
            blanks >= _CLEARLY and (~own).sum() > 1 and (not at or self._heads_groups(at) or is_shared)
        )
        if column.entry.chosen.get("fill_down") or (
            is_first and (is_likely or (is_shared and (~own).sum() > 1))
        ):
            return True
        is_numbered = at == 1 and not self.columns[0].header.is_figure
        if is_likely and is_numbered:
            return True
        if blanks >= _PERHAPS and (not at or (self._heads_groups(at) and blanks >= _CLEARLY)):
            settings = ("fill_down", True), ("fill_down", False)
            self.table.doubt(
                "blanks", ("count", "sum", "compare", "rank"), column, settings, count=int((~own).sum())
            )
        return False


def _is_written_once(filled: Flags, starts: Flags) -> bool:
    """Whether a column is filled on the first row of nearly every group, and on no other."""
    return not filled[~starts].any() and filled[starts].mean() > 0.8
