"""The figures by which a set's members can be ranked, tested or tabulated, and the moves that do so."""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from everask.answering.matching import Matches
from everask.answering.moves import Move, top_only
from everask.answering.states import Part, Ranking, State, Use
from everask.answering.vocabulary import Strengths
from everask.graph.graph import Graph
from everask.graph.store import Kind
from everask.language.quantities import Quantity
from everask.language.question import Superlative, mask_of
from everask.query import algebra as q

_TOTALS_PER_STEP = 2


class Option(NamedTuple):
    """A figure of each member: its own value, the count of what a step leads to, or their total."""

    path: tuple[int, ...]
    kind: str
    strengths: Strengths
    """A row for each part that it adds: how strongly each word calls for that."""


class Measurer:
    def __init__(self, graph: Graph, matches: Matches, leanings: Strengths) -> None:
        self._graph, self._schema, self._leanings = graph, graph.schema, leanings
        self._matches, self._question = matches, matches.question
        self._plain = np.ones_like(matches.weights)
        self._plain[[word.position for word in self._question.superlatives]] = 0
        columns = self._question.columns * (len(self._question.columns) > 1)
        tabulated = [
            w
            for w in self._question.superlatives
            if w.counts
            and (
                (self._question.group and self._question.cues["grouping"])
                or any(w.position in c for c in columns)
            )
            and self._is_tabulated(w)
        ]
        self._ranking = [word for word in self._question.superlatives if word not in tabulated]
        self._along = cache(lambda step: list(self._options_along(step)))

    def _is_tabulated(self, word: Superlative) -> bool:
        """ "The highest price" may be a column; "the most orders" ranks."""
        return self._question.texts[word.position] not in self._question.language.cues["numerous"]

    def options(self, state: State) -> list[Option]:
        traits = state.traits
        if state.chain and self._matches.vocabulary.is_figure(step := state.chain[-1]):
            info = self._schema.properties[step // 2]  # figures form groups only where many things share them
            traits = traits & {step ^ 1} if 3 * info.objects < 2 * info.count else frozenset()
        return [
            option
            for step in sorted(traits)
            if step < self._schema.first_class and step not in self._matches.vocabulary.typing
            for option in self._along(step)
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
                further = self._matches.ends[onward]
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
        """After a hop from some things, a measure that goes back counts those things alone."""
        parent, path = state.parent, option.path
        goes_back = (
            parent
            and state.chain[-1:] == (path[0] ^ 1,)
            and (parent.covered or parent.joins or parent.parts[0].use == Use.FLAG)
        )
        dates = option.kind == "value" and self._schema.properties[path[-1] // 2].kind != Kind.NUMBER
        steps = tuple(self._graph.store.steps[step] for step in path)
        return q.Measure(
            steps,
            "count" if option.kind == "count" else function,
            dates,
            parent.query if parent and goes_back else None,
        )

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

    def _gains(self, state: State, option: Option) -> Strengths:
        gains: Strengths = top_only(np.maximum(option.strengths * state.open - state.explained, 0)).max(
            axis=0
        )
        return gains

    def _waiting(self, state: State) -> list[Superlative]:
        if state.just_ranked or (state.named and len(state.mentions) < 2):
            return []
        return [word for word in self._ranking if not (state.covered | state.placed) >> word.position & 1]

    def moves(self, state: State) -> Iterator[Move]:
        words = self._waiting(state)
        numbers = [n for n in self._question.quantities if n.number and not mask_of(n.span) & state.covered]
        numbers = (
            [] if state.named or state.just_ranked else [n for n in numbers if n.sign != "=" or not n.period]
        )
        options = self.options(state) if words or numbers else []
        if state.hops and not (
            state.covered or state.ranked or state.joins or state.parts[0].use == Use.FLAG
        ):
            # In "the state with the largest city" the cities are ranked, and not the states that have one.
            options = [option for option in options if option.path[0] == state.chain[-1] ^ 1]
        if state.parent and state.parent.named and len(state.parent.nodes) == 1:
            # Each member leads back to the one thing named, so that tells none apart.
            options = [option for option in options if option.path[0] != state.chain[-1] ^ 1]
        has_figures = sum(option.kind == "value" for option in options) > 1
        for option in options:
            gains = self._gains(state, option)
            score = (
                state.score
                + float(gains.sum())
                + self._leanings[option.path[-1]]
                - 0.25 * (option.kind == "total")
            )
            for word in words:
                if option.kind == "count" and has_figures and not self._is_about_number(word):
                    continue
                if option.kind == "value" or word.counts or (option.kind == "total" and not word.about_time):
                    is_date = (
                        option.kind == "value"
                        and self._schema.properties[option.path[-1] // 2].kind != Kind.NUMBER
                    )
                    credit = 0.7 + 0.3 * (word.about_time == is_date)
                    yield Move(score + credit, partial(self._rank, state, option, word, gains, credit))
            for number in numbers if option.kind != "value" else ():
                counted = (
                    number.span.stop < len(gains)
                    and option.strengths[0, number.span.stop : number.span.stop + 2].max() > 0.4
                )
                if counted or (
                    number.sign != "=" and (option.kind == "total" or not (number.unit or number.period))
                ):
                    yield Move(score + 0.5 + 0.3 * counted, partial(self._test, state, option, number, gains))

    def _is_about_number(self, word: Superlative) -> bool:
        """The most rivers or the busiest port, as opposed to the largest river."""
        names_no_figure = self._matches.best[word.position] < 0.45 and not (word.counts or word.about_time)
        return names_no_figure or self._question.is_about_number(word)

    def ranked_by(self, state: State, first: int, length: int, functions: Container[str]) -> list[State]:
        """The rankings along one given step."""
        options = [
            option for option in self._along(first) if first in state.traits and len(option.path) == length
        ]
        ranked = (
            self._rank(state, option, word, 0 * state.open, 1)
            for option in options
            for word in self._waiting(state)
        )
        return [found for found in ranked if found.ranked and found.ranked.measure.function in functions]

    def _total(self, state: State) -> tuple[q.Function, int]:
        """Whether to sum or to average, and the words that say so."""
        cues = self._question.cues
        function: q.Function = "average" if cues["average"] else "sum"
        return function, sum(map(mask_of, cues[function][:1]))

    def _rank(
        self, state: State, option: Option, word: Superlative, gains: Strengths, credit: float
    ) -> State:
        function, cue = self._total(state) if option.kind == "total" else ("maximum", 0)
        measure = self.measure(state, option, function)
        largest = word.latest_date if measure.dates else word.largest_number
        if measure.function == "maximum" and not largest:
            measure = replace(measure, function="minimum")
        span = range(word.position, word.position + 1)
        return state.but(
            query=q.Top(state.query, measure, largest, word.size, word.alone),
            explained=state.explained + gains,
            credit=state.credit + credit,
            placed=state.placed | mask_of(span) | word.mask | cue,
            parts=(*state.parts, self.part(state, option, Use.ORDER, span)._replace(over=state.classes)),
            ranked=Ranking(word, measure),
            sides=None,
            named=False,
        )

    def _test(self, state: State, option: Option, number: Quantity, gains: Strengths) -> State:
        function, cue = self._total(state)
        open_ = state.open.copy()
        open_[number.span.start : number.span.stop] = 0
        return state.but(
            query=q.Having(
                state.query, self.measure(state, option, function), q.Compare(number.bounds(False) or ())
            ),
            explained=np.minimum(state.explained + gains, open_),
            open=open_,
            credit=state.credit + 0.8,
            covered=state.covered | mask_of(number.span),
            placed=state.placed | cue * (option.kind == "total"),
            parts=(*state.parts, self.part(state, option, Use.HAVING, number.span)),
            sides=None,
        )
