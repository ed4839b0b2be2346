"""Relations from surface patterns with limited supervision (Obamuyide and Vlachos 2017).

A fact is a *column* (a relation or a pattern) and an entity pair. Its features are the column, the pair, and the
pair's other patterns. Patterns are predicted like relations, so that text without labels teaches the model too.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from everask.progress import Progress, silent
from everask.reading.factorization import FactorizationMachine, Floats

Cell = tuple[int, int]
"""A pair and a relation."""
Indices = NDArray[np.int64]
_RANK, _BATCH, _RATE, _PENALTY, _MOST_PATTERNS = 48, 512, 0.1, 0.01, 40
_FEWEST_STEPS, _MOST_STEPS, _EPOCHS = 60, 3_000, 3


class PatternModel:
    def __init__(
        self, patterns: Sequence[Counter[str]], relations: int, contextual: bool = True, biased: bool = True
    ) -> None:
        """`patterns` has each pair's. Without `contextual` they are only predicted, and if not `biased` either,
        the model is plain matrix factorization (Riedel et al. 2013)."""
        counts = Counter(pattern for own in patterns for pattern in own)
        ids = {pattern: at for at, pattern in enumerate(p for p, count in counts.items() if count > 1)}
        self._relations, self._columns, self._pairs = relations, relations + len(ids), len(patterns)
        self._contextual, self._biased = contextual, biased
        kept = [[(ids[p], n) for p, n in own.most_common() if p in ids][:_MOST_PATTERNS] for own in patterns]
        starts = np.cumsum([0, *map(len, kept)])
        entries = np.array([entry for own in kept for entry in own], np.int64).reshape(-1, 2)
        owners, strengths = np.repeat(np.arange(len(kept)), np.diff(starts)), np.sqrt(entries[:, 1])
        strengths /= np.sqrt(np.bincount(owners, strengths**2))[owners]
        self._context = sparse.csr_array(
            (strengths.astype(np.float32), entries[:, 0], starts), shape=(len(kept), len(ids))
        )
        self._pattern_cells = np.stack([owners, relations + entries[:, 0]], axis=1)
        self._chance = np.random.default_rng(0)
        self._machine = FactorizationMachine(self._columns + self._pairs + len(ids), _RANK, self._chance)

    def _rows(self, pairs: Indices, columns: Indices, hidden: Indices | None = None) -> sparse.csr_array:
        """A column of -1 is left out. So is each row's `hidden` column from its context, lest it predict itself."""
        count, context = len(pairs), self._context[pairs]
        values = context.data * np.float32(self._contextual)
        if hidden is not None:
            values *= self._relations + context.indices != np.repeat(hidden, np.diff(context.indptr))
        ones = np.stack([columns >= 0, np.ones(count)], axis=1).ravel().astype(np.float32)
        own = np.stack([columns.clip(0), self._columns + pairs], axis=1).ravel()
        identity = sparse.csr_array(
            (ones, own, np.arange(count + 1) * 2), shape=(count, self._columns + self._pairs)
        )
        around = sparse.csr_array((values, context.indices, context.indptr), shape=context.shape)
        rows = sparse.hstack([identity, around], format="csr")
        rows.eliminate_zeros()
        return rows

    def _drawn(self, cells: Indices, count: int) -> Indices:
        return cells[self._chance.integers(len(cells), size=count)] if len(cells) else cells

    def fit(
        self, facts: Collection[Cell], refuted: Collection[Cell] = (), progress: Progress = silent
    ) -> "PatternModel":
        """Each observed fact is ranked above an unobserved one with another pair, or with another column."""
        true, false = (np.array(sorted(cells), np.int64).reshape(-1, 2) for cells in (facts, refuted))
        everything = np.concatenate([true, self._pattern_cells])
        observed = np.sort(everything @ [self._columns, 1])
        steps = (
            int(np.clip(_EPOCHS * len(everything) // _BATCH, _FEWEST_STEPS, _MOST_STEPS)) if len(true) else 0
        )
        labelled = min(_BATCH // 2, 1 + 60 * len(true) // max(steps, 1))
        for step in range(steps):
            better = np.concatenate(
                [self._drawn(true, labelled), self._drawn(self._pattern_cells, _BATCH // 2)]
            )
            worse, by_pair = better.copy(), self._chance.random(len(better)) < 0.5
            worse[by_pair, 0] = self._chance.integers(self._pairs, size=by_pair.sum())
            rivals = np.concatenate(
                [self._drawn(true, labelled), self._drawn(self._pattern_cells, _BATCH // 2)]
            )
            worse[~by_pair, 1] = rivals[~by_pair, 1]
            for at, cell in enumerate(self._drawn(false, labelled // 4 + 1)[:labelled]):
                if len(fellows := true[true[:, 1] == cell[1]]):
                    better[at], worse[at] = self._drawn(fellows, 1)[0], cell
            keys = worse @ [self._columns, 1]
            usable = observed.take(observed.searchsorted(keys), mode="clip") != keys
            cells = np.concatenate([better[usable], worse[usable]])
            self._machine.learn(
                self._rows(cells[:, 0], cells[:, 1], np.tile(better[usable, 1], 2)), _RATE, _PENALTY
            )
            if not self._biased:
                self._machine.weights[:] = 0
            progress("Learning patterns", step / steps)
        return self

    def scores(self, pairs: Indices) -> Floats:
        """For each of these pairs, every relation's score: the terms of the prediction that have the relation.

        The rest, such as a pair with its own patterns, tell only how much is written of the pair.
        """
        weights, factors = self._machine.weights, self._machine.factors
        sums = self._rows(pairs, np.full(len(pairs), -1)) @ factors
        scores: Floats = weights[: self._relations] + sums @ factors[: self._relations].T
        return scores
