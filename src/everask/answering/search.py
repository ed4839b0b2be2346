"""A beam search over the query algebra, outward from what the question names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from everask.answering.linking import Mention, mask_of
from everask.answering.matching import Matches
from everask.answering.moves import Move, Moves
from everask.answering.seeds import Seeds
from everask.answering.states import Part, Proposal, State, Use
from everask.answering.vocabulary import Strengths
from everask.graph import arrays
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph
from everask.graph.store import Kind
from everask.query import algebra as q

BUDGET = 4_000_000
"""How many facts one question may read in large steps."""
_HOPS_BY_ROUND = (32, 18, 10, 5)
_JOINS, _RANKINGS, _NAMES, _FRONTIER, _CONDITIONS, _PROPOSALS = 10, 10, 6, 12, 32, 48
_STEERED_WIDTH, _CROWDING, _PER_PART = 4, 0.08, 0.2


class _Offer(NamedTuple):
    score: float
    query: q.Query
    state: State
    parts: tuple[Part, ...] = ()
    placed: int = 0


class Search:
    """With a `goal`, the nodes of a known answer, the beam is wider and leans towards them."""

    def __init__(self, graph: Graph, matches: Matches, gist: Strengths, goal: Nodes | None = None) -> None:
        """`gist` is the likeness of each trait's name to the whole question."""
        self._graph, self._schema, self._matches, self._question = (
            graph,
            graph.schema,
            matches,
            matches.question,
        )
        self._goal, self._width = goal, 1 if goal is None else _STEERED_WIDTH
        self._walk = graph.walk(BUDGET)
        leanings = 0.3 * (gist - 0.25) + 0.15 * matches.hinted(self._question.asks)[1]
        if goal is not None and len(goal):
            arrivals = graph.schema.traits(goal)
            leanings[arrivals[arrivals < graph.schema.first_class] ^ 1] += 0.25
        self._moves = Moves(graph, matches, leanings, steered=goal is not None)
        self._seen: set[tuple[object, int]] = set()
        self._states: list[State] = []
        self._class_rows: dict[tuple[int, ...], Strengths] = {(): np.zeros_like(matches.weights)}

    def run(self, mentions: list[Mention]) -> list[Proposal]:
        moves = self._moves
        fresh = self._settle(Seeds(self._graph, self._matches).all(mentions))
        for number, hops in enumerate(_HOPS_BY_ROUND):
            grown = self._take(hops, (move for state in fresh if state.covered for move in moves.hops(state)))
            grown += self._take(
                hops // 4, (move for state in fresh if not state.covered for move in moves.hops(state))
            )
            links = [state for state in grown if self._schema.mediated[state.chain[-1]] > 0.5]
            grown += self._take(hops * 3 // 4, (move for state in links for move in moves.hops(state)))
            seeds = (
                fresh if number == 0 else [state for state in self._states if state.named and not state.joins]
            )
            joined = self._join([*seeds, *grown])
            joined += self._join(joined)
            grown += joined
            if self._question.superlatives:
                unranked = self._best([*seeds, *grown], 2 * _FRONTIER)
                grown += self._take(_RANKINGS, (move for state in unranked for move in moves.rankings(state)))
            fresh = self._best([state for state in grown if state.traits and state not in links], _FRONTIER)
        finished = [offer for state in self._states for offer in self._finish(state)]
        return [
            Proposal(query, self._walk.run(query), state, (*state.parts, *extra), state.placed | placed)
            for _, query, state, extra, placed in nlargest(
                _PROPOSALS * self._width**2, finished, key=lambda o: o.score - _PER_PART * len(o.state.parts)
            )
        ]

    def _best(self, states: list[State], size: int) -> list[State]:
        """The best states, but not all from the same words."""
        taken: Counter[int] = Counter()
        ranked = []
        for state in sorted(states, key=lambda state: -state.score):
            ranked.append(
                (state.score - _CROWDING * taken[state.covered] - _CROWDING * 4 * (not state.covered), state)
            )
            taken[state.covered] += 1
        return [state for _, state in nlargest(size * self._width, ranked, key=lambda pair: pair[0])]

    def _join(self, states: list[State]) -> list[State]:
        plain = [s for s in self._states if not (s.named or s.joins or s.ranked) and s.hops <= 2]
        longest = 2 if self._question.cues["negation"] else 1  # never in an exhibition
        conditions = self._best([s for s in plain if s.chain and s.covered], _CONDITIONS)
        conditions += [s for s in plain if len(s.parts) <= longest and not (s.chain and s.covered)]
        chosen = self._best([s for s in states if s.named], _NAMES) + self._best(
            [s for s in states if not s.named], 2 * _FRONTIER
        )
        return self._take(_JOINS, (move for state in chosen for move in self._moves.joins(state, conditions)))

    def _take(self, size: int, moves: Iterable[Move]) -> list[State]:
        wanted, states = size * self._width, list[State]()
        for move in nlargest(3 * wanted, moves, key=lambda move: move.score):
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

    def _settle(self, states: list[State]) -> list[State]:
        """Run a batch of new states, and keep those that say something."""
        found = self._walk.select([state.query for state in states])
        kept = [
            s for s, nodes in zip(states, found, strict=True) if nodes is not None and self._fill(s, nodes)
        ]
        for state, traits in zip(kept, self._walk.traits([state.nodes for state in kept]), strict=True):
            state.traits = frozenset(traits.tolist())
        self._states += kept
        return kept

    def _fill(self, state: State, nodes: Nodes) -> bool:
        last = state.parts[-1] if state.parts else None
        hopped = last is not None and last.use in (Use.HOP, Use.FREE) and last.ends is None
        if not hopped and (state.joins or state.ranked) and len(nodes) == len(state.nodes):
            state.idle += 1
        if state.sides and len(nodes) and not state.named:
            for side, other in (state.sides, state.sides[::-1]):
                if not side.covered and side.parts[0].use != Use.FLAG and len(nodes) == len(other.nodes):
                    return False  # a class or property that all have would only soak up a word
        if state.named and not len(nodes) and not self._question.yes_no:
            return False
        if len(nodes) or hopped:
            state.classes = self._classes(state, nodes)
            state.described = np.maximum(state.described, state.classes)
            state.explained = np.maximum(state.explained, state.classes * state.open)
        if last and hopped:
            state.parts = (*state.parts[:-1], last._replace(ends=state.classes))
        state.nodes = nodes
        state.score = float(state.explained.sum()) + state.credit - 0.1 * (not len(nodes))
        if self._goal is not None and len(nodes):
            state.score += 2 * len(arrays.intersect(nodes, self._goal)) / (len(nodes) + len(self._goal))
        return True

    def _classes(self, state: State, nodes: Nodes) -> Strengths:
        if not len(nodes):
            row: Strengths = self._matches.ends[state.chain[-1]]
            return row
        classes = self._schema.common_classes(nodes)
        if classes not in self._class_rows:
            self._class_rows[classes] = self._matches.named[list(classes)].max(axis=0)
        row = self._class_rows[classes]
        if state.named and state.anchor and not state.joins:  # only a word beside a name says what it is
            positions = np.arange(len(row))
            return row * (
                (positions >= state.anchor.start - 2) & (positions <= state.anchor.stop) & (row > 0.55)
            )
        return row

    def _finish(self, state: State) -> Iterator[_Offer]:
        question = self._question
        if not state.parts:
            return
        if question.yes_no:
            yield _Offer(state.score, q.Ask(state.query), state)
            return
        are_figures = len(state.nodes) and self._graph.store.kinds[state.nodes[0]] > Kind.BLANK
        yield _Offer(state.score - 0.6 * (question.asks == "count" and not are_figures), state.query, state)
        if question.asks == "count" or question.cues["sum"]:
            yield _Offer(state.score, q.Count(state.query), state)
        functions: list[tuple[q.Function, range]] = [
            ("average", span) for span in question.cues["average"][:1]
        ]
        functions += [("sum", span) for span in question.cues["sum"][:1]]
        if question.asks in ("count", "amount") and not functions and len(state.nodes) > 1:
            functions.append(("sum", range(0)))
        for function, span in functions:
            for gain, step in self._measures(state):
                query = q.Aggregate(function, state.query, self._graph.store.steps[step])
                part = Part(step, Use.MEASURE, span or None)
                yield _Offer(state.score + gain + 0.5 * bool(span), query, state, (part,), mask_of(span))

    def _measures(self, state: State) -> list[tuple[float, int]]:
        """The members' numeric properties that the words left over fit best."""
        schema = self._schema
        steps = [t for t in state.traits if t < schema.first_class and t % 2 == 0]
        steps = [step for step in steps if schema.properties[step // 2].kind == Kind.NUMBER]
        if not steps or not self._walk.affords(state.nodes):
            return []
        gains = (self._matches.named[steps] * state.open - state.explained).max(axis=1) - 0.2
        return nlargest(3, zip(gains.tolist(), steps, strict=True))
