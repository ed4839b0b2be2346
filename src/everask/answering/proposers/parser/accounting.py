"""Which words of a question a query accounts for, and which it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from everask.answering.proposers.parser.grammar import FACTORS
from everask.answering.proposers.parser.numbers import Number
from everask.answering.proposers.parser.operations import operation_words
from everask.answering.proposers.parser.scene import Scene, Value
from everask.answering.proposers.parser.units import asked_units, conversions
from everask.answering.replies.marks import Span
from everask.query.checks import conjuncts, parts
from everask.query.clauses import is_listing
from everask.query.relational import Call, Constant, Expression, Field, Period, Relative, Row, Select

NAMED = 0.45
_NEGATING = ("not", "<>", "blank", "<", "<=", "-")


def _figures(part: object) -> Iterator[float | None]:
    match part:
        case Constant(int() | float() as number):
            yield from (number, number + 1, number - 1)  # "twice or more" may be "over 1"
        case Period(year, quarter, month, day):
            yield from (year, quarter, month, day, month and (month + 5) // 6, month and (month + 2) // 3)
        case Relative(_, offset):
            yield from (abs(offset), abs(offset) / 7, abs(offset) + 1)
        case Select(limit=limit, offset=offset):
            yield from (limit, offset + 1 if offset else None)


class Account:
    def __init__(
        self,
        query: Select,
        scene: Scene,
        terms: Sequence[tuple[range, Expression]] = (),
        whole: Select | None = None,
    ) -> None:
        """`terms` are the defined ones in the question, and `whole` is the query with their formulas."""
        self._query, self._scene, self._parts, catalogue = query, scene, list(parts(query)), scene.catalogue
        self._operations = operation_words(scene.question, whole or query)
        self.size, self.follows = len(self._parts), bool(scene.previous)
        places = [part for part in self._parts if isinstance(part, Field | Row)]
        self.items = list(dict.fromkeys(catalogue.places[replace(part, via=None)] for part in places))
        self._texts = {p.value for p in self._parts if isinstance(p, Constant) and isinstance(p.value, str)}
        self.values = [v for v in scene.values if v.stop and v.text in self._texts and v.item in self.items]
        self._figures = [figure for part in self._parts for figure in _figures(part) if figure is not None]
        self.spans = [Span(value.start, value.stop, Constant(value.text)) for value in self.values]
        for text in self._texts - {value.text for value in self.values}:
            if (start := scene.text.find(text.lower())) >= 0:
                self.spans.append(Span(start, start + len(text), Constant(text)))
        self.spans += [
            Span(n.start, n.stop, Constant(n.value)) for n in scene.numbers if n.stop and self._uses(n)
        ]
        words = scene.question.words
        held = set(parts(whole or query))
        for span, formula in terms:
            if all(part in held for part in parts(formula) if isinstance(part, Field)):
                self.spans.append(Span(words[span.start].start, words[span[-1]].end, formula))
        self._terms = [at for span, _ in terms for at in span]
        times = [part for part in self._parts if isinstance(part, Period | Relative)]
        for quantity in (quantity for quantity in scene.question.quantities if quantity.period and times):
            self.spans.append(Span(words[quantity.span.start].start, words[quantity.span[-1]].end, times[0]))
        figures = [part for part in query.measures if isinstance(part, Call) and part.function in ("*", "/")]
        self.spans += [
            Span(words[at].start, words[at].end, part) for at in asked_units(scene) for part in figures[:1]
        ]
        links = [at for at, link in catalogue.links.items() if any(link.target == p.table for p in places)]
        related = list(dict.fromkeys([*self.items, *(catalogue.owners[at] for at in self.items), *links]))
        self.naming = scene.named[related].max(axis=0, initial=0)
        """How far each word names something in the query."""
        self.is_constant = np.array([self._covers(word.start, word.end) for word in words], bool)
        for at in np.flatnonzero((self.naming >= NAMED) & ~self.is_constant).tolist():
            item = catalogue.items[related[int(scene.named[related, at].argmax())]]
            if not (item.column and item.column.name.startswith("·")):  # a term is marked with its formula
                self.spans.append(Span(words[at].start, words[at].end, item.expression))

    def _uses(self, number: Number) -> bool:
        meant = [number.year, *(number.against(self._scene.catalogue.items[at]) for at in self.items)]
        meant += [number.value * factor for factor in (1, *FACTORS)]
        meant += [number.value * factor for factor in conversions(self._scene, self._parts)]
        return bool(np.isclose(np.array(meant)[:, None], self._figures, atol=0).any())

    def _covers(self, start: int, stop: int) -> bool:
        return any(span.start < stop and start < span.end for span in self.spans)

    def words_in(self, start: int, stop: int) -> list[int]:
        return [
            at for at, word in enumerate(self._scene.question.words) if word.start < stop and start < word.end
        ]

    def _is_left(self, at: int, bar: float = NAMED) -> bool:
        return not (self.is_constant[at] or at in self._operations) and self.naming[at] < bar

    def unexplained(self) -> list[int]:
        """Content words that neither name a part of the query nor give one of its constants."""
        return [
            at for at, word in enumerate(self._scene.question.words) if word.weight == 1 and self._is_left(at)
        ]

    def coverage(self) -> float:
        """Of what the question's words could name or give, the share that the query has."""
        weights = np.array([word.weight for word in self._scene.question.words])
        possible = np.maximum(self._scene.named.max(axis=0), self.is_constant)
        return float((weights @ np.maximum(self.naming, self.is_constant) + 0.1) / (weights @ possible + 0.1))

    def unused_numbers(self) -> list[int]:
        """Those in the name of a column, as in "2024 budget", count as used."""
        found = (at for n in self._scene.numbers if n.stop for at in self.words_in(n.start, n.stop)[-1:])
        return [at for at in found if self._is_left(at, 0.7)]

    def unused_terms(self) -> list[int]:
        return [at for at in self._terms if not self.is_constant[at]]

    def unused_names(self) -> list[int]:
        """Words that name a column or table outright, and nothing in the query."""
        return [at for at in self.unexplained() if self._scene.named[:, at].max() > 0.85]

    def _columns(self) -> list[int]:
        """Those that are not known by one of their values."""
        held = {value.item for value in self.values}
        return [at for at in self.items if self._scene.catalogue.items[at].column and at not in held]

    def unnamed(self) -> int:
        """How many columns no word calls for."""
        return sum(self._scene.named[at].max(initial=0) < NAMED for at in self._columns())

    def rivalled(self) -> int:
        """How many columns are named no better than one that the query lacks."""
        named = self._scene.named
        others = np.delete(named, [*self.items, *self._scene.catalogue.owners], axis=0).max(axis=0, initial=0)
        return sum(0 < named[at].max(initial=0) <= others[named[at].argmax()] for at in self._columns())

    def names_a_row(self) -> bool:
        if any(value.item in self._scene.catalogue.links for value in self.values):
            return True
        items = (self._scene.catalogue.items[value.item] for value in self.values)
        return any(item.column and item.column.name in (*item.table.names, *item.table.key) for item in items)

    def looked_up(self) -> list[int]:
        """The words that name the one row which the query reads, if it does no more than that."""
        tested = [
            c.arguments[0] for c in conjuncts(self._query.where) if isinstance(c, Call) and c.function == "="
        ]
        tables = {part.table for part in self._parts if isinstance(part, Field | Row)}
        if len(tables) > 1 or not is_listing(self._query) or len(tested) != len(conjuncts(self._query.where)):
            return []
        names = self._scene.catalogue.model.table(tables.pop()).names if tables else ()
        is_by_name = all(isinstance(field, Field) and field.column in names for field in tested)
        return [at for value in self.values for at in self.words_in(value.start, value.stop) if is_by_name]

    def unused_periods(self) -> list[int]:
        spans = (quantity.span for quantity in self._scene.question.quantities if quantity.period)
        return [at for span in spans if all(self._is_left(at) for at in span) for at in span]

    def vague_periods(self) -> list[int]:
        """ "Since March" does not say which year, unless the dates lie in one."""
        items = (self._scene.catalogue.items[at] for at in self.items)
        if not any(
            i.column and i.column.type.startswith("date") and i.profile.low != i.profile.high for i in items
        ):
            return []
        said = [
            (quantity, quantity.period) for quantity in self._scene.question.quantities if quantity.period
        ]
        has_year = any(isinstance(part, Period) and part.year for part in self._parts)
        vague = (
            q
            for q, (start, _) in said
            if not q.bounds(dates=True) or (start < 1 and q.sign != "=" and not has_year)
        )
        return [at for quantity in vague for at in quantity.span]

    def unused_values(self) -> list[Value]:
        question = self._scene.question
        return [
            value
            for value in self._scene.values
            if value.fit > 0.75
            and any(
                self._is_left(at, 0.7) and question.words[at].weight == 1
                for at in self.words_in(value.start, value.stop)
            )
        ]

    def strangers(self) -> list[int]:
        """Words that look like a name, or like the rest of one that was matched in part, and that the data lacks."""
        words, found = self._scene.question.words, []
        beside = {
            at + step
            for v in self.values
            if not v.is_whole
            for at in self.words_in(v.start, v.stop)
            for step in (-1, 1)
        }
        for at in self.unexplained():
            is_name = (
                words[at].capitalised and not self._scene.question.quote(range(at, at + 1))[:2].isupper()
            )
            if (is_name and not words[at].known) or (at in beside and (is_name or not words[at].known)):
                found.append(at)
        return found

    def unknown_texts(self) -> list[str]:
        """Those that a column is said to equal, and that it does not hold."""
        catalogue, found = self._scene.catalogue, []
        for test in (
            part for part in self._parts if isinstance(part, Call) and part.function in ("=", "<>", "in")
        ):
            if isinstance(field := test.arguments[0], Field):
                item = catalogue.places[replace(field, via=None)]
                column = catalogue.items[item].column
                for value in test.arguments[1:] if column and column.type == "text" else ():
                    if isinstance(value, Constant) and (item, value.value) not in catalogue.holders(
                        str(value.value)
                    ):
                        found.append(str(value.value))
        return found

    def guessed(self) -> set[str]:
        """The values that the question does not spell."""
        said = {value.text for value in self._scene.values}
        return {text for text in self._texts - said if text.lower() not in self._scene.text}

    def namesakes(self) -> list[Value]:
        """A name typed in part, and the others in its column that fit as well."""
        for value in (value for value in self.values if not value.is_whole):
            rivals = [
                other
                for other in self._scene.values
                if (other.item, other.start, other.stop) == (value.item, value.start, value.stop)
                and other.fit > value.fit - 0.15
                and other.text not in self._texts
            ]
            if rivals:
                return [value, *rivals]
        return []

    def ignores_negation(self) -> bool:
        cues = [span for span in self._scene.question.cues["negation"] if self._is_left(span.start)]
        denies = any(
            (isinstance(part, Call) and part.function in _NEGATING) or part in (Constant(0), Constant(False))
            for part in self._parts
        )
        return bool(cues) and not denies and not self.guessed()
