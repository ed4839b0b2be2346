"""Hops from the sets that meet the conditions to what is counted or ranked.

The beam seldom finds two such hops, since no word calls for the first.
"""

from functools import cache
from heapq import nlargest

import numpy as np

from everask.answering.proposers.graph_search.states import State
from everask.answering.proposers.graph_search.tools import Tools
from everask.engines.graph.store import Kind

_SOURCES, _WAYS, _NAMED, _BY_WORDS = 6, 2, 0.45, 0.3


class Aim:
    def __init__(self, tools: Tools) -> None:
        schema, matches = tools.graph.schema, tools.matches
        self._schema, self._matches, self._hopper, self._pool = schema, matches, tools.hopper, tools.pool
        question = matches.question
        ranked = [
            at
            for word in filter(question.may_sum_up, question.superlatives)
            for at in question.ranked_nouns(word)
        ]
        self._words = ranked[-1:] or question.focus[-1:] * (question.asks == "count")
        named = matches.named[: schema.first_class, self._words]
        named[1::2] = 0  # a property names its objects, and not its subjects
        self._fits = np.maximum(named, matches.ends[:, self._words]).max(axis=1, initial=0)
        self._ahead = cache(self._best_beyond)

    def _best_beyond(self, step: int) -> float:
        if step % 2 or self._schema.properties[step // 2].kind > Kind.BLANK:
            return 0
        return float((self._fits * (self._schema.likely((step ^ 1,))[: len(self._fits)] > 0.3)).max())

    def _hops(self, state: State, with_detours: bool) -> list[State]:
        back = state.chain[-1] ^ 1 if state.chain else None
        steps = [step for step in state.traits if step < len(self._fits) and step != back]
        fits = [(max(self._fits[step], 0.8 * self._ahead(step) * with_detours), step) for step in steps]
        return [
            hop
            for fit, step in nlargest(_WAYS, fits)
            if fit > _NAMED
            for hop in self._hopper.hop(state, step)
        ]

    def _has_arrived(self, state: State) -> bool:
        return bool(state.naming(self._matches)[self._words].max() > _NAMED)

    def states(self, found: list[State]) -> list[State]:
        if self._fits.max(initial=0) <= _NAMED:
            return []
        sets = [
            s
            for s in found
            if s.parts and len(s.nodes) and not (s.named or s.ranked or self._hopper.ends_in_values(s))
        ]
        # Scores reward a set for soaking up the very words that are still needed.
        sources = nlargest(_SOURCES, sets, key=lambda state: state.credit + _BY_WORDS * state.explained.sum())
        first = self._pool.settle(
            [hop for s in sources if not self._has_arrived(s) for hop in self._hops(s, True)]
        )
        second = self._pool.settle(
            [hop for s in first if not self._has_arrived(s) for hop in self._hops(s, False)]
        )
        return [state for state in first + second if self._has_arrived(state)]
