"""Finishing a set as a table: several columns, a figure for each group, or an ordering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce
from operator import or_
from typing import NamedTuple, cast

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.measuring import Measurer, Option
from everask.answering.proposers.graph_search.states import Offer, Part, State, Use
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q

_LEAST_FIT, _CLOSE_SECOND, _NEIGHBOURS_SHARE = 0.15, 0.25, 0.88


class _Column(NamedTuple):
    fit: float
    column: q.Measure | None
    whole: q.Count | q.Aggregate | None = None
    """In place of the column, a figure of the whole set."""
    parts: tuple[Part, ...] = ()
    placed: int = 0

    @property
    def content(self) -> object:
        return self.whole or self.column


class _Item(NamedTuple):
    """One of the things asked for."""

    words: list[int]
    function: str
    """What its words do to the values."""
    placed: int
    anchor: range | None
    hint: str = ""
    """Its own question word."""

    def fit(self, strengths: Strengths) -> float:
        """The last word is the head: "song name" is a name."""
        found = strengths[self.words].tolist() or [0]
        return float(0.5 * max(found) + 0.3 * found[-1] + 0.2 * sum(found) / len(found))


class Tabulator:
    def __init__(self, graph: Graph, matches: Matches, measurer: Measurer) -> None:
        self._steps, self._schema, self._measurer = graph.store.steps, graph.schema, measurer
        self._matches, self._question = matches, matches.question
        self._paths = cache(lambda step: list(self._paths_along(step)))

    def tables(self, state: State) -> Iterator[Offer]:
        question, ordering = self._question, self._question.ordering
        listed = len(question.columns) > 1
        if isinstance(top := state.query, q.Top) and top.per:
            table = q.Tabulate(top, (q.Measure((top.per,), "value"), None))
            yield Offer(state.score + 1, table, state)
            return
        if question.yes_no or not state.traits or not (listed or question.group or ordering):
            return
        if not (question.cues["sameness"] or state.ranked) and any(part.returns for part in state.parts):
            return  # a detour to its peers would only soak up the words of a column
        reserved = {*question.group, *(ordering.words if ordering else ())}
        rest = [
            at
            for at, word in enumerate(question.words)
            if word.weight and at not in reserved and not state.covered >> at & 1
        ]
        asked: Sequence[Sequence[int]] = (
            question.columns if listed else [rest if question.group else question.focus]
        )
        items = [self._item(state, positions, asked[-1], alone=not listed) for positions in asked]
        per_member = bool(question.group) or any(item.function == "value" for item in items)
        options = [self._columns(state, item, per_member) for item in items]
        if not all(options):
            return
        best = list[_Column]()
        for found in options:  # two items do not ask for one column
            best.append(
                next((c for c in found if all(c.content != other.content for other in best)), found[0])
            )
        yield from self._finished(state, best)
        for index, found in enumerate(options if listed or best[0].column or best[0].fit < 0.8 else ()):
            unused = [c for c in found[:3] if all(c.content != taken.content for taken in best)]
            for other in (c for c in unused[:1] if c.fit > best[index].fit - _CLOSE_SECOND):
                yield from self._finished(state, [*best[:index], other, *best[index + 1 :]])

    def _finished(self, state: State, chosen: list[_Column]) -> Iterator[Offer]:
        question, ordering = self._question, self._question.ordering
        parts, placed = tuple(p for c in chosen for p in c.parts), reduce(or_, (c.placed for c in chosen))
        extremes = sum(placed >> word.position & 1 for word in question.superlatives)
        score = state.score + sum(column.fit for column in chosen) + 0.5 + 0.8 * extremes
        if wholes := tuple(column.whole for column in chosen if column.whole):
            if len(set(wholes)) == len(chosen) > 1 and (parts or state.parts):
                yield Offer(score, q.Figures(wholes), state, parts, placed)
            return
        columns = tuple(dict.fromkeys(c.column for c in chosen))
        sums_up = any(column and column.function != "value" for column in columns)
        if question.group and (sums_up or len(columns) == 1) and not self._names_key(state, columns[0]):
            columns = tuple(dict.fromkeys([None, *columns]))
        table, placed = (
            q.Tabulate(state.query, columns),
            placed | sum(map(mask_of, question.cues["grouping"])),
        )
        if ordering:
            item = _Item(ordering.words, "value", 0, None)
            orders = [*self._figures(state, item, True), *self._values(state, item, True)]
            order = max(orders, key=lambda column: column.fit) if ordering.words else _Column(0, None)
            if order.fit > _LEAST_FIT or not ordering.words:
                dates = order.column is not None and order.column.dates
                table = replace(
                    table, order=order.column, descending=ordering.latest if dates else ordering.largest
                )
                score, parts, placed = score + order.fit, parts + order.parts, placed | ordering.mask
        if (len(columns) > 1 or ordering) and (parts or state.parts):
            yield Offer(score, table, state, parts, placed)

    def _names_key(self, state: State, column: q.Measure | None) -> bool:
        """Whether a column that was asked for tells the groups apart already, as an id does."""
        if column is None or column.function != "value" or len(column.path) > 1:
            return False
        step = next(
            step for step in state.traits if step < len(self._steps) and self._steps[step] == column.path[0]
        )
        return step in self._matches.vocabulary.identifiers

    def _item(self, state: State, positions: Sequence[int], last: Sequence[int], alone: bool) -> _Item:
        """In "the least and the greatest age", both items have the last one's noun."""
        question = self._question
        function, placed = self._function(state, positions, alone)
        words = [
            at for at in positions if question.words[at].weight and not (placed | state.covered) >> at & 1
        ]
        if function in ("sum", "average") and len(words) > 1:  # the total amount of sales is an amount
            ends = (
                at for at in words if "".join(question.texts[at + 1 : at + 2]) in question.language.cues["of"]
            )
            words = words[: words.index(next(ends, words[-1])) + 1]
        hint = question.ask_in(positions)
        if not words and not hint and function != "count":
            words = [at for at in last if question.words[at].weight == 1]
        words += [
            s.position
            for s in question.superlatives
            if placed >> s.position & 1 and not s.counts and not words
        ]
        anchor = range(positions[0], positions[-1] + 1) if positions else None
        return _Item(words, function, placed, anchor, hint)

    def _function(self, state: State, positions: Sequence[int], alone: bool) -> tuple[str, int]:
        question = self._question
        for name in ("average", "tally", "sum"):
            for span in question.cues[name]:
                if span.start in positions and not self._matches.is_in_label(span.start):
                    return "count" if name == "tally" else name, mask_of(span)
        for word in question.superlatives:
            if word.position in positions and not state.placed >> word.position & 1:
                return "maximum" if word.largest_number else "minimum", 1 << word.position
        asks_here = question.asks in ("count", "amount") and (alone or question.asking.start in positions)
        if question.group and (asks_here or alone):
            return "count", 0
        return "count" if question.ask_in(positions) == "count" else "value", 0

    def _columns(self, state: State, item: _Item, per_member: bool) -> list[_Column]:
        """What one of the things asked for may be, best first."""
        found = list(self._figures(state, item, per_member)) if item.function != "value" else []
        if item.function == "value" or (per_member and item.function == "count" and not item.placed):
            found += [column for column in self._values(state, item, False) if column.fit > _LEAST_FIT]
        if (
            per_member
            and isinstance(test := state.query, q.Top | q.Having)
            and state.parts[-1].ends is not None
            and state.parts[-1].use != Use.AGAINST
        ):
            strengths = np.maximum(self._matches.named[state.parts[-1].trait], state.parts[-1].ends)
            if item.function != "value":  # "..., and how many?"
                rest = sum(1 << at for at in item.words if self._question.words[at].weight < 1)
                fit = max(item.fit(strengths) + 0.15, 0.7)
                found.append(_Column(fit, test.measure, placed=item.placed | rest))
        return sorted(found, key=lambda column: -column.fit)

    def _paths_along(self, step: int) -> Iterator[tuple[tuple[int, ...], Strengths]]:
        """The step, and the ways on from it that a word calls for, with how strongly each word does."""
        schema, named, ends = self._schema, self._matches.named, self._matches.ends
        own = np.maximum(named[step] * (0.6 if step % 2 else 1), 0.9 * ends[step])
        held = schema.held(step)
        yield (step, *held[:1]), own
        if schema.properties[step // 2].kind > Kind.BLANK and step % 2 == 0:
            return
        for onward in np.flatnonzero(schema.likely((step ^ 1,))[: schema.first_class : 2] > 0.3).tolist():
            further = np.maximum(named[2 * onward], 0.9 * ends[2 * onward])
            if 2 * onward != step ^ 1 and further.max() > 0.5:
                yield (step, 2 * onward), np.maximum(_NEIGHBOURS_SHARE * further, 0.8 * own * (further < 0.5))

    def _values(self, state: State, item: _Item, orders: bool) -> Iterator[_Column]:
        question, matches = self._question, self._matches
        naming = [at for at in item.words if question.texts[at] in question.language.cues["itself"]]
        others, mask = [at for at in item.words if at not in naming], sum(1 << at for at in naming)
        hints = matches.hinted(item.hint)[1]

        def with_name(strengths: Strengths) -> Strengths:
            """ "Donor name" is the donor."""
            strengths = strengths.copy()
            strengths[naming] = 0.9 * strengths[others].max() if others else 0.9
            return strengths

        itself = state.naming(matches)
        yield _Column(item.fit(with_name(itself)) + 0.1 if item.words else 0.6, None, placed=mask)
        # A column that goes back the way that the reading came would drop its conditions.
        back = state.chain[-1] ^ 1 if state.chain and state.grounds and not state.just_ranked else None
        back = back if back is not None and self._schema.branches(back) else None
        for step in sorted(t for t in state.traits if t < self._schema.first_class and t != back):
            for path, strengths in self._paths(step)[: 1 if orders else None]:
                to_things = self._schema.properties[path[-1] // 2].kind <= Kind.BLANK or path[-1] % 2
                fit = item.fit(with_name(strengths) if to_things and naming and others else strengths)
                fit += 0.35 * float(hints[path[-1]]) * (path[-1] % 2 == 0) - 0.1 * (step % 2) * (
                    len(path) > 1
                )
                if fit > _LEAST_FIT:
                    called = path[0] if path[1:] == self._schema.held(step)[:1] else path[-1]
                    ends = np.maximum(matches.ends[step], matches.ends[called])
                    part = Part(called, Use.COLUMN, item.anchor, choices=len(path), ends=ends)
                    measure = q.Measure(tuple(self._steps[way] for way in path), "value")
                    yield _Column(fit, measure, parts=(part,), placed=mask)

    def _figures(self, state: State, item: _Item, per_member: bool) -> Iterator[_Column]:
        function = item.function
        how = cast(q.Function, "sum" if function == "count" else function)

        def column(option: Option, how: q.Function, bonus: float = 0) -> _Column:
            part = self._measurer.part(state, option, Use.COLUMN, item.anchor)
            measure = self._measurer.measure(state, option, how)
            return _Column(item.fit(option.strengths[0]) + bonus, measure, None, (part,), item.placed)

        for option in self._measurer.options(state):
            back = 0.15 * (state.chain[-1:] == (option.path[0] ^ 1,))
            if function == "value":
                yield from [column(option, "maximum", 0.05)] if option.kind == "value" else ()
            elif not per_member:
                step = option.path[0]
                is_number = self._schema.properties[step // 2].kind in (Kind.NUMBER, Kind.YEAR)
                if option.kind == "value" and is_number and not (function == "count" and item.placed):
                    yield column(option, "sum")._replace(
                        whole=q.Aggregate(how, state.query, self._steps[step])
                    )
            elif option.kind == "total":
                yield column(option, how, back - 0.1 * (function == "count"))
            elif option.kind == "count" and function in ("count", "sum"):
                yield column(option, "sum", back + 0.1 * (function == "count"))
        if function == "count" and not per_member:
            yield _Column(0.8, None, q.Count(state.query), (), item.placed)
