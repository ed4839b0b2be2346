"""The graph pattern that reaches a query's rows and their cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from everask.query import joins
from everask.query.checks import NAME, column_of
from everask.query.data_model import Column, DataModel, Table
from everask.query.joins import Hop
from everask.query.relational import Field, Row, Select

PREFIXES = {"rdfs": "http://www.w3.org/2000/01/rdf-schema#", "xsd": "http://www.w3.org/2001/XMLSchema#"}
Lines = list[str]
_LABEL = "rdfs:label"


class Unsayable(Exception):
    """The query uses something that is not written in SPARQL."""


@dataclass(frozen=True)
class Context:
    model: DataModel
    today: date
    statement: Callable[[Select, Context, str | None], Lines]
    """Of a query inside another, which gives its value in the named variable."""
    numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def variable(self, stem: str) -> str:
        return f"?{re.sub('[^a-z]+', '_', stem.lower()).strip('_') or 'x'}{next(self.numbers)}"


def block(opening: str, lines: Lines, closing: str = "}") -> Lines:
    return [f"{opening} {{".lstrip(), *(f"  {line}" for line in lines), closing]


def _optional(lines: Lines) -> Lines:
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
        if self._model.table(root.table).is_of_rdf:  # its names and classes are not stated as a table's are
            raise Unsayable
        lines = [f"{subject} a <{self._model.table(root.table).iri}> ."]
        for part, variable in list(self.variables.items()):
            if isinstance(part, Field) and part.row == root:
                lines += _optional(self.cell(part, variable))
        for hop in (hop for hop in hops if hop.start == root):
            if (join := joins.join_of(hop.link, self._model)) is None:
                raise Unsayable
            ends = [subject, self.variable(hop.end)][:: -1 if hop.is_backward else 1]
            lines += _optional([f"{ends[0]} <{join.iri}> {ends[1]} .", *self.lines(hop.end, hops)])
        return lines

    def cell(self, part: Field, variable: str) -> Lines:
        """Lines that bind the variable to the cell, or to each item of a list."""
        table, subject = self._model.table(part.table), self.variable(part.row)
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
            lines = _optional(self._value(target, target.column(join.targets[0]), end, key))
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
