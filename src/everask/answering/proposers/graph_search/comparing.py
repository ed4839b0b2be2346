"""Moves that test one figure of each member against another, as in "stock below the reorder level"."""

from collections.abc import Iterator
from functools import partial
from heapq import nlargest
from itertools import product

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.measuring import Measurer, Option
from everask.answering.proposers.graph_search.moves import Move
from everask.answering.proposers.graph_search.states import Part, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.contrasts import Contrast
from everask.language.question import mask_of
from everask.query import algebra as q

_CALLED, _CREDIT, _PER_STEP, _REACH = 0.45, 0.5, 0.1, 7
_Side = tuple[float, int, Option]
"""How strongly a word calls for a figure, and that word's position."""


class Comparer:
    def __init__(self, graph: Graph, matches: Matches, measurer: Measurer) -> None:
        self._schema, self._matches, self._measurer = graph.schema, matches, measurer
        self._question = matches.question

    def moves(self, state: State) -> Iterator[Move]:
        for contrast in self._question.own_contrasts[:2]:
            if (
                state.named
                or state.ranked
                or mask_of(contrast.cue) & state.covered
                or self._is_scaled(contrast)
            ):
                continue
            options = [*self._measurer.options(state), *self._neighbours(state)]
            for first, second in product(*(self._called(state, options, s) for s in self._sides(contrast))):
                paths = first[2].path, second[2].path
                if paths[0] != paths[1] and self._is_date(first[2]) == self._is_date(second[2]):
                    score = state.score + first[0] + second[0] + _CREDIT
                    yield Move(score, partial(self._tested, state, contrast, first, second), state.grounds)

    def _is_scaled(self, contrast: Contrast) -> bool:
        """As in "more than twice the cost", which the algebra cannot say."""
        question = self._question
        later = (
            n.span.start for n in question.quantities if n.span.start >= contrast.cue.stop and not n.period
        )
        between = range(contrast.cue.stop, next(later, contrast.cue.stop + _REACH) + 1)
        return len(between) < _REACH and not any(question.parts_clauses(at) for at in between)

    def _sides(self, contrast: Contrast) -> tuple[range, range]:
        cue, size = contrast.cue, len(self._question.words)
        return range(max(cue.start - _REACH, 0), cue.start), range(cue.stop, min(cue.stop + _REACH, size))

    def _is_date(self, option: Option) -> bool:
        return option.kind == "value" and self._schema.properties[option.path[-1] // 2].kind != Kind.NUMBER

    def _neighbours(self, state: State) -> Iterator[Option]:
        """The figures of the one thing that each member points to."""
        schema, is_figure = self._schema, self._matches.vocabulary.is_figure
        for step in sorted(state.traits):
            if (
                step < schema.first_class
                and step % 2 == 0
                and not (schema.branches(step) or schema.held(step))
            ):
                onward = np.flatnonzero(schema.likely((step ^ 1,))[: schema.first_class] > 0.3).tolist()
                for figure in (way for way in onward if is_figure(way) and way not in state.traits):
                    yield Option((step, figure), "value", self._matches.named[[figure]])

    def _called(self, state: State, options: list[Option], side: range) -> list[_Side]:
        found = []
        for option in options if side else ():
            strengths = (option.strengths[0] * state.open)[side.start : side.stop]
            if option.kind != "count" and strengths.max() > _CALLED:
                cost = _PER_STEP * (len(option.path) - 1 + (option.kind == "total"))
                found.append((float(strengths.max()) - cost, side.start + int(strengths.argmax()), option))
        return nlargest(2, found, key=lambda side: side[0])

    def _tested(self, state: State, contrast: Contrast, *sides: _Side) -> State:
        explained, parts, measures = state.explained.copy(), list[Part](), list[q.Measure]()
        for (strength, at, option), words in zip(sides, self._sides(contrast), strict=True):
            explained[at] = max(explained[at], strength)
            parts.append(self._measurer.part(state, option, Use.AGAINST, contrast.cue)._replace(clause=words))
            measures.append(
                self._measurer.measure(state, option, "sum" if option.kind == "total" else "maximum")
            )
        test = q.Against(contrast.date_sign if measures[0].dates else contrast.sign, measures[1])
        return state.but(
            query=q.Having(state.query, measures[0], test),
            explained=explained,
            credit=state.credit + _CREDIT,
            covered=state.covered | mask_of(contrast.cue),
            parts=(*state.parts, *parts),
            sides=None,
        )
