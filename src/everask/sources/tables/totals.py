"""Telling totals from data, by three signs: a row's label, its gaps, and its adding up.

Where two signs agree, the row is passed over. On one alone it is kept, and the table is in doubt.
"""

import re
from collections import Counter, defaultdict

import numpy as np

from everask.sources.tables import numbers, sums, words
from everask.sources.tables.body import SAMPLE, Body
from everask.sources.tables.total_labels import Says, says

_MOST_FIGURES, _LONGEST_SUMMARY = 12, 8
_TOTALS = Says.TOTAL, Says.TOTAL_OR_NAME
_SETTINGS = ("totals", True), ("totals", False)


def totals(body: Body) -> set[int]:
    chosen = body.table.entry.chosen.get("totals")
    if chosen is False or len(body.rows) < 2:
        return set()
    labels = _labels(body)
    if not labels and (not body.amounts or (body.size > SAMPLE and not _has_great_ends(body))):
        return set()
    judge, rows = _Judge(body, labels), body.rows
    sure, doubtful = ({int(rows[at]) for at in some} for some in (judge.sure, judge.doubtful - judge.sure))
    if chosen:
        return sure | doubtful
    if doubtful:
        body.table.doubt("total", settings=_SETTINGS, row=body.listed(doubtful))
    elif (at := judge.contradicted()) is not None:
        body.table.doubt("own_total", ("sum",), None, _SETTINGS[:1], row=body.listed({int(rows[at])}))
    return sure


def _labels(body: Body) -> dict[int, tuple[Says, str]]:
    """By position among the rows. In a long table, only columns whose sample has such a label are searched."""
    rows, columns = body.rows, dict[int, int]()
    for at, cell in reversed(list(enumerate(body.cells))):
        if any(says(label, []) for label in {row[at] for row in body.sample.values()}):
            values = body.db.values(
                f"SELECT DISTINCT {cell} FROM {body.block.body} WHERE length({cell}) < 100"
            )
            hits = body.where(f"{cell} IN (FROM unnest(?))", [value for value in values if says(value, [])])
            columns |= {int(rows.searchsorted(row)): at for row in hits if body.is_data[row]}
    cells = body.fetch([int(rows[near]) for at in columns for near in (at, at - 1)])
    labels = {at: cells[int(rows[at])][column] for at, column in columns.items()}
    found = {at: says(label, cells[int(rows[at - 1])]) for at, label in labels.items()}
    return {at: (kind, labels[at]) for at, kind in found.items() if kind}


def _has_great_ends(body: Body) -> bool:
    """Whether the first or last row has more digits than most, as the total of a long table would."""
    some = [cells for row, cells in sorted(body.sample.items()) if body.is_data[row]]
    for at in body.amounts:
        sizes = [len(re.sub(r"[.,]\d\d?\D*$|\.\d{4,}|\D", "", cells[at])) for cells in some]
        if max(sizes[0], sizes[-1]) > np.median(sizes):
            return True
    return not all(some[-1])


def _figures(body: Body) -> sums.Figures:
    """Rates are left out where there are amounts, as their totals are not sums."""
    summed = [at for at in body.amounts if not body.columns[at].header.has(words.RATE | words.LEVEL)]
    values = []
    for at in (summed or body.amounts)[-_MOST_FIGURES:]:
        spellings = numbers.spellings_of(body.db, body.block.body, body.cells[at], body.size)
        votes, ambiguous = numbers.weigh_marks(spellings)
        as_thousands = "," if ambiguous and "." in ambiguous.shape else "."
        formats = numbers.formats_of(
            spellings, max(votes, key=votes.__getitem__) if any(votes.values()) else as_thousands
        )
        number = numbers.number_sql(formats, len(formats) == len(spellings))(body.cells[at])
        values.append(f"coalesce({number}::DOUBLE, 0)")
    figures = body.arrays(values or ["0.0::DOUBLE"])[body.rows]
    is_flag = np.isin(figures, (0, 1)).all(axis=0)
    return figures if is_flag.all() else figures[:, ~is_flag]


def _is_tiling(found: dict[int, sums.Sum], last: int) -> bool:
    """Whether several totals, each of several rows, take in the whole table."""
    return len(found) > 1 and last in found and all(own.terms > 1 and own.is_whole for own in found.values())


