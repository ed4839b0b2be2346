"""A beam search over the query algebra, outward from what the question names."""

from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter, itemgetter
from typing import TypeVar

from everask.answering.proposers.graph_search.aiming import Aim
from everask.answering.proposers.graph_search.joining import MOST_JOINS, is_compound
from everask.answering.proposers.graph_search.moves import Move
from everask.answering.proposers.graph_search.states import Offer, State, Use
from everask.answering.proposers.graph_search.tools import Tools
from everask.language.question import mask_of
from everask.query import algebra as q

_HOPS_BY_ROUND = (32, 18, 10, 5)
_JOINS, _RANKINGS, _NAMES, _FRONTIER, _CONDITIONS, _PROPOSALS = 12, 20, 6, 18, 32, 40
_CROWDING, _PROMISE, _PER_PART, _LIKELY = 0.08, 1, 0.25, 0.5
_SCORE = attrgetter("score")
Scored = TypeVar("Scored", State, Move)
_MANY_PROPERTIES, _MORE_ROOM = 100, 1.6
"""Where there are this many, the words rule out fewer, so more first hops and more readings are kept."""


def _varied(found: Iterable[Scored], behind: int = 0) -> list[Scored]:
    """The best first, but not all from the same words. Those from no words start `behind`."""
    taken, ranked = {0: behind}, list[tuple[float, Scored]]()
    ordered = sorted(found, key=_SCORE, reverse=True)
    for item in ordered:
        before = taken.get(grounds := item.grounds, 0)
        taken[grounds] = before + 1
        # One that lacks a name or number of the best may yet be joined to it.
        is_partial = grounds and grounds != ordered[0].grounds and not grounds & ~ordered[0].grounds
        ranked.append((_CROWDING * before - item.score - _PROMISE * bool(is_partial and before < 3), item))
    return [item for _, item in sorted(ranked, key=itemgetter(0))]


def _narrows(state: State) -> bool:
    """Whether it is one hop from a name, or of the form "whatever has ...", with no hop to what they have."""
    return all(step % 2 for step in state.chain) or bool(state.parent and state.parent.named)


def _groundings(seeds: list[State]) -> int:
    """How many likely names and numbers there are, in words apart."""
    taken = count = 0
    for seed in sorted(seeds, key=attrgetter("credit"), reverse=True):
        if seed.covered and seed.credit > _LIKELY and not seed.covered & taken:
            taken, count = taken | seed.covered, count + 1
    return count + any(seed.parts[0].use == Use.FLAG for seed in seeds if seed.parts)


