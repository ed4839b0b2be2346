"""Moves along a property."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.course import Course
from everask.answering.proposers.graph_search.moves import (
    EMPTY_COST,
    MOST_HOPS,
    Move,
    may_bridge,
    top_only,
    usual_traits,
)
from everask.answering.proposers.graph_search.states import Part, State, Use
from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.engines.graph.store import Kind
from everask.query import algebra as q

_HOP_COST = 0.3
_STEPS_PER_STATE, _MANY_STEPS = (40, 8), 24
"""For a first hop, and for a later one."""


class Hopper:
    def __init__(self, graph: Graph, matches: Matches, gist: Strengths, goal: Nodes | None) -> None:
        """`gist` is the likeness of each trait's name to the whole question; `goal` is a known answer."""
        self._graph, self._schema, self._matches = graph, graph.schema, matches
        self.leanings = 0.3 * (gist - 0.25) + 0.15 * matches.hinted(matches.question.asks)[1]
        self._course = None if goal is None else Course(graph, goal)
        self._question = question = matches.question
        self._best, self._beyond = np.array(matches.best, np.float32), cache(self._onward)
        self._called = np.flatnonzero(
            np.maximum(matches.named[: len(matches.ends)], matches.ends).max(axis=1) > 0.45
        )
        self._sameness = bool(question.cues["sameness"])
        operators = (question.superlatives, question.cues["sum"], question.cues["average"])
        sums_up = question.yes_no or question.asks == "count" or any(operators)
        self._keeps_subject = sums_up and not question.cues["others"] and not self._sameness

    def _onward(self, step: int) -> Strengths:
        """How strongly each word names a step beyond a mediator."""
        beyond = np.flatnonzero(self._schema.likely((step ^ 1,))[: self._schema.first_class])
        row: Strengths = self._matches.named[beyond].max(axis=0, initial=0)
        return row

    def hops(self, state: State) -> Iterator[Move]:
        schema, matches = self._schema, self._matches
        if state.hops >= MOST_HOPS or len(state.chain) > 2 * MOST_HOPS:
            return
        spent = state.hops >= 2 and (self._best * state.open - state.explained).max() < 0.2
        if spent and not self._sameness and not self._course:
            return  # no word is left that could call for another
        steps = [t for t in state.traits if t < schema.first_class and t not in matches.vocabulary.key_steps]
        steps = steps if state.named else [step for step in steps if step not in matches.vocabulary.typing]
        turned_back = state.chain and (
            state.chain[-2:] == (state.chain[-1] ^ 1, state.chain[-1]) or not state.covered
        )
        if turned_back and not state.ranked:
            steps = [step for step in steps if step != state.chain[-1] ^ 1]  # that would lead nowhere new
        if len(state.parts) == 1 and state.parts[0].use in (Use.COMPARE, Use.FLAG):
            steps = [step for step in steps if step != state.end]
        if state.chain and state.chain[-1] % 2 == 0 and not may_bridge(self._schema, state.chain[-1]):
            may_return = self._sameness or state.just_ranked or self._course
            steps = [step for step in steps if step == state.chain[-1] ^ 1 and may_return]
        elif state.chain and not self._may_return(state):
            steps = [step for step in steps if step != state.chain[-1] ^ 1]
        present = len(steps)
        if (state.named and state.root and state.root.quality > 0.6) or (
            state.just_ranked and state.classes is not None
        ):
            absent = self._called[usual_traits(self._schema, state)[self._called] > 0].tolist()
            steps += [step for step in absent if step not in state.traits]
        if state.parts and isinstance(test := state.query, q.Having | q.Top):
            steps = self._after_test(state, test, steps)
            present = sum(step in state.traits for step in steps)
        if not steps:
            return
        indices = np.array(steps)
        named = matches.named[indices] * state.open
        direct = top_only(np.maximum(named - state.explained, 0) * self._turn(state))
        others = np.maximum(matches.ends[indices] * state.open, 0.4 * named) * (direct == 0)
        gains = direct + top_only(np.maximum(others - state.explained, 0))
        scores = gains.sum(axis=1) + self.leanings[indices] - _HOP_COST + self._waived(state, -1)
        if len(links := np.flatnonzero(schema.mediated[indices] > 0.5)):
            ahead = np.array([self._beyond(steps[index]) for index in links.tolist()]) * state.open
            scores[links] += 0.8 * (ahead - state.explained - gains[links]).max(axis=1, initial=0)
        if present < len(steps):  # a gap is worth reporting only if nothing that is there fits as well
            bar = scores[:present].max(initial=0) if len(steps) > _MANY_STEPS else -np.inf
            worthy = (gains[present:].max(axis=1) > 0.45) & (scores[present:] > bar + 0.2)
            scores[present:] -= np.where(worthy, EMPTY_COST, np.inf)
        if state.chain and (back := state.chain[-1] ^ 1) in steps:
            scores[steps.index(back)] += self._waived(state, back) - self._waived(state, -1)
        if self._course:
            scores[:present] += self._course.pulls(state.nodes, steps[:present], first=state.named)
        ranked = sorted(zip(scores.tolist(), range(len(steps)), strict=True), reverse=True)
        for score, index in ranked[: _STEPS_PER_STATE[bool(state.chain)]]:
            if score > -np.inf:
                build = partial(self._hop, state, steps[index], gains[index], present)
                yield Move(state.score + score, build, state.grounds)

    def _may_return(self, state: State) -> bool:
        """From late trips to their drivers, and back to all their trips, only if trips are mentioned twice."""
        start = state.parent
        if not start or start.named or len(start.nodes) < 2 or (state.root and state.root.role != Role.VALUE):
            return True
        if self._sameness or self._course or not isinstance(state.query, q.Follow) or state.ranked:
            return True
        return start.classes is None or int((start.classes > 0.6).sum()) > 1

    def _after_test(self, state: State, test: q.Having | q.Top, steps: list[int]) -> list[int]:
        if isinstance(test, q.Top):
            return steps
        if test.measure.function != "sum" or self._question.cues["sum"]:
            return steps
        # "Drivers paid over 17" are not all the drivers of a depot whose rates add up to that.
        return [step for step in steps if self._graph.store.steps[step] != test.measure.path[0]]

    def ends_in_values(self, state: State) -> bool:
        is_forward = bool(state.chain) and state.chain[-1] % 2 == 0
        return is_forward and self._schema.properties[state.chain[-1] // 2].kind > Kind.BLANK

    def leads_nowhere(self, state: State) -> bool:
        """Figures link nothing, so they need no place in the beam."""
        may_return = self._sameness or state.just_ranked or self._course or state.parts[-1].use == Use.FREE
        return self.ends_in_values(state) and not may_bridge(self._schema, state.chain[-1]) and not may_return

    def _turn(self, state: State) -> Strengths:
        """Less for a word that has to wait for words bound more tightly to the name."""
        turn, waiting = np.ones_like(state.open), 0.0
        for at in self._matches.nesting(state.anchor) if state.covered and state.anchor else ():
            turn[at] = max(0.6, 1 - 0.15 * waiting)
            waiting += max(0, self._matches.best[at] * state.open[at] - 1.5 * state.explained[at])
        return turn

    def _is_free(self, state: State, step: int) -> bool:
        if state.just_ranked:
            return state.parts[-1].trait == step
        if state.chain and step in self._schema.held(state.chain[-1]):
            return True
        if (
            len(state.parts) == 1
            and state.parts[0].use == Use.COMPARE
            and state.end in self._schema.held(step ^ 1)
        ):
            return True
        is_value = state.named and state.root is not None and state.root.role == Role.VALUE
        return is_value and self._schema.properties[step // 2].identifies

    def _waived(self, state: State, step: int) -> float:
        """How much of a hop's cost it need not earn by a word."""
        if not state.covered and not state.ranked:
            return (
                0.1 if self._question.cues["negation"] else -0.2
            )  # a hop from a whole class is seldom meant
        if not state.chain:
            return 0.25 if state.named and state.root and state.root.role == Role.VALUE else 0
        if state.chain[-1] == step ^ 1:
            alike_in = self._question.alike_in
            fits = self._matches.named[step, alike_in].max() if alike_in else 0.8
            return 0.7 * float(fits) - 0.1 if self._sameness else -0.1
        return 0.25 if self._schema.mediated[state.chain[-1]] > 0.5 else 0

    def hop(self, state: State, step: int) -> list[State]:
        """One given step, if the members have it or things like them do."""
        if step not in state.traits and not (state.named and usual_traits(self._schema, state)[step]):
            return []
        naming = np.maximum(self._matches.named[[step]], self._matches.ends[[step]]) * state.open
        return [
            self._hop(state, step, top_only(np.maximum(naming - state.explained, 0))[0], len(state.traits))
        ]

    def _hop(self, state: State, step: int, gains: Strengths, choices: int) -> State:
        free, mediated = self._is_free(state, step), self._schema.mediated
        query: q.Selection = q.Follow(self._graph.store.steps[step], state.query)
        if self._leaves_subject_out(state, step):
            assert state.root
            query = q.Without(query, self._graph.selection(state.root.nodes[0]))
        returns = bool(state.chain) and state.chain[-1] == step ^ 1
        part = Part(step, Use.FREE if free else Use.HOP, state.anchor, len(state.chain), returns, choices)
        missing = step not in state.traits
        return state.but(
            query=query,
            explained=state.explained + gains,
            credit=state.credit
            - _HOP_COST
            + self._waived(state, step)
            + self.leanings[step]
            - EMPTY_COST * missing,
            parts=(*state.parts, part),
            chain=(*state.chain, step),
            end=step ^ 1,
            hops=state.hops + (not free and mediated[step] <= 0.5),
            named=False,
            missing=missing,
            parent=state,
            sides=None,
        )

    def _leaves_subject_out(self, state: State, step: int) -> bool:
        """Films by the director of X are other films, and nobody is their own partner in a marriage."""
        root, store = state.root, self._graph.store
        if not root or root.role == Role.VALUE or not state.chain:
            return False
        retraces = step ^ 1 in state.chain or step == state.chain[-1]
        through_link = self._schema.mediated[state.chain[-1]] > 0.5
        if not (self._sameness or through_link or (retraces and not self._keeps_subject)):
            return False
        return len(arrays.intersect(store.follow(np.array(root.nodes, np.int32), step ^ 1), state.nodes)) > 0
