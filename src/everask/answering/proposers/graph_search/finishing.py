"""Turning a set into what was asked for: its members, a count or total, or yes or no."""

from collections.abc import Iterator
from heapq import nlargest

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import Offer, Part, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q


class Finisher:
    def __init__(self, graph: Graph, matches: Matches) -> None:
        self._graph, self._schema = graph, graph.schema
        self._matches, self._question = matches, matches.question

    def offers(self, state: State, unasked: bool = False) -> Iterator[Offer]:
        """With `unasked`, also a count that no known word asks for."""
        question = self._question
        if not state.parts:
            return
        if question.yes_no:
            yield Offer(state.score, q.Ask(state.query), state)
            return
        are_figures = len(state.nodes) and self._graph.store.kinds[state.nodes[0]] > Kind.TEXT
        if not (
            state.chain
            and self._schema.held(state.chain[-1])
            and self._schema.mediated[state.chain[-1]] > 0.5
        ):
            yield Offer(
                state.score - 0.6 * (question.asks == "count" and not are_figures), state.query, state
            )
        if isinstance(state.query, q.Top) and state.query.size > 1 and not state.query.alone:
            pass  # the question itself says how many
        elif question.asks == "count" or question.cues["sum"] or question.cues["tally"]:
            yield Offer(state.score, q.Count(state.query), state)
        elif unasked or (question.asks == "amount" and not are_figures):
            yield Offer(state.score - 0.3, q.Count(state.query), state)
        yield from self._aggregates(state)

    def _aggregates(self, state: State) -> Iterator[Offer]:
        question = self._question
        cued: tuple[tuple[q.Function, str], ...] = (
            ("average", "average"),
            ("average", "usual"),
            ("sum", "sum"),
        )
        functions = [
            (function, span)
            for function, cue in cued
            for span in question.cues[cue][:1]
            if not mask_of(span) & state.placed
        ]
        asks_figure = question.asks in ("count", "amount", "measure")
        may_add = asks_figure or (question.asks in ("", "thing") and not question.superlatives)
        if (
            may_add
            and len(state.nodes) > 1
            and not (question.cues["sum"] or question.cues["average"] or question.group)
        ):
            functions.append(("sum", range(0)))  # "revenue from Leeds" means its total
        numbers = [
            step
            for step in (sorted(state.traits) if functions else ())
            if self._matches.vocabulary.is_figure(step)
            and self._schema.properties[step // 2].kind == Kind.NUMBER
        ]
        if not numbers:
            return
        named = self._matches.named[numbers] * state.open
        # The word may have named the rows too, as spend does in "spend in March".
        gains = (named - 0.5 * state.explained).max(axis=1) + 0.15 * self._matches.hinted(question.asks)[1][
            numbers
        ]
        for function, span in functions:
            for gain, step in nlargest(3, zip(gains.tolist(), numbers, strict=True)):
                if span or asks_figure or gain > 0.15:
                    query = q.Aggregate(function, state.query, self._graph.store.steps[step])
                    part = Part(step, Use.MEASURE, span or None)
                    placed = mask_of(span) | (self._per_member(state) if function == "average" else 0)
                    yield Offer(state.score + gain - 0.3 + 0.6 * bool(span), query, state, (part,), placed)

    def _per_member(self, state: State) -> int:
        """The "per" in "average cost per trip", where trips are the members."""
        question = self._question
        is_member = state.classes is not None and any(state.classes[at] > 0.5 for at in question.group)
        return sum(map(mask_of, question.cues["grouping"])) * is_member