class _Judge:
    """Rows are known by their position among those that are still taken for data."""

    def __init__(self, body: Body, labels: dict[int, tuple[Says, str]]) -> None:
        self._body, self._figures, self._last = body, _figures(body), len(body.rows) - 1
        self._says = {at: kind for at, (kind, _) in labels.items()}
        self._breaks = set((np.flatnonzero(np.diff(body.rows) > 1) + 1).tolist())
        filled = body.filled[body.rows]
        beside = filled[:, [at for at in range(len(body.cells)) if at not in body.amounts]]
        usual = beside[:, beside.mean(axis=0) >= 0.5][:, :60]
        self._gaps = ~usual @ (1 << np.arange(usual.shape[1]))
        """A bit for each column of labels that is usually filled, and is empty here."""
        self._words = filled[:, np.logical_not(body.numeric)].sum(axis=1)
        self._words[list(labels)] -= 1
        """How many cells of words it has, beside one that says total."""
        is_sparse = 2 * (usual.sum(axis=1) - np.isin(np.arange(len(usual)), list(labels))) <= usual.shape[1]
        self._is_bare = (self._words <= 0) & (self._gaps > 0) & is_sparse
        """Whether it lacks most labels, and has no words but those that say total."""
        self.sure, self.doubtful = set[int](), {at for at, kind in self._says.items() if kind == Says.PART}
        self._find_groups(labels)
        self._sums = self._sums_below()
        self._judge_labelled(labels)
        self._judge_unlabelled()
        self._judge_first()
        self._judge_summary()
        self._judge_footer()

    def _note(self, at: int, is_sure: object) -> None:
        (self.sure if is_sure else self.doubtful).add(at)

    def _others(self, *without: int) -> sums.Figures:
        return np.delete(self._figures, [*without, *self.sure], axis=0)

    def _find_groups(self, labels: dict[int, tuple[Says, str]]) -> None:
        """Totals that do not follow their rows: a value Total of some dimension, or the headings of a pivot table."""
        alike = defaultdict[str, list[int]](list)
        for at, (kind, label) in labels.items():
            alike[label].extend([at] * (kind not in (Says.STATISTIC, Says.PART)))
        for own in (own for own in alike.values() if 1 < len(own) <= self._last / 2):
            self.sure.update(
                own if sums.sum_of(self._figures[own].sum(axis=0), self._others(*own), True) else ()
            )
        heads = [] if self.sure else sums.sums_above(self._figures[: self._last + (self._last not in labels)])
        digits = sum(sums.significant_digits(figure) for at in heads for figure in self._figures[at])
        for at in heads:
            self._note(at, self._gaps[heads].all() or digits > 4)

    def _sums_below(self) -> dict[int, sums.Sum]:
        figures = self._figures.copy()
        figures[list(self.sure)] = 0
        has_gap = set(np.flatnonzero((self._gaps > 0) & figures.any(axis=1)).tolist())
        suspects = {*has_gap, *self._says, *sums.could_be_sums(figures)} - self.sure
        while True:
            marked = {at for at in suspects if self._is_bare[at] or self._says.get(at) in _TOTALS}
            found = sums.sums_below(figures, suspects, marked, has_gap, self._breaks)
            if not (chance := self._by_chance(suspects, found)):
                return found
            suspects -= chance

    def _by_chance(self, suspects: set[int], found: dict[int, sums.Sum]) -> set[int]:
        """The least believable of the rows that add up. They go first, since one false total upsets the rest."""
        unlabelled = [at for at in found if at not in self._says]
        alike, closes = (
            Counter(int(self._gaps[at]) for at in suspects if at not in self._says),
            self._last in found,
        )
        for gaps in sorted({int(self._gaps[at]) for at in unlabelled}):
            own = [at for at in unlabelled if self._gaps[at] == gaps]
            is_striking = any(found[at].is_striking for at in own)
            if gaps:  # most rows with the same gaps must add up too
                is_pattern = 2 * len(own) > alike[gaps] and (closes or is_striking)
            else:
                is_only_kind = not self._gaps[list(found)].any() and (len(found) != 2 or is_striking)
                is_pattern = closes and self._last > 2 and (own == [self._last] or is_only_kind)
            if not is_pattern:
                return set(own)
        return set()

    def _judge_labelled(self, labels: dict[int, tuple[Says, str]]) -> None:
        uses = Counter(label for at, (_, label) in labels.items() if at in self._sums)
        for at, (kind, label) in labels.items():
            adds_up = at in self._sums
            if kind == Says.TOTAL or (kind == Says.TOTAL_OR_NAME and self._is_bare[at]):
                self.sure.add(at)
            elif kind == Says.TOTAL_OR_NAME and adds_up:
                self._note(at, self._sums[at].is_whole or self._gaps[at] or not self._words[at])
            elif kind == Says.PERHAPS and adds_up and (self._words[at] < 2 or uses[label] > 1):
                is_closing = at == self._last and len(self._sums) == 1
                self._note(at, self._gaps[at] or uses[label] > 1 or is_closing or self._is_stray(at))
            elif kind == Says.PERHAPS and self._is_bare[at] and at > self._last - _LONGEST_SUMMARY:
                self.sure.add(at)
            elif kind == Says.TOTAL_OR_NAME and self._is_greatest(at):
                self.doubtful.add(at)

    def _is_stray(self, at: int) -> bool:
        """Whether its label stands in a column of dates or numbers."""
        (cells,) = self._body.fetch([int(self._body.rows[at])]).values()
        return any(
            is_numeric and says(cell, []) for cell, is_numeric in zip(cells, self._body.numeric, strict=True)
        )

    def _is_greatest(self, at: int) -> bool:
        return bool(((self._figures[at] >= self._figures.max(axis=0)) & (self._figures[at] > 0)).any())

    def _judge_unlabelled(self) -> None:
        rows, found = self._body.rows, {at: own for at, own in self._sums.items() if at not in self._says}
        cells = self._body.fetch([int(rows[at]) for at in found])
        labels = {
            at: {c for c, n in zip(cells[int(rows[at])], self._body.numeric, strict=True) if not n}
            for at in found
        }
        recurs = len(found) > 1 and bool(set.intersection(*labels.values()))
        digits = sum(own.digits for own in found.values())
        for at, own in found.items():
            is_sole = own.is_striking and len(self._sums) == 1
            is_pattern = (recurs or self._gaps[at]) and len(found) > 1 and digits > 3
            is_closing = self._is_bare[at] and self._last in found and (digits > 1 or own.terms > 2)
            self._note(
                at, is_closing or is_sole or is_pattern or (self._gaps[at] and _is_tiling(found, self._last))
            )
        last = self._last
        if (
            last not in self._sums
            and last not in self._says
            and self._is_bare[last]
            and self._is_bare.sum() == 1
        ):
            if sums.is_mean(self._figures[last], self._others(last)):
                self._note(last, sum(map(sums.significant_digits, self._figures[last])) > 2)
            elif self._is_greatest(last) and last > 1:
                self.doubtful.add(last)

    def _judge_first(self) -> None:
        """A total may come first, under any name."""
        found = sums.sum_of(self._figures[0], self._others(0))
        if found and (found.terms > 2 or 0 in self._says) and found.is_whole:
            self._note(0, found.is_striking or self._says.get(0) in _TOTALS)

    def _judge_summary(self) -> None:
        """Statistics at the end; and whatever follows them, or follows the total of all the rows, as tax may."""
        ending = range(max(self._last - _LONGEST_SUMMARY, 1), self._last + 1)
        for at in ending:
            rest, above = range(at + 1, self._last + 1), self._others(*range(at, self._last + 1))
            is_last_total = at in self.sure and (
                self.sure.isdisjoint(rest) or all(self._is_bare[rest.start :])
            )
            if self._says.get(at) == Says.STATISTIC:
                is_set_off = at in self._breaks or at - 1 in self.sure or self._is_bare[at]
                is_one_of_many = bool(rest) and all(later in self._says for later in rest)
                if not (is_set_off or is_one_of_many or sums.is_mean(self._figures[at], above)):
                    continue
            elif not (is_last_total and sums.sum_of(self._figures[at], above)):
                continue
            self.sure.add(at)
            for later in rest:
                self._note(later, later in self._says or self._is_bare[later])
            return

    def _judge_footer(self) -> None:
        """A few last rows, set off by the only empty one, that lack labels or say what the rows above are."""
        footer = range(min(self._breaks, default=0), self._last + 1)
        if not footer.start > 0 or len(footer) > _LONGEST_SUMMARY:
            return
        is_unlike = self._gaps[footer.start :].all() and not self._gaps[: footer.start].any()
        if is_unlike or any(self._says.get(at) == Says.STATISTIC for at in footer):
            self.doubtful.update(footer)

    def contradicted(self) -> int | None:
        """A closing total that the rows do not add up to: some of them may be parts of others."""
        at = self._last
        is_grand = self._says.get(at) in _TOTALS and at in self.sure and not self.sure & set(range(1, at))
        stated, rows = self._figures[at], self._others()
        if not is_grand or at in self._sums or not stated.any() or sums.is_mean(stated, rows):
            return None
        return None if sums.sum_of(stated, rows, is_rounded=True) else at
