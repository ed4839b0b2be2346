"""Moves that keep the members whose figure is the best, or passes a number."""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.measuring import Measurer, Option
from everask.answering.proposers.graph_search.moves import Move, top_only
from everask.answering.proposers.graph_search.states import Ranking, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.quantities import FEW, Quantity
from everask.language.question import Superlative, mask_of
from everask.query import algebra as q

_PLAINLY, _NAMES, _FAINTLY = 0.9, 0.6, 0.35


class Selector:
    def __init__(self, graph: Graph, matches: Matches, measurer: Measurer, leanings: Strengths) -> None:
        self._graph, self._schema, self._measurer, self._leanings = graph, graph.schema, measurer, leanings
        self._matches, self._question = matches, matches.question

    def _gains(self, state: State, option: Option) -> Strengths:
        gains: Strengths = top_only(np.maximum(option.strengths * state.open - state.explained, 0)).max(
            axis=0
        )
        return gains

    def _waiting(self, state: State) -> list[Superlative]:
        if state.just_ranked or (state.named and len(state.mentions) < 2):
            return []
        words = self._question.superlatives
        return [word for word in words if not (state.covered | state.placed) >> word.position & 1]

    def moves(self, state: State) -> Iterator[Move]:
        words = self._waiting(state)
        numbers = [n for n in self._question.quantities if n.number and not mask_of(n.span) & state.covered]
        numbers = (
            [] if state.named or state.just_ranked else [n for n in numbers if n.sign != "=" or not n.period]
        )
        if numbers and self._is_what_is_counted(state):
            numbers = []
        options = self._measurer.options(state) if words or numbers else []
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
                if not self._may_rank(state, option, word):
                    continue
                if option.kind == "value" or word.counts or (option.kind == "total" and not word.about_time):
                    is_date = (
                        option.kind == "value"
                        and self._schema.properties[option.path[-1] // 2].kind != Kind.NUMBER
                    )
                    credit = 0.7 + 0.3 * (word.about_time == is_date)
                    build = partial(self._rank, state, option, word, gains, credit)
                    yield Move(score + credit, build, state.grounds)
            for number in numbers if option.kind != "value" else ():
                counted = (
                    number.span.stop < len(gains)
                    and not (number.unit and option.kind == "count")
                    and option.strengths[0, number.span.stop : number.span.stop + 2].max() > 0.4
                )
                if counted or self._may_test(state, option, number):
                    yield Move(
                        score + 0.5 + 0.3 * counted,
                        partial(self._test, state, option, number, gains),
                        state.grounds,
                    )

    def _is_what_is_counted(self, state: State) -> bool:
        """In "depots with over 3 vans", it is not the vans that have over 3 of something."""
        counted = {number.span.stop for number in self._question.quantities if number.sign != "="}
        naming = np.flatnonzero(state.naming(self._matches) > _NAMES).tolist()
        return bool(naming) and counted.issuperset(naming)

    def _may_test(self, state: State, option: Option, number: Quantity) -> bool:
        """Whether the number may be a count or total, though the next word does not say of what."""
        question, clause = self._question, self._question.clause_of(number)
        own = [step for step in state.traits if self._matches.vocabulary.is_figure(step)]
        if option.kind == "count":
            says_times = any(
                number.span.start <= span.start <= number.span.stop + 1 for span in question.cues["times"]
            )
            tallies = any(span.start in clause for span in question.cues["tally"]) and number.sign != "="
            following = [at for at in clause if at == number.span.stop and question.words[at].weight == 1]
            is_noun = following and self._matches.best[following[0]] < _PLAINLY
            is_small = number.number is not None and number.number[1] < FEW and number.sign != "="
            return says_times or bool((tallies or (is_noun and is_small)) and not number.unit)
        if number.sign == "=":
            return False
        if question.cues["sum"] or question.cues["average"]:
            return True
        called = option.strengths[0, clause].max()
        return bool(not number.period and called > self._matches.named[own][:, clause].max(initial=_FAINTLY))

    def _may_rank(self, state: State, option: Option, word: Superlative) -> bool:
        question, best = self._question, self._matches.best
        frequent, operand = question.frequency_word(word), question.operand(word)
        if frequent is not None and option.kind != "count" and best[frequent] < _NAMES:
            return False
        if option.kind == "value" or not word.counts:
            return True
        # Counts and totals of any neighbour could be ranked, so a word must name these members.
        heads = question.ranked_nouns(word)
        if all(best[at] < _NAMES or state.covered >> at & 1 for at in heads):
            return True
        naming = state.naming(self._matches).copy()
        if operand is not None and option.strengths[:, operand].max() > _NAMES and operand not in heads:
            naming[operand] = 0
        is_head = state.root is not None and len(state.chain) == 1 and frequent is None
        return is_head or bool((naming[heads] if frequent is not None else naming).max() > _FAINTLY)

    def _is_about_number(self, word: Superlative) -> bool:
        """The most rivers or the busiest port, as opposed to the largest river."""
        names_no_figure = self._matches.best[word.position] < 0.45 and not (word.counts or word.about_time)
        return names_no_figure or self._question.is_about_number(word)

    def ranked_by(self, state: State, first: int, length: int, functions: Container[str]) -> list[State]:
        """The rankings along one given step."""
        options = [
            option
            for option in self._measurer.along(first)
            if first in state.traits and len(option.path) == length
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
        measure = self._measurer.measure(state, option, function)
        largest = word.latest_date if measure.dates else word.largest_number
        if measure.function == "maximum" and not largest:
            measure = replace(measure, function="minimum")
        span, frequent = range(word.position, word.position + 1), self._question.frequency_word(word)
        cue |= 1 << frequent if frequent is not None and option.kind == "count" else 0
        return state.but(
            query=q.Top(state.query, measure, largest, word.size, word.alone),
            explained=state.explained + gains,
            credit=state.credit + credit,
            placed=state.placed | mask_of(span) | word.mask | cue,
            parts=(
                *state.parts,
                self._measurer.part(state, option, Use.ORDER, span)._replace(
                    over=state.naming(self._matches)
                ),
            ),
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
                state.query,
                self._measurer.measure(state, option, function),
                q.Compare(number.bounds(False) or ()),
            ),
            explained=np.minimum(state.explained + gains, open_),
            open=open_,
            credit=state.credit + 0.8,
            covered=state.covered | mask_of(number.span),
            placed=state.placed | cue * (option.kind == "total"),
            parts=(*state.parts, self._measurer.part(state, option, Use.HAVING, number.span)),
            sides=None,
        )
