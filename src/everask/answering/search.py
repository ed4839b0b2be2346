"""A beam search over the query algebra, outward from what the question names."""

from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter

from everask.answering.finishing import Finisher
from everask.answering.matching import Matches
from everask.answering.measuring import Measurer
from everask.answering.moves import Move, Moves
from everask.answering.pool import Pool
from everask.answering.states import Offer, State
from everask.graph.schema import Schema
from everask.query import algebra as q

_HOPS_BY_ROUND = (32, 18, 10, 5)
_JOINS, _RANKINGS, _NAMES, _FRONTIER, _CONDITIONS, _PROPOSALS = 12, 20, 6, 18, 32, 40
_CROWDING, _PER_PART = 0.08, 0.25
_SCORE = attrgetter("score")
_MANY_PROPERTIES, _MORE_ROOM = 100, 1.6
"""Where there are this many, the words rule out fewer, so more first hops and more readings are kept."""


class Search:
    def __init__(
        self,
        schema: Schema,
        matches: Matches,
        moves: Moves,
        measurer: Measurer,
        pool: Pool,
        finisher: Finisher,
        width: int,
        counts: bool,
    ) -> None:
        """`width` multiplies the beam. With `counts`, any set may be counted, whatever the words."""
        self._schema, self._question, self._moves, self._pool = schema, matches.question, moves, pool
        self._measurer, self._finisher = measurer, finisher
        self._width, self._counts = width, counts
        self._room = _MORE_ROOM if len(schema.properties) > _MANY_PROPERTIES else 1
        self._seen: set[tuple[object, int]] = set()
        self._states: list[State] = []

    def run(self, seeds: list[State], variants: bool) -> list[Offer]:
        """With `variants`, both keeping and leaving out the subject are offered, for lessons to decide."""
        moves, negates = self._moves, bool(self._question.cues["negation"])
        fresh, self._states = seeds, list(seeds)
        for number, hops in enumerate(_HOPS_BY_ROUND):
            size = hops if number else round(hops * self._room)
            grown = self._take(size, (move for state in fresh if state.grounds for move in moves.hops(state)))
            grown += self._take(
                hops // 4, (move for state in fresh if not state.grounds for move in moves.hops(state))
            )
            links = [state for state in grown if self._schema.mediated[state.chain[-1]] > 0.5]
            grown += self._take(hops * 3 // 4, (move for state in links for move in moves.hops(state)))
            seeds = (
                fresh if number == 0 else [state for state in self._states if state.named and not state.joins]
            )
            wholes = [s for s in self._states if number and negates and not s.grounds and not s.joins]
            joined = self._join([*seeds, *grown]) + (self._join(self._best(wholes, _NAMES)) if wholes else [])
            joined += self._join(joined)
            grown += joined
            if self._question.superlatives or self._question.quantities:
                unranked = self._best([*seeds, *grown], 2 * _FRONTIER)
                ranked = self._take(
                    _RANKINGS, (move for state in unranked for move in self._measurer.moves(state))
                )
                grown += ranked + self._settle(self._extremes(ranked))
            fresh = self._best([state for state in grown if state.traits and state not in links], _FRONTIER)
        contraries = map(self._pool.contrary, self._best(self._states, _PROPOSALS) if variants else [])
        states = [*self._states, *filter(None, contraries)]
        size = round(_PROPOSALS * self._room) * self._width**2
        offers = [offer for state in states for offer in self._finisher.offers(state, unasked=self._counts)]
        unranked = self._best([state for state in states if not state.ranked], _FRONTIER)
        tabled = dict.fromkeys([*self._best(states, _FRONTIER + _NAMES), *unranked])
        offers += [offer for state in tabled for offer in self._finisher.tables(state)]
        return nlargest(size, offers, key=lambda offer: offer.score - _PER_PART * len(offer.state.parts))

    def _best(self, states: list[State], size: int) -> list[State]:
        """The best states, but not all from the same words."""
        taken, ranked = {0: 4}, dict[State, float]()  # those from no words start behind
        for state in sorted(states, key=_SCORE, reverse=True):
            before = taken.get(grounds := state.grounds, 0)
            ranked[state], taken[grounds] = _CROWDING * before - state.score, before + 1
        return sorted(ranked, key=ranked.__getitem__)[: size * self._width]

    def _join(self, states: list[State]) -> list[State]:
        plain = [
            s
            for s in self._states
            if not (s.named or s.just_ranked) and (not s.joins or isinstance(s.query, q.Or)) and s.hops <= 2
        ]
        longest = 2 if self._question.cues["negation"] else 1  # never in an exhibition
        conditions = self._best([s for s in plain if s.chain and (s.covered or s.ranked)], _CONDITIONS)
        conditions += [
            s for s in plain if len(s.parts) <= longest and not (s.chain and (s.covered or s.ranked))
        ]
        chosen = self._best([s for s in states if s.named], _NAMES) + self._best(
            [s for s in states if not s.named], 2 * _FRONTIER
        )
        return self._take(
            _JOINS * longest, (move for state in chosen for move in self._moves.joins(state, conditions))
        )

    def _take(self, size: int, moves: Iterable[Move]) -> list[State]:
        wanted, states = size * self._width, list[State]()
        for move in sorted(moves, key=_SCORE, reverse=True)[: 3 * wanted]:
            state = move.build()
            key = (
                frozenset(state.query.parts) if isinstance(state.query, q.And) else state.query,
                state.covered,
            )
            if key not in self._seen:
                self._seen.add(key)
                states.append(state)
                if len(states) == wanted:
                    break
        return self._settle(states)

    def _extremes(self, ranked: list[State]) -> list[State]:
        """The highest price itself, beside what has it."""
        tops = [
            state for state in self._best(ranked, 4) if state.just_ranked and state.parts[-1].ends is None
        ]
        return [value for state in tops for value in self._moves.hop(state, state.parts[-1].trait)]

    def _settle(self, states: list[State]) -> list[State]:
        states = self._pool.settle(states)
        self._states += states
        return states
