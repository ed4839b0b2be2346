"""Running the states of one question, and finishing them as queries."""

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from everask.answering.linking import mask_of
from everask.answering.matching import Matches
from everask.answering.states import Part, Proposal, State, Use
from everask.answering.vocabulary import Strengths
from everask.graph import arrays
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph
from everask.graph.store import Kind
from everask.query import algebra as q

BUDGET = 4_000_000
"""How many facts one question may read in large steps."""


class Offer(NamedTuple):
    score: float
    query: q.Query
    state: State
    parts: tuple[Part, ...] = ()
    placed: int = 0


class Pool:
    def __init__(self, graph: Graph, matches: Matches, goal: Nodes | None) -> None:
        self._graph, self._schema, self._goal = graph, graph.schema, goal
        self._matches, self._question = matches, matches.question
        self._walk = graph.walk(BUDGET)
        self._class_rows: dict[tuple[int, ...], Strengths] = {(): np.zeros_like(matches.weights)}

    def settle(self, states: list[State]) -> list[State]:
        """Run a batch of new states, and keep those that say something."""
        found = self._walk.select([state.query for state in states])
        kept = [
            s for s, nodes in zip(states, found, strict=True) if nodes is not None and self._fill(s, nodes)
        ]
        for state, traits in zip(kept, self._walk.traits([state.nodes for state in kept]), strict=True):
            state.traits = frozenset(traits.tolist())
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

    def contrary(self, state: State) -> State | None:
        """The state with the question's subject kept where it was left out, or the reverse."""
        root, query = state.root, state.query
        if not root or len(state.chain) < 2 or state.joins or state.ranked or len(root.nodes) > 1:
            return None
        if isinstance(query, q.Without):
            query = query.source
        elif len(arrays.intersect(np.array(root.nodes, np.int32), state.nodes)):
            query = q.Without(query, self._graph.selection(root.nodes[0]))
        else:
            return None
        nodes = self._walk.select([query])[0]
        return None if nodes is None else replace(state, query=query, nodes=nodes, contrary=True)

    def proposal(self, offer: Offer) -> Proposal:
        state = offer.state
        return Proposal(
            offer.query,
            self._walk.run(offer.query),
            state,
            (*state.parts, *offer.parts),
            state.placed | offer.placed,
        )

    def offers(self, state: State, unasked: bool = False) -> Iterator[Offer]:
        """The ways to finish the state; with `unasked`, also a count that no known word asks for."""
        question = self._question
        if not state.parts:
            return
        if question.yes_no:
            yield Offer(state.score, q.Ask(state.query), state)
            return
        are_figures = len(state.nodes) and self._graph.store.kinds[state.nodes[0]] > Kind.BLANK
        yield Offer(state.score - 0.6 * (question.asks == "count" and not are_figures), state.query, state)
        if question.asks == "count" or question.cues["sum"]:
            yield Offer(state.score, q.Count(state.query), state)
        elif unasked:
            yield Offer(state.score - 0.3, q.Count(state.query), state)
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
                yield Offer(state.score + gain + 0.5 * bool(span), query, state, (part,), mask_of(span))

    def _measures(self, state: State) -> list[tuple[float, int]]:
        """The members' numeric properties that the words left over fit best."""
        schema = self._schema
        steps = [t for t in state.traits if t < schema.first_class and t % 2 == 0]
        steps = [step for step in steps if schema.properties[step // 2].kind == Kind.NUMBER]
        if not steps or not self._walk.affords(state.nodes):
            return []
        gains = (self._matches.named[steps] * state.open - state.explained).max(axis=1) - 0.2
        return nlargest(3, zip(gains.tolist(), steps, strict=True))
