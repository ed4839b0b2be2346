"""Finishing a set as a share, a difference, or a figure for each month or year."""

from collections.abc import Iterator
from heapq import nlargest
from typing import Literal, NamedTuple

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import Offer, Part, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q
from everask.query.patterns import swapped

_CUE_CREDIT = 1.2


class _Figure(NamedTuple):
    gain: float
    query: q.Count | q.Aggregate
    parts: tuple[Part, ...] = ()
    placed: int = 0


class Calculator:
    def __init__(self, graph: Graph, matches: Matches) -> None:
        self._graph, self._schema = graph, graph.schema
        self._matches, self._question = matches, matches.question

    def offers(self, state: State) -> Iterator[Offer]:
        cues = self._question.cues
        for cue in cues["share"][:1]:
            yield from self._shares(state, cue)
        for cue in cues["difference"][:1]:
            yield from self._differences(state, cue)
        units: tuple[Literal["month", "year"], ...] = "month", "year"
        for unit in units:
            for cue in cues[f"by_{unit}"][:1]:
                yield from self._periods(state, cue, unit)

    def _strongest(self, state: State, kinds: tuple[Kind, ...]) -> list[tuple[float, int]]:
        steps = filter(self._matches.vocabulary.is_figure, sorted(state.traits))
        gains = (
            (float((self._matches.named[step] * state.open - state.explained).max()), step)
            for step in steps
            if self._schema.properties[step // 2].kind in kinds
        )
        return nlargest(2, gains)

    def _figures(self, state: State, kinds: tuple[Kind, ...] = (Kind.NUMBER,)) -> Iterator[_Figure]:
        cues = self._question.cues
        function: q.Function = "average" if cues["average"] else "sum"
        if state.parts and not cues["average"]:
            yield _Figure(0, q.Count(state.query), placed=sum(map(mask_of, cues["sum"][:1])))
        for gain, step in self._strongest(state, kinds):
            cue = next(iter(cues[function]), range(0))
            query = q.Aggregate(function, state.query, self._graph.store.steps[step])
            yield _Figure(gain - 0.2, query, (Part(step, Use.MEASURE, cue or None),), mask_of(cue))

    def _shares(self, state: State, cue: range) -> Iterator[Offer]:
        wholes = [side.query for side in state.sides or ()]
        wholes += [state.query.source] if isinstance(state.query, q.Without) else []
        if not state.joins:
            classes = self._schema.common_classes(state.nodes)
            wholes += [q.Class(self._graph.iri_of(trait)) for trait in classes[:1]]
        for whole in (whole for whole in wholes if whole != state.query and not state.named):
            for gain, figure, parts, placed in self._figures(state):
                query = q.Arithmetic("share", (figure, swapped(figure, state.query, whole)))
                yield Offer(state.score + gain + _CUE_CREDIT, query, state, parts, placed | mask_of(cue))

    def _differences(self, state: State, cue: range) -> Iterator[Offer]:
        question, placed = self._question, mask_of(cue)
        placed |= sum(mask_of(contrast.cue) for contrast in question.contrasts[:1])
        extremes = [word for word in question.superlatives if not state.placed >> word.position & 1]
        if len({word.largest_number for word in extremes}) == 2:
            placed |= sum(1 << word.position for word in extremes)
            for gain, step in self._strongest(state, (Kind.NUMBER, Kind.YEAR)):
                way = self._graph.store.steps[step]
                ends = q.Aggregate("maximum", state.query, way), q.Aggregate("minimum", state.query, way)
                score = state.score + gain + 2 * _CUE_CREDIT
                yield Offer(
                    score, q.Arithmetic("difference", ends), state, (Part(step, Use.MEASURE, cue),), placed
                )
        names = [[self._graph.selection(node) for node in mention.nodes] for mention in state.mentions[:2]]
        if len(names) < 2 or (both := q.either(names[0] + names[1])) not in q.subqueries(state.query):
            return
        for gain, figure, parts, cued in self._figures(state, (Kind.NUMBER, Kind.YEAR)):
            first, second = (swapped(figure, both, q.either(name)) for name in names)
            is_year = bool(parts) and self._schema.properties[parts[0].trait // 2].kind == Kind.YEAR
            signs = [c.date_sign if is_year else c.sign for c in question.contrasts[:1]]
            for sign in signs or (">", "<"):
                query = q.Arithmetic("difference", (first, second) if ">" in sign else (second, first))
                yield Offer(state.score + gain + _CUE_CREDIT, query, state, parts, placed | cued)

    def _periods(self, state: State, cue: range, unit: Literal["month", "year"]) -> Iterator[Offer]:
        question = self._question
        waiting = [word for word in question.superlatives if not state.placed >> word.position & 1]
        if mask_of(cue) & state.covered or state.ranked or (cue.start in question.asking and not waiting):
            return
        placed = mask_of(cue) | sum(1 << word.position | word.mask for word in waiting[:1])
        extreme: Literal["maximum", "minimum"] | None = (
            None if not waiting else "maximum" if waiting[0].largest_number else "minimum"
        )
        for _, step in self._strongest(state, (Kind.DATE,)):
            for gain, figure, parts, cued in self._figures(state):
                query = q.Periods(figure, self._graph.store.steps[step], unit, extreme)
                score = state.score + gain + _CUE_CREDIT * (1 + bool(waiting))
                yield Offer(score, query, state, (Part(step, Use.PERIOD, cue), *parts), placed | cued)
