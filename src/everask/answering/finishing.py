"""Turning a set into what was asked for: its members, a count or total, yes or no, or a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple, cast

import numpy as np

from everask.answering.matching import Matches
from everask.answering.measuring import Measurer, Option
from everask.answering.states import Offer, Part, State, Use
from everask.graph.graph import Graph
from everask.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q


class _Column(NamedTuple):
    fit: float
    column: q.Measure | None
    whole: q.Count | q.Aggregate | None = None
    """In place of the column, a figure of the whole set."""
    parts: tuple[Part, ...] = ()
    placed: int = 0


class Finisher:
    def __init__(self, graph: Graph, matches: Matches, measurer: Measurer) -> None:
        self._graph, self._schema, self._measurer = graph, graph.schema, measurer
        self._matches, self._question = matches, matches.question

    def offers(self, state: State, unasked: bool = False) -> Iterator[Offer]:
        """With `unasked`, also a count that no known word asks for."""
        question = self._question
        if not state.parts:
            return
        if question.yes_no:
            yield Offer(state.score, q.Ask(state.query), state)
            return
        are_figures = len(state.nodes) and self._graph.store.kinds[state.nodes[0]] > Kind.BLANK
        yield Offer(state.score - 0.6 * (question.asks == "count" and not are_figures), state.query, state)
        if question.asks == "count" or question.cues["sum"] or question.cues["tally"]:
            yield Offer(state.score, q.Count(state.query), state)
        elif unasked or (question.asks == "amount" and not are_figures):
            yield Offer(state.score - 0.3, q.Count(state.query), state)
        functions: list[tuple[q.Function, range]] = [
            (function, span)
            for function in ("average", "sum")
            for span in question.cues[function][:1]
            if not mask_of(span) & state.placed
        ]
        may_add = question.asks in ("count", "amount") or (
            question.asks in ("", "thing") and len(state.nodes) > 1 and self._names_figure(state)
        )
        if may_add and not functions and len(state.nodes) > 1:
            functions.append(("sum", range(0)))
        for function, span in functions:
            gains = [
                (float((self._matches.named[step] * state.open - state.explained).max()), step)
                for step in self._numbers(state)
            ]
            for gain, step in nlargest(3, gains):
                query = q.Aggregate(function, state.query, self._graph.store.steps[step])
                part = Part(step, Use.MEASURE, span or None)
                yield Offer(state.score + gain - 0.2 + 0.5 * bool(span), query, state, (part,), mask_of(span))

    def _names_figure(self, state: State) -> bool:
        """As in "revenue from Leeds", which means its total."""
        named, question = self._matches.named, self._question
        words, bar = (question.focus, 0.45) if question.focus else (list(range(len(question.words))), 0.7)
        return not question.superlatives and any(
            named[step, words].max() > bar for step in self._numbers(state)
        )

    def _numbers(self, state: State) -> list[int]:
        figures = filter(self._matches.vocabulary.is_figure, sorted(state.traits))
        return [step for step in figures if self._schema.properties[step // 2].kind == Kind.NUMBER]

    def tables(self, state: State) -> Iterator[Offer]:
        """Several columns, a figure for each group, or an ordering."""
        question, ordering = self._question, self._question.ordering
        if (
            question.yes_no
            or not state.traits
            or not (len(question.columns) > 1 or question.group or ordering)
        ):
            return
        reserved = {*question.group, *(ordering.words if ordering else ())}
        rest = [
            at
            for at, word in enumerate(question.words)
            if word.weight and at not in reserved and not state.covered >> at & 1
        ]
        items: list[Sequence[int]] = (
            list(question.columns)
            if len(question.columns) > 1
            else [rest if question.group else question.focus]
        )
        options = [self._columns(state, item, items[-1], alone=len(items) == 1) for item in items]
        if not all(options):
            return
        for last in options[-1][: 1 if options[-1][0].column is None and options[-1][0].fit > 0.8 else 2]:
            chosen = [*(found[0] for found in options[:-1]), last]
            parts, placed = (
                tuple(p for c in chosen for p in c.parts),
                sum({1 << at for c in chosen for at in range(len(question.words)) if c.placed >> at & 1}),
            )
            score = state.score + sum(column.fit for column in chosen) + 0.5
            if all(column.whole for column in chosen):
                yield Offer(
                    score,
                    q.Figures(tuple(column.whole for column in chosen if column.whole)),
                    state,
                    parts,
                    placed,
                )
            elif not any(column.whole for column in chosen):
                columns = tuple(
                    dict.fromkeys([*[None] * bool(question.group), *(column.column for column in chosen)])
                )
                table, placed = (
                    q.Tabulate(state.query, columns),
                    placed | sum(map(mask_of, question.cues["grouping"])),
                )
                for order in (
                    self._columns(state, ordering.words, (), alone=False, orders=True)[:1] if ordering else ()
                ):
                    assert ordering
                    table = replace(table, order=order.column, descending=ordering.descending)
                    score, parts, placed = (
                        score + order.fit,
                        parts + order.parts,
                        placed | order.placed | ordering.mask,
                    )
                if (len(columns) > 1 or ordering) and (parts or state.parts):
                    yield Offer(score, table, state, parts, placed)

    def _function(self, state: State, item: Sequence[int], alone: bool) -> tuple[q.Function | str, int]:
        """What the item's words do to its values, and a bit for each word that says so."""
        question = self._question
        for name in ("average", "tally", "sum"):
            for span in question.cues[name]:
                if span.start in item:
                    return "count" if name == "tally" else name, mask_of(span)
        for word in question.superlatives:
            if word.position in item and word.counts and not state.placed >> word.position & 1:
                return "maximum" if word.largest_number else "minimum", 1 << word.position
        asks_here = question.asks in ("count", "amount") and (alone or question.asking.start in item)
        asks_here |= alone and bool(question.cues["rate"])
        return "count" if asks_here and question.group else "value", 0

    def _columns(
        self, state: State, item: Sequence[int], last: Sequence[int], alone: bool, orders: bool = False
    ) -> list[_Column]:
        """What one of the things asked for may be, best first. "The least and the greatest age" share a noun."""
        question, named = self._question, self._matches.named
        function, placed = self._function(state, item, alone)
        words = [at for at in item if question.words[at].weight and not placed >> at & 1]
        words = words or [at for at in last if question.words[at].weight == 1]
        anchor = range(item[0], item[-1] + 1) if item else None

        def fit(strengths: np.ndarray) -> float:
            """The last word is the head: "song name" is a name."""
            found = strengths[..., words].reshape(-1, len(words)).max(axis=0) if words else np.zeros(1)
            return float(0.5 * found.max() + 0.3 * found[-1] + 0.2 * found.mean())

        found = (
            list(self._figures(state, function, placed, fit, anchor)) if function != "value" or orders else []
        )
        if function == "value":
            names = {at: 1 for at in words if question.texts[at] in question.language.cues["itself"]}
            itself = np.maximum(
                0 if state.classes is None else state.classes,
                named[state.chain[-1]] * (state.chain[-1] % 2 == 0) if state.chain else 0 * named[0],
            )
            itself[list(names)] = 0.9
            mask = sum(1 << at for at in names)
            found.append(_Column(fit(itself) + 0.1 if words else 1, None, placed=mask))
            for step in (trait for trait in sorted(state.traits) if trait < self._schema.first_class):
                strength = fit(
                    np.maximum(named[step] * (0.6 if step % 2 else 1), 0.9 * self._matches.ends[step])
                )
                part = Part(step, Use.COLUMN, anchor, ends=self._matches.ends[step])
                found.append(
                    _Column(
                        strength,
                        q.Measure((self._graph.store.steps[step],), "value"),
                        parts=(part,),
                        placed=mask,
                    )
                )
        return sorted(
            (column for column in found if column.fit > 0.15 or function != "value"),
            key=lambda column: -column.fit,
        )

    def _figures(
        self,
        state: State,
        function: str,
        placed: int,
        fit: Callable[[np.ndarray], float],
        anchor: range | None,
    ) -> Iterator[_Column]:
        per_member = bool(self._question.group) or any(
            self._function(state, item, False)[0] == "value" for item in self._question.columns
        )

        how = cast(q.Function, "sum" if function == "count" else function)

        def column(option: Option, how: q.Function, bonus: float = 0) -> _Column:
            part = self._measurer.part(state, option, Use.COLUMN, anchor)
            return _Column(
                fit(option.strengths[0]) + bonus,
                self._measurer.measure(state, option, how),
                None,
                (part,),
                placed,
            )

        for option in self._measurer.options(state):
            back = 0.15 * (state.chain[-1:] == (option.path[0] ^ 1,))
            if function == "value":
                yield from [column(option, "maximum", 0.05)] if option.kind == "value" else ()
            elif not per_member:
                if option.kind == "value" and function != "count" and option.path[0] in self._numbers(state):
                    whole = q.Aggregate(how, state.query, self._graph.store.steps[option.path[0]])
                    yield column(option, "sum")._replace(whole=whole)
            elif option.kind == "total":
                yield column(option, how, back - 0.2 * (function == "count"))
            elif option.kind == "count" and function in ("count", "sum"):
                yield column(option, "sum", back + 0.1 * (function == "count"))
        if function == "count" and not per_member:
            yield _Column(0.8, None, q.Count(state.query), (), placed)
