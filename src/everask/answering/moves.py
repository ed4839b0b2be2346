"""The ways to grow a reading: hop, join, negate and rank.

A move is offered with a rough score and built only if the beam takes it.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from everask.answering.course import Course
from everask.answering.matching import Matches
from everask.answering.negation import denies_its_object, says_nothing_new
from everask.answering.states import Part, State, Use
from everask.answering.vocabulary import Strengths
from everask.graph import arrays
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph
from everask.graph.names import Role
from everask.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q

MOST_HOPS, MOST_JOINS = 3, 4
_HOP_COST, _JOIN_COST, _EMPTY_COST = 0.3, 0.1, 0.25
_STEPS_PER_STATE, _MANY_STEPS = (40, 8), 24
"""For a first hop, and for a later one."""


class Move(NamedTuple):
    score: float
    build: Callable[[], State]
    grounds: int
    """Those of the state that it makes."""


def top_only(gains: Strengths) -> Strengths:
    """Each row's greatest gain alone, as one part seldom accounts for two words."""
    kept: Strengths = gains * (np.arange(gains.shape[1]) == gains.argmax(axis=1, keepdims=True))
    return kept


class Moves:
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

    def _usual(self, state: State) -> Strengths:
        """For each trait, its share among things like the members."""
        if not state.named and state.end is not None:
            return self._schema.likely((state.end,))
        classes = self._schema.common_classes(state.nodes)
        parents = (
            self._schema.class_traits[iri] for c in classes[:1] for iri in self._schema.class_info(c).parents
        )
        return self._schema.likely((*classes[:1], *parents) or tuple(sorted(state.traits)[:6]))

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
        if state.chain and state.chain[-1] % 2 == 0 and not self._may_bridge(state.chain[-1]):
            may_return = self._sameness or state.just_ranked or self._course
            steps = [step for step in steps if step == state.chain[-1] ^ 1 and may_return]
        elif state.chain and not self._may_return(state):
            steps = [step for step in steps if step != state.chain[-1] ^ 1]
        present = len(steps)
        if (state.named and state.root and state.root.quality > 0.6) or (
            state.just_ranked and state.classes is not None
        ):
            absent = self._called[self._usual(state)[self._called] > 0].tolist()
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
            scores[present:] -= np.where(worthy, _EMPTY_COST, np.inf)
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
            return [] if test.per else steps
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
        return self.ends_in_values(state) and not self._may_bridge(state.chain[-1]) and not may_return

    def _may_bridge(self, step: int) -> bool:
        """Whether its values can link it to another property. That two figures are equal is chance."""
        info = self._schema.properties[step // 2]
        return info.kind <= Kind.BLANK or (info.kind == Kind.TEXT and info.objects > 3)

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
        if step not in state.traits and not (state.named and self._usual(state)[step]):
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
            - _EMPTY_COST * missing,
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
        usual, claims = self._usual(state), state.named and self._question.yes_no
        most_hops = 2 * MOST_HOPS if self._question.cues["negation"] else MOST_HOPS + 1
        if state.chain and state.chain[-1] % 2 == 0 and not self._may_bridge(state.chain[-1]):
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
            only_denied = other.hops > 2 or state.hops + other.hops > MOST_HOPS + 1 or self.is_compound(other)
            is_idle = state.negation is not None and says_nothing_new(self._schema, state, other)
            is_plain = not (only_describes or only_denied or is_idle or self._meet_too_late(state, other))
            if is_plain and (other.covered or other.ranked or len(other.parts) == 1):
                empty = other.end not in state.traits
                yield Move(
                    total + credit - _EMPTY_COST * empty, partial(build, explained[index], None), grounds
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

    @staticmethod
    def is_compound(condition: State) -> bool:
        return condition.joins > 0 and not isinstance(condition.query, q.Or)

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
        strays = self.is_compound(other) and other.covered & ~mask_of(self._question.scope(negation))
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
        is_one_property &= bool(self._question.cues["listing_and"] or self._sameness)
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
        fit, opens = float(self._usual(state)[other.end]), np.minimum(state.open, other.open)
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
