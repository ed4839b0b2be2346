"""Which rows of figures add up other rows. A row is a position, and a missing figure is 0."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Figures = NDArray[np.float64]
_RECENT_STARTS, _LONGEST_GROUP = 64, 5_000


class Sum(NamedTuple):
    terms: int
    digits: int
    """Significant ones, over all the figures that agree."""
    is_whole: bool
    """Whether every figure in the row agrees."""

    @property
    def is_striking(self) -> bool:
        """Whether it can hardly be chance."""
        return self.terms > 2 and min(self.terms, 5) + self.digits > 5


def significant_digits(figure: float) -> int:
    return len(f"{figure:.2f}".replace(".", "").strip("-0"))


def agreeing(stated: Figures, sums: Figures, is_rounded: bool = False) -> NDArray[np.bool_]:
    """For each row of sums, the stated figures that it matches; none, unless that is half of them."""
    slack = np.maximum(np.abs(stated) * (2e-3 if is_rounded else 1e-9), 0.011 * (stated % 1 != 0))
    matches = (np.abs(sums - stated) <= slack) & (stated != 0)
    return np.asarray(matches & (2 * matches.sum(axis=-1, keepdims=True) >= np.count_nonzero(stated)))


def _sum(stated: Figures, matches: NDArray[np.bool_], terms: NDArray[np.float64]) -> Sum:
    digits = sum(map(significant_digits, stated[matches]))
    return Sum(int(terms[matches].max()), digits, bool(matches.sum() == np.count_nonzero(stated)))


def sum_of(stated: Figures, rows: Figures, is_rounded: bool = False) -> Sum | None:
    matches = agreeing(stated, rows.sum(axis=0), is_rounded)
    return _sum(stated, matches, np.count_nonzero(rows, axis=0)) if matches.any() else None


def sums_below(
    figures: Figures,
    suspects: Collection[int],
    marked: Collection[int],
    gapped: Collection[int],
    breaks: Collection[int],
) -> dict[int, Sum]:
    """The suspects that add up the rows since the start, a break or an earlier total.

    One that is `marked` as a total may be rounded, or add up a single row. So may a `gapped` one, after a total.
    """
    steps = np.stack(
        [figures, figures != 0], axis=1
    )  # beside each running sum, how many figures went into it
    above, removed, found = np.cumsum(steps, axis=0) - steps, np.zeros_like(steps[0]), dict[int, Sum]()
    starts = np.zeros((_RECENT_STARTS, *removed.shape))
    for row in sorted({*suspects, *breaks}):
        here = above[row] - removed
        if row in suspects:
            sums, terms = np.moveaxis(here - starts, 1, 0)
            least = 1 if row in marked or (found and row in gapped) else 2
            is_rounded = row in marked or (row == len(figures) - 1 and bool((figures[row] % 1).any()))
            matches = agreeing(figures[row], np.where(terms >= least, sums, 0), is_rounded)
            best = int(matches.sum(axis=1).argmax())
            own = _sum(figures[row], matches[best], terms[best]) if matches.any() else None
            if own and (own.is_whole or row in marked or (row in gapped and own.digits > 2)):
                found[row] = own
                removed += steps[row]
        if row in found or row in breaks:
            starts[1:] = np.roll(starts[1:], 1, axis=0)
            starts[1] = here
    return found


def sums_above(figures: Figures) -> list[int]:
    """As a pivot table lists them: each group's total, then its rows, from the first row to the last."""
    running, found, row = np.cumsum(figures, axis=0), list[int](), 0
    while row < len(figures):
        matches = agreeing(figures[row], running[row + 1 : row + _LONGEST_GROUP] - running[row])
        ends = matches.any(axis=1) & (matches.sum(axis=1) == np.count_nonzero(figures[row]))
        if not ends.any():
            return []
        found.append(row)
        row += int(ends.argmax()) + 2
    return found if len(found) > 1 and len(figures) > 2 * len(found) + 1 else []


def could_be_sums(figures: Figures) -> set[int]:
    """Rows that are great enough to be totals. Unmarked ones show only where the table ends in one."""
    upward = np.cumsum(figures[:-1][::-1], axis=0)
    is_rounded = bool((figures[-1] % 1).any())
    if not any(agreeing(figures[-1], sums, is_rounded).any() for sums in (upward[1:], upward[-1:] / 2)):
        return set()
    is_great = ((figures[2:] >= figures[1:-1] + figures[:-2]) & (figures[2:] > 0)).any(axis=1)
    return {*(np.flatnonzero(is_great) + 2).tolist(), len(figures) - 1}


def is_mean(stated: Figures, rows: Figures) -> bool:
    means = rows.sum(axis=0) / np.maximum(np.count_nonzero(rows, axis=0), 1)
    return len(rows) > 2 and bool(agreeing(stated, means, is_rounded=True).any())
