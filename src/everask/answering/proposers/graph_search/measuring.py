"""The figures by which a set's members can be ranked or tested."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.states import Part, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.query import algebra as q

_TOTALS_PER_STEP = 2


class Option(NamedTuple):
    """A figure of each member: its own value, the count of what a step leads to, or their total."""

    path: tuple[int, ...]
    kind: str
    strengths: Strengths
    """A row for each part that it adds: how strongly each word calls for that."""


def _is_narrowed(state: State) -> bool:
    return bool(state.covered or state.joins or state.parts[0].use == Use.FLAG)


class Measurer:
    def __init__(self, graph: Graph, matches: Matches) -> None:
        self._graph, self._schema = graph, graph.schema
        self._matches, self._question = matches, matches.question
        self._plain = np.ones_like(matches.weights)
        self._plain[[word.position for word in self._question.superlatives]] = 0
        distinct = [span.stop for span in self._question.cues["distinct"]]
        self._several = np.array(
            [
                self._question.is_plural(at) or at in distinct or at - 1 in distinct
                for at in range(len(self._plain))
            ]
        )
        """The words for values that may be counted."""
        self.along = cache(lambda step: list(self._options_along(step)))

    def options(self, state: State) -> list[Option]:
        traits = state.traits
        if state.chain and self._matches.vocabulary.is_figure(step := state.chain[-1]):
            info = self._schema.properties[step // 2]  # figures form groups only where many things share them
            traits = traits & {step ^ 1} if 3 * info.objects < 2 * info.count else frozenset()
        elif (
            state.chain and state.end is not None and state.end % 2
        ):  # a value may also be another's, by chance
            is_text = self._schema.properties[state.end // 2].kind == Kind.TEXT
            traits = frozenset(t for t in traits if not is_text or self._schema.likely((state.end,))[t] > 0.3)
        return [
            option
            for step in sorted(traits)
            if step < self._schema.first_class and step not in self._matches.vocabulary.typing
            for option in self.along(step)
        ]

    def _options_along(self, step: int) -> Iterator[Option]:
        schema, named, is_figure = self._schema, self._matches.named, self._matches.vocabulary.is_figure
        if is_figure(step):
            yield Option((step,), "value", named[[step]])
        for figure in filter(is_figure, schema.held(step)):
            yield Option((step, figure), "value", np.maximum(named[[step]], named[[figure]]))
        if schema.branches(step) and not is_figure(step):
            things = np.maximum(named[step] * (0.7 if step % 2 else 1), self._matches.ends[step])
            yield Option((step,), "count", things[None])
            if step % 2 == 0 and schema.mediated[step] < 0.5:
                return  # totals are over the rows that point to a thing
            own = schema.likely((step,))
            ways_in = (way for way in np.flatnonzero(own[: schema.first_class]).tolist() if way % 2)
            reached_directly = {self._matches.vocabulary.end_classes[way] for way in ways_in} - {-1}
            for onward in np.flatnonzero(schema.likely((step ^ 1,))[: schema.first_class] > 0.3).tolist():
                # A clinic's visits are those of its vets.
                further = np.maximum(
                    self._matches.ends[onward], named[onward] * self._several * (onward % 2 == 0)
                )
                if onward == step ^ 1 or own[onward] or schema.properties[onward // 2].kind > Kind.TEXT:
                    continue
                if self._matches.vocabulary.end_classes[onward] in reached_directly:
                    continue  # a keeper's hives are not those that she harvested
                if (onward % 2 == 0 or schema.branches(onward)) and (further - things).max() > 0.6:
                    yield Option((step, onward), "count", further[None])
                if onward % 2 and schema.properties[onward // 2].kind <= Kind.BLANK:
                    yield from self._totals((step, onward), further, least=0.6)
            yield from self._totals((step,), things, least=0.15 if self._numbers(step) else -1)

    def _numbers(self, trait: int) -> list[int]:
        """The steps to numbers that things with the trait have."""
        likely = np.flatnonzero(self._schema.likely((trait,)) > 0.3).tolist()
        figures = filter(self._matches.vocabulary.is_figure, likely)
        return [step for step in figures if self._schema.properties[step // 2].kind == Kind.NUMBER]

    def _totals(self, path: tuple[int, ...], things: Strengths, least: float) -> Iterator[Option]:
        named, own = self._matches.named, self._schema.likely(path[:1])
        numbers = [
            t for t in self._numbers(path[-1] ^ 1) if not own[t] and (named[t] * self._plain).max() > least
        ]
        for number in sorted(numbers, key=lambda t: -named[t].max())[:_TOTALS_PER_STEP]:
            yield Option((*path, number), "total", np.stack([named[number], things]))

    def measure(self, state: State, option: Option, function: q.Function) -> q.Measure:
        dates = option.kind == "value" and self._schema.properties[option.path[-1] // 2].kind != Kind.NUMBER
        steps = tuple(self._graph.store.steps[step] for step in option.path)
        return q.Measure(
            steps, "count" if option.kind == "count" else function, dates, *self._within(state, option.path)
        )

    def _within(self, state: State, path: tuple[int, ...]) -> tuple[q.Selection | None, int]:
        """After hops from some things, a measure that goes back counts those things alone."""
        parent = state.parent
        if not parent or state.chain[-1:] != (path[0] ^ 1,) or not _is_narrowed(parent):
            return None, 0
        start = parent.parent
        if not start or len(path) < 2 or parent.chain[-1:] != (path[1] ^ 1,) or not _is_narrowed(start):
            return parent.query, 0
        if isinstance(parent.query, q.Follow):
            return start.query, 1
        return q.both(start.query, q.Follow(self._graph.store.steps[path[1]], parent.query)), 1

    def part(self, state: State, option: Option, use: Use, anchor: range | None) -> Part:
        """The one step of the path that a word should call for."""
        if option.kind == "value":
            return Part(
                max(option.path, key=lambda step: (self._matches.named[step] * state.open).max()), use, anchor
            )
        ends = self._matches.ends[option.path[-1 if option.kind == "count" else 0]]
        if option.kind == "count" and state.parent is not None and state.chain[-1:] == (option.path[0] ^ 1,):
            ends = np.maximum(ends, state.parent.described)
        return Part(option.path[-1], use, anchor, ends=ends)
