"""Knowing a `Select`'s tables, columns and named values again in data that was loaded since."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from everask.answering.memory.anchoring.lost import Lost
from everask.engines.graph.graph import Graph
from everask.errors import EveraskError
from everask.language.tokens import words
from everask.query import codec
from everask.query.anchors import Anchors, Thing
from everask.query.checks import NAME, check, column_of
from everask.query.data_model import Column, DataModel
from everask.query.relational import Call, Constant, Expression, Field, Link, Row, Select
from everask.query.terms import NUMBER, number_text
from everask.sources.tables.iris import class_iri, property_iri

Cell = tuple[Field, Constant]
"""A value that a query looks for in a column."""
Rows = Sequence[tuple[Any, ...]]
_FORMS = {"integer": "number", "decimal": "number", "datetime": "date"}


def text_of(value: object) -> str:
    return number_text(value) if isinstance(value, float) else str(value)


def all_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Call("and", tuple(conditions))


def cells_in(part: object) -> list[Cell]:
    """Those that this one condition looks for."""
    if not (isinstance(part, Call) and part.function in ("=", "<>", "in")):
        return []
    values = [a for a in part.arguments if isinstance(a, Constant) and a.value is not None]
    match next((argument for argument in part.arguments if isinstance(argument, Field | Row)), None):
        case Field(table, column):
            return [(Field(table, column), value) for value in values]
        case Row(table):
            return [(Field(table, NAME), value) for value in values if isinstance(value.value, str)]
    return []


def columns_holding(nodes: Sequence[int], graph: Graph) -> list[Field]:
    """Those that have one of these values."""
    traits = graph.schema.traits(np.array(nodes, np.int32)).tolist() if nodes else []
    steps = (graph.store.steps[trait] for trait in traits if trait < graph.schema.first_class)
    places = (graph.model.columns.get(step.property) for step in steps if step.inverse)
    return [Field(table.name, column.name) for table, column in filter(None, places) if not table.is_derived]


def _columns_in(select: Select) -> Iterator[Field]:
    for part in codec.parts(select):
        if isinstance(part, Field):
            yield part
        elif isinstance(part, Link):
            yield from (Field(part.table, column) for column in part.columns)
            yield from (Field(part.target, column) for column in part.targets)


def _mark(cells: Sequence[Cell]) -> str:
    return json.dumps(
        [[field.table, field.column, text_of(c.value)] for field, c in cells], ensure_ascii=False
    )


def _with_values(select: Select, new: dict[Cell, Constant]) -> Select:
    def change(part: Any) -> Any:
        values: dict[Expression, Constant] = {cell[1]: new[cell] for cell in cells_in(part) if cell in new}
        return replace(part, arguments=tuple(values.get(a, a) for a in part.arguments)) if values else part

    return codec.rewritten(select, change)


class Cells:
    def __init__(self, model: DataModel, rows: Callable[[Select], Rows]) -> None:
        self._model, self._rows = model, lru_cache(5_000)(rows)
        self._tables = {table.name: table for table in model.tables}
        self._columns = {(t.name, column.name): column for t in model.tables for column in t.columns}

    def column(self, field: Field) -> Column | None:
        if field.column == NAME and field.table in self._tables:
            return column_of(field, self._model)
        return self._columns.get((field.table, field.column))

    def _is_name(self, field: Field) -> bool:
        return field.column in (NAME, *self._tables[field.table].names)

    def missing(self, select: Select) -> str | None:
        """The name of a table or column that it uses and the data lacks."""
        tables = (part.table for part in codec.parts(select) if isinstance(part, Row | Field))
        columns = (field.column for field in _columns_in(select) if not self.column(field))
        return next((table for table in tables if table not in self._tables), None) or next(columns, None)

    def forms(self, select: Select) -> dict[str, str]:
        """What each table's rows and each column's values are. The IRIs also tell when one is left out."""
        forms = {}
        for part in codec.parts(select):
            if isinstance(part, Row):
                table = self._tables.get(part.table)
                forms[class_iri(part.table)] = table.noun if table else ""
        for field in _columns_in(select):
            column, headers = self.column(field), [c for t, c in self._columns if t == field.table]
            iri = (column and column.iri) or property_iri(field.table, field.column, headers)
            forms[iri] = _FORMS.get(column.type, column.type) if column else ""
        return forms

    def _bearers(self, cells: Sequence[Cell], *shown: str) -> Rows:
        """Up to two of the rows that have all these cells."""
        table = cells[0][0].table
        measures = tuple(Field(table, column) for column in shown)
        return self._rows(Select((Row(table),), measures, all_of([Call("=", c) for c in cells]), limit=2))

    def is_shared(self, field: Field, value: Constant) -> bool:
        """Whether this is a name that several rows have."""
        return self._is_name(field) and len(self._bearers([(field, value)])) > 1

    def spellings(self, field: Field, text: str) -> list[Constant]:
        """The column's values that are this text, but for their type or letter case."""
        column = self.column(field)
        if column and column.type in ("integer", "decimal"):
            number = Constant(float(text)) if NUMBER.fullmatch(text) else None
            return [number] if number and self._bearers([(field, number)]) else []
        if not column or column.type != "text":
            return []
        if self._bearers([(field, Constant(text))]):
            return [Constant(text)]
        alike = Call("=", (Call("lower", (field,)), Call("lower", (Constant(text),))))
        return [Constant(value) for (value,) in self._rows(Select((field,), where=alike, limit=2))]

    def _named(self, select: Select) -> list[tuple[Cell, ...]]:
        """Each text or key that it looks for; the parts of one name are together."""
        found, names = list[tuple[Cell, ...]](), defaultdict[str, list[Cell]](list)
        for cell in dict.fromkeys(cell for part in codec.parts(select) for cell in cells_in(part)):
            field, column = cell[0], self.column(cell[0])
            if column and self._is_name(field):
                names[field.table].append(cell)
            elif column and (column.type == "text" or column.role in ("identifier", "row number")):
                found.append((cell,))
        for cells in names.values():
            is_one = len({field for field, _ in cells}) == len(cells)
            found += [tuple(cells)] if is_one else [(cell,) for cell in cells]
        return found

    def things(self, select: Select, texts: Sequence[str]) -> dict[str, Thing]:
        """The named values that the data has. A key that `texts` do not say stands for its row's name."""
        things, said = {}, {word for text in texts for word in words(text)}
        for cells in self._named(select):
            field, table = cells[0][0], self._tables[cells[0][0].table]
            name = " ".join(text_of(value.value) for _, value in cells)
            is_stand_in = table.key == (field.column,) != table.names and not set(words(name)) <= said
            if bearers := self._bearers(cells, *(table.names if is_stand_in else ())):
                facts = {c: text_of(v) for c, v in zip(table.names, bearers[0][1:], strict=False) if v}
                is_name = self._is_name(field) or bool(facts)
                things[_mark(cells)] = Thing(
                    " ".join(facts.values()) or name, len(bearers) > 1 or not is_name, facts
                )
        return things

    def check(self, select: Select) -> None:
        if name := self.missing(select):
            raise Lost("gone", name)
        try:
            check(select, self._model)
        except EveraskError as error:
            raise Lost("reshaped") from error

    def moved(self, select: Select, anchors: Anchors) -> Select:
        """With its values as this data has them. Raises `Lost` rather than guess."""
        if name := self.missing(select):
            raise Lost("gone", name)
        new: dict[Cell, Constant] = {}
        every = dict.fromkeys((cell,) for part in codec.parts(select) for cell in cells_in(part))
        for cells in dict.fromkeys([*self._named(select), *every]):
            if thing := anchors.things.get(_mark(cells)):
                new |= self._found(cells, thing)
        mended = self.forms(Select(tuple(field for field, _ in new)))
        nouns = {table.noun for table in self._model.tables}
        for iri, form in self.forms(select).items():
            before = anchors.forms.get(iri) or form
            # A table may get a new noun, unless its old one has gone to another, as "order" does from order lines.
            if before != form and iri not in mended and ("/column/" in iri or before in nouns):
                raise Lost("reshaped")
        self.check(select := _with_values(select, new))
        return select

    def _found(self, cells: Sequence[Cell], thing: Thing) -> dict[Cell, Constant]:
        if thing.facts:
            return {cells[0]: self._key_of(cells[0], thing)}
        options = [self.spellings(field, text_of(value.value)) for field, value in cells]
        today = [(field, found[0]) for (field, _), found in zip(cells, options, strict=True) if found]
        bearers = self._bearers(today) if len(today) == len(cells) else ()
        if not bearers:
            raise Lost("gone", thing.name)
        if max(map(len, options)) > 1 or (len(bearers) > 1 and not thing.has_namesakes):
            raise Lost("several", thing.name)
        return {cell: value for cell, (_, value) in zip(cells, today, strict=True)}

    def _key_of(self, cell: Cell, thing: Thing) -> Constant:
        """Numbers are given out again, so the name decides."""
        key, name = cell[0], list[Cell]()
        for column, text in thing.facts.items():
            if not (found := self.spellings(field := Field(key.table, column), text)):
                raise Lost("gone", thing.name)
            name.append((field, found[0]))
        if any(self._bearers([*name, (key, same)]) for same in self.spellings(key, text_of(cell[1].value))):
            return self.spellings(key, text_of(cell[1].value))[0]
        bearers = self._bearers(name, key.column)
        if len(bearers) != 1:
            raise Lost("several" if bearers else "gone", thing.name)
        return Constant(bearers[0][1])

    def row_called(self, key: Expression, label: str) -> Select:
        """The query for the one answer that `key` gave."""
        if not isinstance(key, Row | Field) or (isinstance(key, Row) and self._tables[key.table].is_numbered):
            raise Lost("unknown_row")
        field = Field(key.table, key.column if isinstance(key, Field) else NAME)
        found = self.spellings(field, label)
        if len(found) != 1 or self.is_shared(field, found[0]):
            raise Lost("several" if found else "gone", label)
        return Select((replace(key, via=None),), where=Call("=", (field, found[0])))
