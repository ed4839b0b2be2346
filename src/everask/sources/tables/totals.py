"""Telling totals and subtotals from data: by their words, their gaps and, above all, their sums."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TOTAL = (
    r"(?:grand |sub-? ?|running )?totals?|sum|summe|zwischensumme|gesamt(?:summe|ergebnis)?|insgesamt|sous-total"
    r"|total général|totale|(?:sub)?totaal|suma|summa|razem|итого|всего"
)
_CHINESE = "合 ?计|总 ?计|小 ?计|共计|累计|汇总|合計|總計|小計"
_SUMMARY = (
    r"(?:overall|all|average)(?: .*)?|avg|mean|median|count|min(?:imum)?|max(?:imum)?|平均值?|均值|全部"
)
_IS_TOTAL = re.compile(rf"(?i)\W*(?:{_TOTAL}|{_CHINESE}|all|overall|全部)\W*(?:\(.*\))?\W*")
_HAS_TOTAL = re.compile(rf"(?i)\b(?:{_TOTAL})\b|{_CHINESE}|^(?:{_SUMMARY}):?$")
_NO_NAME = re.compile("(?i)grand|sub|totals|[合总總小] ?[计計]|:$")
_RECENT_STARTS = 64

Flags = NDArray[np.bool_]


class Wording(NamedTuple):
    """A label with a word such as total in it."""

    column: int
    text: str
    names_group: bool
    """Whether the rest of it is the label of the row above, as in "North total"."""

    @property
    def says_no_more(self) -> bool:
        return bool(_IS_TOTAL.fullmatch(self.text))


def may_say_total(cell: str) -> bool:
    return len(cell) <= 60 and bool(_HAS_TOTAL.search(cell.strip()))


def without_total(label: str) -> str:
    return re.sub(r"(?i)^\W*(?:for |of )?|\W+$", "", _HAS_TOTAL.sub("", label).strip())


@dataclass
class Evidence:
    """For each row of a table, in order."""

    figures: NDArray[np.float64]
    """A column for each that holds amounts; NaN where it has none."""
    gaps: NDArray[np.int64]
    """A bit for each column of labels that is usually filled, and is empty here."""
    is_bare: Flags
    """Whether it has no label but one that says total."""
    words: dict[int, Wording]
    breaks: Flags
    """Whether an empty row or a heading comes before it."""


@dataclass
class Totals:
    sure: set[int] = field(default_factory=set)
    doubtful: set[int] = field(default_factory=set)


def find_totals(rows: Evidence) -> Totals:
    margins = _margins(rows) or _totals_above(rows)
    suspects = _suspects(rows) - margins
    while True:
        sums = _sums_below(rows, suspects, margins)
        if not (chance := _by_chance(rows, suspects, sums)):
            break
        suspects -= chance
    found, last = Totals(margins), len(rows.gaps) - 1
    unworded = [row for row in sums if row not in rows.words]
    for row in suspects:
        if row in rows.words:
            verdict = True if row in sums else _by_words_alone(rows, row)
        elif row in sums:
            verdict = bool(rows.is_bare[row]) or sums[row] or len(unworded) > 1 or None
        elif row == last and rows.is_bare[row] and rows.is_bare.sum() == 1 and last > 1:
            verdict = _is_average(rows) or (None if _is_greatest(rows, row) else False)
        else:
            verdict = False
        if verdict is not False:
            (found.sure if verdict else found.doubtful).add(row)
    figures = np.nan_to_num(rows.figures)  # a total may also come first, under any name
    stated, rest = figures[0], np.delete(figures, [0, *found.sure], axis=0)
    if 0 not in found.sure and len(rest) > 2 and (matches := int(_agree(stated, rest.sum(axis=0), False))):
        (
            found.sure
            if _is_striking(stated, matches, int((rest != 0).sum(axis=0).max()))
            else found.doubtful
        ).add(0)
    return found


def _agree(stated: NDArray[np.float64], sums: NDArray[np.float64], is_rounded: bool) -> NDArray[np.int64]:
    """For each row of sums, how many of the stated figures it matches; 0 unless that is half of them."""
    slack = np.maximum(np.abs(stated) * (2e-3 if is_rounded else 1e-9), 0.011 * (stated % 1 != 0))
    matches: NDArray[np.int64] = ((np.abs(sums - stated) <= slack) & (stated != 0)).sum(axis=-1)
    return np.where(2 * matches >= (np.nan_to_num(stated) != 0).sum(), matches, 0)


def _is_striking(stated: NDArray[np.float64], matches: int, terms: int) -> bool:
    """Whether a sum can hardly be chance: many rows, or many digits, agree."""
    digits = sorted(len(f"{figure:.2f}".replace(".", "").strip("-0")) for figure in stated)
    return terms > 2 and min(terms, 5) + sum(digits[-matches:]) > 5


def _margins(rows: Evidence) -> set[int]:
    """Rows whose value for a dimension is Total, and which together equal the others, as in official statistics."""
    whole, found = np.nansum(rows.figures, axis=0), set[int]()
    for column in {label.column for label in rows.words.values()}:
        own = [row for row, label in rows.words.items() if label.column == column]
        stated = np.nansum(rows.figures[own], axis=0)
        if len(rows.gaps) - len(own) > max(len(own), 1) and _agree(stated, whole - stated, is_rounded=True):
            found.update(own)
    return found


def _totals_above(rows: Evidence) -> set[int]:
    """As a pivot table lists them: each group's total, then its rows, from the first row to the last."""
    figures, found, row = np.nan_to_num(rows.figures), set[int](), 0
    sums, size = np.cumsum(figures, axis=0), len(figures) - ((len(figures) - 1) in rows.words)
    while row < size:
        ends = _agree(
            figures[row], sums[row + 1 : min(size, row + 5000)] - sums[row], is_rounded=False
        ).nonzero()[0]
        if not len(ends):
            return set()
        found.add(row)
        row += int(ends[0]) + 2
    return found if len(found) > 1 and size > 2 * len(found) + 1 else set()


