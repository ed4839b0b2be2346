"""A relational query in plain words: "Total sales by region · order date in 2020 · top 5"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from everask.query.checks import conjuncts, has_aggregate, rows_in, type_of
from everask.query.relational import Aggregate, Expression, Field, Order, Row, Select
from everask.query.to_sql.windows import time_unit
from everask.query.wording_expressions import ExpressionWording

_WORD_BREAK = re.compile("_|(?<=[a-z])(?=[A-Z])")
PartKind = Literal["measure", "key", "condition", "having", "order"]


class Part(NamedTuple):
    """A piece of a reading that can be changed alone."""

    kind: PartKind
    text: str
    expression: Expression | None
    """None for the order and limit."""


def shown_measures(select: Select) -> tuple[Expression, ...]:
    """A ranking that asks only for its keys is still about the figure that ranks them."""
    ranks = select.keys and select.order and has_aggregate(select.order[0].by)
    return select.measures or ((select.order[0].by,) if ranks else ())


class SelectWording(ExpressionWording):
    def reading(self, select: Select) -> str:
        text = self._joined(select, self._words["separator"])
        return text[:1].upper() + text[1:] if self._language.code == "en" else text

    def parts(self, select: Select) -> list[Part]:
        return list(self._parts(select))

    def _parts(self, select: Select) -> Iterator[Part]:
        measures = shown_measures(select)
        for measure in measures:
            is_listed = isinstance(measure, Row) and not select.keys and select.limit != 1
            yield Part("measure", self.plural(measure) if is_listed else self.phrase(measure), measure)
        for key in select.keys:
            yield Part("key", self._say("by", x=self.phrase(key)) if measures else self.phrase(key), key)
        yield from (Part("condition", self.condition(test), test) for test in conjuncts(select.where))
        yield from (Part("having", self.condition(test), test) for test in conjuncts(select.having))
        if select.order or select.limit is not None or select.offset:
            yield Part("order", self._ranking(select), None)

    def _joined(self, select: Select, separator: str) -> str:
        found = self.parts(select)
        measures = self._words["comma"].join(part.text for part in found if part.kind == "measure")
        keys = self._words["pair" if len(select.keys) == 2 else "comma"].join(map(self.phrase, select.keys))
        both = self._say("measured", measures=measures, keys=self._say("by", x=keys))
        rest = (part.text for part in found if part.kind not in ("measure", "key"))
        return separator.join([both if measures and keys else measures or keys, *rest])

    def _nested(self, select: Select) -> str:
        if select == Select(measures=select.measures[:1]) and isinstance(select.measures[0], Aggregate):
            return self._say("overall", x=self.phrase(select.measures[0]))
        if select.keys and not select.measures:  # it stands for its key, and not for the figure that ranks it
            select = replace(select, keys=(), measures=select.keys)
        return self._say("brackets", x=self._joined(select, self._words["inner_separator"]))

    def _ranking(self, select: Select) -> str:
        if select.order:
            size = "" if select.limit is None else "1" if select.limit == 1 else "n"
            by = select.order[0].by
            is_said = shown_measures(select) == (by,) or (select.keys == (by,) and self._is_time(by))
            text = self._order(select.order[0], size, select.limit, is_said)
        else:
            text = self._say("unordered", n=select.limit) if select.limit is not None else ""
        for order in select.order[1:]:
            text = self._say("then", x=text, y=self._order(order, "", None, is_said=False))
        if select.limit_per:
            text = self._say("limit_per", x=text, keys=self.listed(select.limit_per))
        if select.offset:
            text = self._say("skipping", x=text, n=select.offset).lstrip(",， ")
        return self._say("with_ties", x=text) if select.with_ties and (select.limit or 0) > 1 else text

    def _is_time(self, expression: Expression) -> bool:
        return time_unit(expression, self._model) is not None

    def _order(self, order: Order, size: str, limit: int | None, is_said: bool) -> str:
        is_text = type_of(order.by, self._model) in ("text", "row")
        sort = "date" if self._is_time(order.by) else "text" if is_text else ""
        way = "descending" if order.descending else "ascending"
        words = (sort, way, "n" if is_text and size else size, "" if is_said else "by")
        return self._say(" ".join(filter(None, words)), n=limit, x=self.phrase(order.by))

    def headings(self, columns: Sequence[Expression]) -> list[str]:
        """Short: a table is named only beside another, and a period's date only beside another date."""
        rows = rows_in(columns)
        wording = SelectWording(self._model, self._language, qualifies=len(rows) > 1)
        short = [wording._heading(column) for column in columns]
        return [
            text if short.count(text) == 1 else self._in_full(column)
            for text, column in zip(short, columns, strict=True)
        ]

    def _in_full(self, column: Expression) -> str:
        """A reference is labelled like the row that it leads to, so its header tells them apart."""
        if isinstance(column, Field) and self._is_reference(column) and not column.via:
            return _WORD_BREAK.sub(" ", column.column).lower()
        return self.phrase(column)

    def _heading(self, column: Expression) -> str:
        if isinstance(column, Row) and self._model.table(column.table).is_numbered:
            return self._words["row_number"]
        return self._words.get(f"heading {getattr(column, 'function', '')}") or self.phrase(column)
