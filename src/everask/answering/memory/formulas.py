"""What a defined term stands for, as an expression that a `Select` can hold."""

from collections.abc import Iterator, Mapping

from everask.answering.memory.anchoring import Anchoring
from everask.answering.memory.anchoring.cells import all_of, columns_holding
from everask.answering.memory.anchoring.things import Things, row_of
from everask.answering.memory.constants import day_of
from everask.query import algebra as q
from everask.query import codec
from everask.query.anchors import Bounds
from everask.query.data_model import Table
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Field,
    Period,
    Relative,
    Row,
    Select,
)

_TEXT_TESTS = {"anywhere": "contains", "start": "starts", "end": "ends"}


class _Inexpressible(Exception):
    """The meaning is more than a column or a condition on columns."""


def as_select(formula: Expression, is_condition: bool) -> Select:
    """How a formula is stored and worded: a named condition as the rows that meet it."""
    rows = (part.row if isinstance(part, Field) else part for part in codec.parts(formula))
    row = next((part for part in rows if isinstance(part, Row)), None)
    is_on_rows = not any(isinstance(part, Aggregate) for part in _outside_subqueries(formula))
    return (
        Select((row,), where=formula) if row and is_condition and is_on_rows else Select(measures=(formula,))
    )


def _outside_subqueries(expression: Expression) -> Iterator[Expression]:
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from _outside_subqueries(argument)


def formula_of(select: Select) -> Expression | None:
    """The reverse of `as_select`. It also takes a reading that is one figure, one column or some rows."""
    shown = (*select.keys, *select.measures)
    if len(shown) != 1:
        return None
    (one,) = shown
    if select.having or select.limit:
        return Call("in", (one, select)) if select.keys else select
    if not select.where:
        return one
    if isinstance(one, Aggregate) and not (one.where or one.per):
        return Aggregate(one.function, one.arguments, select.where)
    return select.where if isinstance(one, Row | Field) else None


class Formulas:
    """Translates the meanings that the rule search read."""

    def __init__(self, anchoring: Anchoring) -> None:
        self._graph, self._model, self._anchoring = anchoring.graph, anchoring.graph.model, anchoring
        self._moving: Mapping[Bounds, tuple[Relative, Relative]] = {}

    def of(self, stored: str) -> Expression | None:
        """In today's data; None if it is lost or inexpressible."""
        meaning = self._anchoring.usable(stored)
        if meaning is None or isinstance(meaning, Select):
            return meaning and formula_of(meaning)
        anchors = codec.anchors_of(stored)
        self._moving = self._anchoring.dates.moving(anchors.dates if anchors else [])
        try:
            return self._whole(meaning)
        except _Inexpressible:
            return None

    def _whole(self, meaning: q.Query) -> Expression:
        match meaning:
            case q.Value(text):
                columns = columns_holding(self._graph.store.find(meaning).tolist(), self._graph)
                return self._among(columns[0], [meaning]) if len(columns) == 1 else Constant(text)
            case q.Class(iri) if iri in self._model.owners:
                table = self._model.owners[iri]
                return self._naming_column(table) if table.is_derived else Row(table.name)
            case q.Follow(q.Step(iri, False), q.Class() | q.Anything()):
                return self._field(iri)
        return self._condition(meaning)

    def _own(self, table: Table, column: str) -> Field:
        """A derived table's columns are still in the file's own."""
        if not table.is_derived:
            return Field(table.name, column)
        owners = [t for t in self._model.tables if any(join.table == table.name for join in t.joins)]
        files = [t for t in owners if not t.is_derived and any(c.name == column for c in t.columns)]
        if len(files) != 1:
            raise _Inexpressible
        return Field(files[0].name, column)

    def _field(self, iri: str) -> Field:
        if iri not in self._model.columns:
            raise _Inexpressible
        table, column = self._model.columns[iri]
        return self._own(table, column.name)

    def _naming_column(self, table: Table) -> Field:
        columns = table.names if len(table.names) == 1 else table.key
        if len(columns) != 1:
            raise _Inexpressible
        return self._own(table, columns[0])

    def _among(self, field: Field, values: list[q.Value]) -> Expression:
        spellings = (self._anchoring.cells.spellings(field, value.text) for value in values)
        column = self._anchoring.cells.column(field)
        if column and column.type == "boolean":
            found = [Constant(value.text == "true") for value in values]
        else:
            found = [(own or [Constant(value.text)])[0] for own, value in zip(spellings, values, strict=True)]
        return Call("=" if len(found) == 1 else "in", (field, *found))

    def _row(self, iri: str) -> Expression:
        """By its name, or by its key if it has namesakes."""
        row = row_of(iri)
        if not row or not (table := self._model.owners.get(row.table)):
            raise _Inexpressible
        thing = Things(self._graph).described(iri)
        if len(table.names) == 1 and thing.name and not thing.has_namesakes:
            return self._among(self._own(table, table.names[0]), [q.Value(thing.name)])
        if len(table.key) != 1 or not row.key:
            raise _Inexpressible
        return self._among(self._own(table, table.key[0]), [q.Value(row.key.removesuffix("(1)"))])

    def _condition(self, selection: q.Query | q.Test) -> Expression:
        match selection:
            case q.Entity(iri):
                return self._row(iri)
            case q.And(parts) if tests := [part for part in parts if not isinstance(part, q.Class)]:
                return all_of(list(map(self._condition, tests)))
            case q.Or(parts):
                return Call("or", tuple(map(self._condition, parts)))
            case q.Without(source, q.Follow(q.Step(iri, True), test)) if iri in self._model.columns:
                # A row whose cell is blank is not among those that are removed.
                field = self._field(iri)
                kept: Expression = Call("blank", (field,))
                if not isinstance(test, q.Anything):
                    kept = Call("or", (Call("not", (self._test(iri, test),)), kept))
                return kept if isinstance(source, q.Class) else all_of([self._condition(source), kept])
            case q.Follow(q.Step(iri, True), test):
                return self._test(iri, test)
        raise _Inexpressible

    def _test(self, iri: str, test: q.Selection | q.Test) -> Expression:
        field, parts = self._field(iri), test.parts if isinstance(test, q.Or) else (test,)
        if len(values := [part for part in parts if isinstance(part, q.Value)]) == len(parts):
            return self._among(field, values)
        match test:
            case q.Anything():
                return Call("known", (field,))
            case q.Containing(text, place):
                return Call(_TEXT_TESTS[place], (field, Constant(text)))
            case q.Compare(bounds, False):
                return all_of([Call(sign, (field, Constant(bound))) for sign, bound in bounds])
            case q.Compare(bounds) if not test.in_any_year:
                return self._dated(field, bounds)
        table = self._model.owners[iri]
        target = next((join.table for join in table.joins if join.iri == iri), None)
        if target in (None, table.name) or sum(join.table == target for join in table.joins) > 1:
            raise _Inexpressible  # it would have to say which join
        return self._condition(test)

    def _dated(self, field: Field, bounds: Bounds) -> Expression:
        if moving := self._moving.get(bounds):
            first, last = moving
            return Call("=", (field, first)) if first == last else Call("between", (field, first, last))
        days = ((sign, day_of(bound)) for sign, bound in bounds)
        return all_of([Call(sign, (field, Period(d.year, None, d.month, d.day))) for sign, d in days])