def _suspects(rows: Evidence) -> set[int]:
    figures = np.nan_to_num(rows.figures)
    stands_out = np.zeros(len(figures), bool)
    stands_out[2:] = ((figures[2:] >= figures[1:-1] + figures[:-2]) & (figures[2:] > 0)).any(axis=1)
    # A total that looks like any other row shows only where the table ends in one.
    last = len(figures) - 1
    above = np.cumsum(figures[:last][::-1], axis=0)
    closes = last > 1 and any(
        _agree(figures[last], sums, False).any() for sums in (above[1:], above[-1:] / 2)
    )
    flags = ((rows.gaps > 0) | rows.is_bare | (stands_out & closes)) & (figures != 0).any(axis=1)
    return {*np.flatnonzero(flags).tolist(), *rows.words, *[last] * closes}


def _sums_below(rows: Evidence, suspects: set[int], passed_over: set[int]) -> dict[int, bool]:
    """The suspects that add up the rows since an earlier total; each with whether that can hardly be chance."""
    figures = np.nan_to_num(rows.figures)
    figures[sorted(passed_over)] = 0
    # Beside each running sum, the running count of the figures that went into it.
    steps = np.stack([figures, figures != 0], axis=1)
    above = np.cumsum(steps, axis=0) - steps
    removed, found = np.zeros_like(steps[0]), dict[int, bool]()
    starts = np.zeros((_RECENT_STARTS, *removed.shape))
    for row in sorted(suspects | set(np.flatnonzero(rows.breaks).tolist())):
        here = above[row] - removed
        if row in suspects:
            sums, terms = np.moveaxis(here - starts, 1, 0)
            label, has_gap = rows.words.get(row), bool(rows.gaps[row])
            is_marked = bool(label and (label.says_no_more or label.names_group)) or (has_gap and bool(found))
            matches = _agree(rows.figures[row], np.where(terms >= 2 - is_marked, sums, 0), row in rows.words)
            if matches.any():
                best = int(matches.argmax())
                found[row] = _is_striking(figures[row], int(matches[best]), int(terms[best].max()))
                removed += steps[row]
        if row in found or rows.breaks[row]:
            starts[1:] = np.roll(starts[1:], 1, axis=0)
            starts[1] = here
    return found


def _by_chance(rows: Evidence, suspects: set[int], sums: dict[int, bool]) -> set[int]:
    """Of the rows that add up and are not marked as totals, those that fit no pattern of totals."""
    unmarked = [row for row in sums if row not in rows.words and not rows.is_bare[row]]
    alike = Counter(int(rows.gaps[row]) for row in suspects if row not in rows.words)
    last, chance = len(rows.gaps) - 1, set[int]()
    for gaps in {int(rows.gaps[row]) for row in unmarked}:
        own = [row for row in unmarked if rows.gaps[row] == gaps]
        is_striking = any(sums[row] for row in own)
        if gaps:
            is_pattern = 2 * len(own) > alike[gaps] and (last in sums or is_striking)
        else:
            is_pattern = last in sums and last > 2 and (own == [last] or is_striking)
        chance.update(() if is_pattern else own)
    return chance


def _by_words_alone(rows: Evidence, row: int) -> bool | None:
    """None if in doubt. A firm may be called Total, and a stale total no longer adds up."""
    label = rows.words[row]
    text, says_no_more = label.text, label.says_no_more
    is_closing = all(later in rows.words for later in range(row, min(row + 9, len(rows.gaps))))
    if (label.names_group and rows.gaps[row]) or (
        rows.gaps[row] and rows.is_bare[row] and (says_no_more or is_closing)
    ):
        return True
    if says_no_more and _NO_NAME.search(text):
        return True
    is_summary = row > 0 and is_closing and rows.is_bare[row] and " " not in text.strip(" :")
    if is_summary and (row - 1 in rows.words or rows.breaks[row] or _is_average(rows)):
        return True
    return None if (says_no_more or (is_closing and rows.is_bare[row])) and _is_greatest(rows, row) else False


def _is_average(rows: Evidence) -> bool:
    """Whether the last row is the mean of the others."""
    others = rows.figures[:-1]
    means = np.nansum(others, axis=0) / np.maximum((~np.isnan(others)).sum(axis=0), 1)
    return bool(_agree(rows.figures[-1], means, is_rounded=True))


def _is_greatest(rows: Evidence, row: int) -> bool:
    return bool((rows.figures[row] >= np.nan_to_num(rows.figures).max(axis=0)).any())
