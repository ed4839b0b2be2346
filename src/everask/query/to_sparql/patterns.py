"""The graph pattern that reaches a query's rows and their cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from typing import Protocol

from everask.query import joins
from everask.query.checks import NAME, column_of
from everask.query.data_model import ROW, Column, DataModel, Table
from everask.query.joins import Hop
from everask.query.relational import Expression, Field, Row, Select

PREFIXES = {"rdfs": "http://www.w3.org/2000/01/rdf-schema#", "xsd": "http://www.w3.org/2001/XMLSchema#"}
Lines = list[str]
_LABEL = "rdfs:label"
THING = "_thing"
"""After the variable of a cell that holds a name, it makes that of the thing which has the name."""


class Unsayable(Exception):
    """The query uses something that is not written in SPARQL."""


class RdfPatterns(Protocol):
    """How a graph states the tables that were made from it."""

    def members(self, table: str, variable: str) -> Lines:
        """Binds the variable to each of the table's things, once."""

    def cell(self, table: str, column: str, subject: str, variable: str) -> Lines:
        """Binds the variable to the cell, or to each item of a list, and its `THING` if it is a name."""


def tables_named_by(expression: Expression, model: DataModel) -> list[str]:
    """For a column of RDF that holds the names of things, the tables of those things."""
    if not isinstance(expression, Field) or not (table := model.table(expression.table)).is_of_rdf:
        return []
    if expression.column in (NAME, table.columns[0].name):
        return [table.name]
    return [join.table for join in table.joins if join.columns == (expression.column,)]


@dataclass(frozen=True)
class Context:
    model: DataModel
    today: date
    statement: Callable[[Select, Context, str | None], Lines]
    """Of a query inside another, which gives its value in the named variable."""
    graph: RdfPatterns | None = None
    things: frozenset[Expression] = frozenset()
    """The columns that are shown as the things which they name."""
    numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def variable(self, stem: str) -> str:
        return f"?{re.sub('[^a-z]+', '_', stem.lower()).strip('_') or 'x'}{next(self.numbers)}"


def block(opening: str, lines: Lines, closing: str = "}") -> Lines:
    return [f"{opening} {{".lstrip(), *(f"  {line}" for line in lines), closing]


def optional(lines: Lines) -> Lines:
    return [f"OPTIONAL {{ {lines[0]} }}"] if len(lines) == 1 else block("OPTIONAL", lines)


class Pattern:
    """Gives a variable to each row and cell that is asked for, and then the lines that bind them."""

    def __init__(self, context: Context) -> None:
        self._context, self._model = context, context.model
        self.variables: dict[Row | Field, str] = {}

    def variable(self, part: Row | Field) -> str:
        if part not in self.variables:
            stem = part.column if isinstance(part, Field) else self._model.table(part.table).noun
            self.variables[part] = self._context.variable(stem)
        return self.variables[part]

    def lines(self, root: Row, hops: Sequence[Hop]) -> Lines:
        """`hops` lead away from the root. What they do not reach stays unbound, as in an outer join."""
        subject = self.variable(root)
        lines = self._members(root.table, subject)
        for part, variable in list(self.variables.items()):
            if isinstance(part, Field) and part.row == root:
                lines += optional(self.cell(part, variable))
        for hop in (hop for hop in hops if hop.start == root):
            if (join := joins.join_of(hop.link, self._model)) is None:
                raise Unsayable
            ends = [subject, self.variable(hop.end)][:: -1 if hop.is_backward else 1]
            link = [f"{ends[0]} <{join.iri}> {ends[1]} ."]
            if join.link == ROW:  # between a class and its parent, which share their things
                link = [*self._members(root.table, subject), f"BIND({subject} AS {self.variable(hop.end)})"]
            lines += optional([*link, *self.lines(hop.end, hops)])
        return lines

    def _graph(self) -> RdfPatterns:
        if self._context.graph is None:
            raise Unsayable
        return self._context.graph

    def _members(self, name: str, subject: str) -> Lines:
        table = self._model.table(name)
        return self._graph().members(name, subject) if table.is_of_rdf else [f"{subject} a <{table.iri}> ."]

    def cell(self, part: Field, variable: str) -> Lines:
        """Lines that bind the variable to the cell, or to each item of a list."""
        table, subject = self._model.table(part.table), self.variable(part.row)
        if table.is_of_rdf:
            column = table.columns[0] if part.column == NAME else table.column(part.column)
            return self._graph().cell(table.name, column.name, subject, variable)
        if part.column != NAME:
            return self._value(table, column_of(part, self._model), subject, variable)
        if table.names:
            return [f"{subject} {_LABEL} {variable} ."]
        if len(table.key) != 1:
            raise Unsayable
        return self._value(table, table.column(table.key[0]), subject, variable)

    def _value(self, table: Table, column: Column, subject: str, variable: str) -> Lines:
        if column.iri is None:
            return [f"{subject} {self._moved(table, column)} {variable} ."]
        if join := next((join for join in table.joins if join.iri == column.iri), None):
            if not join.targets:
                raise Unsayable
            # A reference is stated as the row that it leads to, or as its own text if there is none.
            target, end, key = (
                self._model.table(join.table),
                *map(self._context.variable, (join.label, "key")),
            )
            lines = optional(self._value(target, target.column(join.targets[0]), end, key))
            return [f"{subject} <{join.iri}> {end} .", *lines, f"BIND(COALESCE({key}, {end}) AS {variable})"]
        is_read = f" FILTER(DATATYPE({variable}) != xsd:string)" if column.strays else ""
        return [f"{subject} <{column.iri}> {variable} .{is_read}"]

    def _moved(self, table: Table, column: Column) -> str:
        """The path to a column that is no property of its own rows: their name, or a figure of their order."""
        if table.names == (column.name,) and column.type == "text":
            return _LABEL
        for join in table.joins:
            thing = self._model.table(join.table)
            for own in thing.columns if thing.is_derived else ():
                if own.name == column.name and own.iri:
                    return f"<{join.iri}>/<{own.iri}>"
        raise Unsayable
