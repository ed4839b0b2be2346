"""Moves that add a condition to a set: and, or, and not."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.moves import (
    EMPTY_COST,
    MOST_HOPS,
    Move,
    may_bridge,
    usual_traits,
)
from everask.answering.proposers.graph_search.negation import denies_its_object, says_nothing_new
from everask.answering.proposers.graph_search.states import State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q

MOST_JOINS, _JOIN_COST = 4, 0.1


def is_compound(condition: State) -> bool:
    return condition.joins > 0 and not isinstance(condition.query, q.Or)


class Joiner:
    def __init__(self, graph: Graph, matches: Matches) -> None:
        self._graph, self._schema = graph, graph.schema
        self._matches, self._question = matches, matches.question

    def joins(self, state: State, conditions: list[State]) -> Iterator[Move]:
        """The members that meet a further condition or, after a word of negation, do not."""
        if (
            state.joins >= MOST_JOINS
            or state.just_ranked
            or not (state.traits or state.missing or self._question.cues["alternative"])
        ):
            return
        if state.named and len(state.mentions) == 1 and not self._question.yes_no and self._is_text(state):
            return  # a value needs no telling apart from its namesakes
        if self._only_soaks(state):
            return
        usual, claims = usual_traits(self._schema, state), state.named and self._question.yes_no
        most_hops = 2 * MOST_HOPS if self._question.cues["negation"] else MOST_HOPS + 1
        if state.chain and state.chain[-1] % 2 == 0 and not may_bridge(self._schema, state.chain[-1]):
            conditions = [other for other in conditions if other.end == state.end]
        fitting = [
            other
            for other in conditions
            if not other.covered & state.covered
            and not other.placed & state.placed
            and (
                other.end in state.traits or usual[other.end] or (claims and other.parts[0].use == Use.CLASS)
            )
            and other is not state
            and not self._only_soaks(other)
            and state.hops + other.hops <= most_hops
        ]
        if not fitting:
            return
        opens = np.minimum([other.open for other in fitting], state.open)
        explained = np.minimum(np.maximum([other.explained for other in fitting], state.explained), opens)
        negations = [span for span in self._question.cues["negation"] if not mask_of(span) & state.placed]
        for index, (other, total) in enumerate(zip(fitting, explained.sum(axis=1).tolist(), strict=True)):
            assert other.end is not None and other.anchor is not None
            credit = state.credit + other.credit - _JOIN_COST
            if total + credit < state.score - 0.05 and not negations:
                continue
            build = partial(self._join, state, other, opens[index], float(usual[other.end]))
            grounds = state.grounds | other.grounds
            only_describes = state.named and other.parts[0].use == Use.HAS and not self._question.yes_no
            only_denied = other.hops > 2 or state.hops + other.hops > MOST_HOPS + 1 or is_compound(other)
            is_idle = state.negation is not None and says_nothing_new(self._schema, state, other)
            is_plain = not (only_describes or only_denied or is_idle or self._meet_too_late(state, other))
            if is_plain and (other.covered or other.ranked or len(other.parts) == 1):
                empty = other.end not in state.traits
                yield Move(
                    total + credit - EMPTY_COST * empty, partial(build, explained[index], None), grounds
                )
            if (
                self._question.cues["alternative"]
                and not only_denied
                and state.covered
                and other.covered
                and not state.named
                and (cue := self._alternative(state, other))
            ):
                yield Move(
                    total + credit + 0.6,
                    partial(self._either, build, explained[index], state, other, cue),
                    grounds,
                )
            for span in negations:
                scope = self._question.scope(span.start)
                if other.anchor[-1] in scope and not mask_of(span) & (state.covered | other.covered):
                    if self._is_misnegated(state, other, span.start):
                        continue
                    after = np.array([at in scope for at in range(len(state.open))])
                    scoped = np.minimum(np.where(after, other.explained, state.explained), opens[index])
                    scoped = np.maximum(scoped, 0.2 * explained[index])
                    yield Move(
                        scoped.sum() + credit + 0.9, partial(build, scoped, span), grounds | mask_of(span)
                    )
                    break

    def _only_soaks(self, state: State) -> bool:
        """Whether it starts from "whatever has a mayor" where the mayor is wanted, and no condition."""
        first = state.parts[0] if state.parts else None
        if not first or first.use != Use.HAS or first.trait % 2 == 0 or state.joins or not state.anchor:
            return False
        is_typed = self._matches.vocabulary.end_classes[first.trait] >= 0
        return bool(is_typed) and not self._question.may_ask_for_presence(state.anchor.start)

    def _is_text(self, state: State) -> bool:
        return bool(len(state.nodes)) and self._graph.store.kinds[state.nodes[0]] > Kind.BLANK

    def _is_misnegated(self, state: State, other: State, negation: int) -> bool:
        strays = is_compound(other) and other.covered & ~mask_of(self._question.scope(negation))
        return (
            bool(strays)
            or says_nothing_new(self._schema, state, other)
            or denies_its_object(self._matches, state, other, negation)
        )

    def _meet_too_late(self, state: State, other: State) -> bool:
        """The routes of hydrofoil sailings in 2024 are not those with one sailing of each kind."""
        if not (state.parent and other.parent and state.chain[-1:] == other.chain[-1:]):
            return False
        if state.parent.named or other.parent.named or not (state.covered and other.covered):
            return False
        is_one_property = other.parts[0].trait in (part.trait for part in state.parts)
        is_one_property &= bool(self._question.cues["listing_and"] or self._question.cues["sameness"])
        return not (is_one_property or self._question.cues["both"] or self._question.cues["additive"])

    def _alternative(self, state: State, other: State) -> range | None:
        """An "or" that stands between the two."""
        assert other.anchor
        cues = (
            cue
            for cue in self._question.cues["alternative"]
            if not mask_of(cue) & (state.covered | state.placed)
        )
        return next(
            (cue for cue in cues if state.anchor and state.anchor.stop <= cue.start < other.anchor.stop), None
        )

    @staticmethod
    def _either(
        build: Callable[..., State], explained: Strengths, state: State, other: State, cue: range
    ) -> State:
        joined = build(explained, None)
        joined.query, joined.sides = q.Or((state.query, other.query)), None
        joined.placed, joined.credit, joined.missing = (
            joined.placed | mask_of(cue),
            joined.credit + 0.6,
            False,
        )
        if [part.trait for part in state.parts] == [part.trait for part in other.parts]:
            joined.parts = state.parts  # one word calls for both
        return joined

    def join(self, state: State, other: State, negation: range | None) -> list[State]:
        """One given condition, if it could hold of the members."""
        if other.end is None or other.covered & state.covered:
            return []
        fit, opens = float(usual_traits(self._schema, state)[other.end]), np.minimum(state.open, other.open)
        if not (fit or other.end in state.traits or self._question.yes_no):
            return []
        return [self._join(state, other, opens, fit, np.minimum(state.explained, opens), negation)]

    def _join(
        self,
        state: State,
        other: State,
        open_: Strengths,
        fit: float,
        explained: Strengths,
        negation: range | None,
    ) -> State:
        return state.but(
            query=q.Without(state.query, other.query) if negation else q.both(state.query, other.query),
            explained=explained,
            open=open_,
            described=np.maximum(state.described, other.described),
            credit=state.credit + other.credit - _JOIN_COST + (0.9 if negation else 0),
            covered=state.covered | other.covered,
            placed=state.placed | other.placed | (mask_of(negation) if negation else 0),
            mentions=state.mentions + other.mentions,
            parts=state.parts + tuple(part._replace(negated=bool(negation)) for part in other.parts),
            hops=max(state.hops, other.hops),
            joins=state.joins + other.joins + 1,
            negation=negation.start if negation else state.negation,
            negated_among=state if negation else state.negated_among,
            missing=state.missing or other.missing,
            fit=min(state.fit, fit),
            sides=None if negation else (state, other),
        )