class Search:
    def __init__(self, tools: Tools, width: int, counts: bool) -> None:
        """`width` multiplies the beam. With `counts`, any set may be counted, whatever the words."""
        self._tools, self._schema, self._question = tools, tools.graph.schema, tools.matches.question
        self._width, self._counts = width, counts
        self._room = _MORE_ROOM if len(self._schema.properties) > _MANY_PROPERTIES else 1
        self._seen: set[tuple[object, int]] = set()
        self._states: list[State] = []

    def run(self, seeds: list[State], variants: bool) -> list[Offer]:
        """With `variants`, both keeping and leaving out the subject are offered, for lessons to decide."""
        fresh, self._states = seeds, list(seeds)
        groundings = _groundings(seeds)
        for number, hops in enumerate(_HOPS_BY_ROUND):
            grown, links = self._hop(fresh, hops, self._room if number == 0 else 1)
            starts = fresh if number == 0 else [s for s in self._states if s.named and not s.joins]
            grown += self._joins([*starts, *grown], groundings, with_wholes=number > 0)
            grown += self._measured([*starts, *grown])
            onward = [
                s for s in grown if s.traits and s not in links and not self._tools.hopper.leads_nowhere(s)
            ]
            fresh = self._best(onward, _FRONTIER)
        aimed = Aim(self._tools).states(self._states)
        self._states += aimed
        self._take(_NAMES, (move for state in aimed for move in self._tools.selector.moves(state)))
        return self._offers(variants)

    def _hop(self, states: list[State], size: int, room: float) -> tuple[list[State], list[State]]:
        """The new states, and those of them that stop at a mediator, and so have gone on already."""
        hops = self._tools.hopper.hops
        grown = self._take(round(size * room), (move for s in states if s.grounds for move in hops(s)))
        grown += self._take(size // 4, (move for s in states if not s.grounds for move in hops(s)))
        links = [state for state in grown if self._schema.mediated[state.chain[-1]] > 0.5]
        return grown + self._take(size * 3 // 4, (move for state in links for move in hops(state))), links

    def _joins(self, states: list[State], groundings: int, with_wholes: bool) -> list[State]:
        joined = list[State]()
        # Those that have hopped onward explain more words, and would crowd out plain lists of conditions.
        latest = [s for s in states if s.covered and not s.named and _narrows(s)]
        for _ in range(min(groundings, MOST_JOINS) - 1):
            joined += (latest := self._join(latest, only_narrowing=True))
        latest = self._join([*states, *joined])
        if with_wholes and self._question.cues["negation"]:
            latest += self._join(self._best([s for s in self._states if not (s.grounds or s.joins)], _NAMES))
        return joined + latest + self._join(latest)

    def _measured(self, states: list[State]) -> list[State]:
        if not (self._question.superlatives or self._question.quantities):
            return []
        unranked = self._best(states, 2 * _FRONTIER)
        ranked = self._take(_RANKINGS, (move for s in unranked for move in self._tools.selector.moves(s)))
        tested = self._best([state for state in ranked if not state.ranked], _NAMES)
        ranked += self._take(_NAMES, (move for s in tested for move in self._tools.selector.moves(s)))
        return ranked + self._settle(self._extremes(ranked))

    def _offers(self, variants: bool) -> list[Offer]:
        contraries = map(self._tools.pool.contrary, self._best(self._states, _PROPOSALS) if variants else [])
        states = [*self._states, *filter(None, contraries)]
        size = round(_PROPOSALS * self._room) * self._width**2
        offers = [
            offer for state in states for offer in self._tools.finisher.offers(state, unasked=self._counts)
        ]
        return nlargest(size, offers, key=lambda offer: offer.score - _PER_PART * len(offer.state.parts))

    def _best(self, states: list[State], size: int) -> list[State]:
        return _varied(dict.fromkeys(states), 4)[: size * self._width]

    def _join(self, states: list[State], only_narrowing: bool = False) -> list[State]:
        if not states:
            return []
        usable = [s for s in self._states if not (s.named or s.just_ranked)]
        usable = [
            s
            for s in usable
            if not only_narrowing or (_narrows(s) and (s.covered or s.parts[0].use == Use.FLAG))
        ]
        plain = [s for s in usable if s.hops <= 2 and not is_compound(s)]
        longest = 2 if self._question.cues["negation"] else 1  # never in an exhibition
        conditions = self._best([s for s in plain if s.chain and (s.covered or s.ranked)], _CONDITIONS)
        conditions += [
            s for s in plain if len(s.parts) <= longest and not (s.chain and (s.covered or s.ranked))
        ]
        for cue in self._question.cues["negation"][-1:]:  # what is denied may take longer to say
            outside = ~mask_of(self._question.scope(cue.start))
            denied = [
                s for s in usable if s.parent and s.covered and not s.covered & outside and s.negation is None
            ]
            conditions += self._best([s for s in denied if s.hops > 2 or is_compound(s)], _NAMES)
        chosen = self._best([s for s in states if s.named], _NAMES) + self._best(
            [s for s in states if not s.named], 2 * _FRONTIER
        )
        return self._take(
            _JOINS * longest,
            (move for state in chosen for move in self._tools.joiner.joins(state, conditions)),
        )

    def _take(self, size: int, moves: Iterable[Move]) -> list[State]:
        wanted, states = size * self._width, list[State]()
        for move in _varied(moves)[: 3 * wanted]:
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
        return [value for state in tops for value in self._tools.hopper.hop(state, state.parts[-1].trait)]

    def _settle(self, states: list[State]) -> list[State]:
        states = self._tools.pool.settle(states)
        self._states += states
        return states
