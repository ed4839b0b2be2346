"""Running the states of one question."""

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.states import Offer, Proposal, State, Use
from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph
from everask.query import algebra as q

BUDGET = 4_000_000
"""How many facts one question may read in large steps."""


class Pool:
    def __init__(self, graph: Graph, matches: Matches, goal: Nodes | None, rough: bool) -> None:
        self._graph, self._schema, self._goal = graph, graph.schema, goal
        self._matches, self._question = matches, matches.question
        self._walk = graph.walk(BUDGET, rough)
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
        earlier = [part[:2] for part in state.parts[-2:-1]]
        if not len(nodes) and last and last.use == Use.COMPARE and state.sides and last[:2] in earlier:
            return False  # bounds on one figure that contradict each other are about two things
        if not len(nodes) and last and last.use == Use.TEXT and len(state.parts) == 1:
            return False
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
        return None if nodes is None else state.but(query=query, nodes=nodes, contrary=True)

    def proposal(self, offer: Offer) -> Proposal | None:
        state, found = offer.state, self._walk.attempt(offer.query)
        return found and Proposal(
            offer.query, found[0], state, (*state.parts, *offer.parts), state.placed | offer.placed
        )
