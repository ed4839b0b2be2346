"""What the tables mean: their grain, their columns' roles and units, their joins, and what is in doubt.

It is inferred at each load, under the corrections in the mapping, and kept in the snapshot beside the tables.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

Type = Literal["text", "integer", "decimal", "date", "datetime", "time", "duration", "boolean"]
Role = Literal["identifier", "row number", "name", "dimension", "date", "measure"]
Aggregation = Literal["sum", "mean", "ratio", "balance"]
Use = Literal["count", "sum", "compare", "rank", "show"]
"""What a query does with a column, or with a table's rows."""

DATABASE, DATA_MODEL = "tables.duckdb", "data_model.json"
ROW = "·row"
"""In the database, the column that numbers each table's rows from 0. The loader's own columns begin with a dot."""
FRACTION = "fraction"
"""The unit of a share that is written 0.22 for 22%."""


@dataclass(frozen=True)
class Column:
    name: str
    """Its header, which is its name in the database too."""
    iri: str | None
    """None where it says no more than the row's name does."""
    label: str
    type: Type
    role: Role
    heading: str
    """Of its section in the mapping."""
    aliases: tuple[str, ...] = ()
    is_list: bool = False
    is_monthly: bool = False
    """Whether its dates are whole months, each stored as its first day."""
    strays: str | None = None
    """The column that holds the text of cells that do not fit the type."""
    unit: str = ""
    scale: float = 1
    """What a stored 1 stands for: 10,000 under a header that says 万元."""
    unit_column: str | None = None
    """The column that gives each row's currency or unit, where they differ."""
    aggregation: Aggregation | None = None
    ratio_of: tuple[str, ...] = ()
    """The numerator and denominator, which are added up before they are divided."""


@dataclass(frozen=True)
class Join:
    """From each row to at most one row of `table`; from a list, to several."""

    iri: str
    """Its column's, if it has only one. A reference that finds no row is then that property's text."""
    label: str
    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...]
    link: str
    """The column that holds the `ROW` of the row that is meant."""
    is_plain: bool = False
    """Whether `columns = targets` finds the same rows: no spelling differs, and no key that is meant repeats."""


@dataclass(frozen=True)
class Thing:
    """What a repeated key stands for, as an order does among order lines."""

    noun: str
    key: str
    count: int
    columns: tuple[str, ...]
    """Those that have one value for each thing."""


@dataclass(frozen=True)
class Doubt:
    """Something that the file leaves open, or that could not be read."""

    cause: str
    """Its entry among a language's `table_doubts`."""
    details: dict[str, str]
    uses: tuple[Use, ...]
    """Those whose result it may change."""
    column: str | None = None
    """None where it concerns whole rows."""
    setting: str = ""
    """The lines of the mapping that settle it."""

    def in_words(self, texts: Mapping[str, str]) -> str:
        remedy = texts["setting"].format(x=self.setting.replace("\n", " ")) if self.setting else ""
        return texts[self.cause].format_map(self.details) + remedy


@dataclass(frozen=True)
class Table:
    name: str
    iri: str
    noun: str
    """What one row is: the table's grain."""
    rows: int
    columns: tuple[Column, ...]
    is_derived: bool = False
    """Whether it lists the things behind another table's repeated key, and is in no file."""
    aliases: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    unkeyed: str | None = None
    """The column that is true where a row's key is empty, or is an earlier row's too."""
    names: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    date: str | None = None
    """The one that a period refers to, unless the question says which."""
    period: str | None = None
    """The column over whose values a balance is not added: the date, or else a month's name or the file."""
    joins: tuple[Join, ...] = ()
    things: tuple[Thing, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """The label of each column that is left out, by the IRI that it would have."""
    is_of_rdf: bool = False
    """Whether it is made from the things of an RDF graph, which come in no order."""

    @property
    def is_numbered(self) -> bool:
        """Whether rows are known only by their position, which names nothing."""
        return not self.names and all(self.column(name).role == "row number" for name in self.key)

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)


class Place(NamedTuple):
    table: Table
    column: Column


@dataclass(frozen=True)
class DataModel:
    tables: tuple[Table, ...] = ()
    left_out: tuple[str, ...] = ()
    """The IRIs of the tables that are left out."""

    @cached_property
    def columns(self) -> dict[str, Place]:
        """By IRI."""
        return {c.iri: Place(table, c) for table in self.tables for c in table.columns if c.iri}

    @cached_property
    def owners(self) -> dict[str, Table]:
        """The table of each class, column and join, by IRI."""
        return {
            iri: table
            for table in self.tables
            for iri in (table.iri, *(c.iri for c in table.columns), *(join.iri for join in table.joins))
            if iri
        }

    @cached_property
    def join_trees(self) -> dict[Any, Any]:
        """Where `joins` keeps those that it has worked out."""
        return {}

    def table(self, name: str) -> Table:
        return next(table for table in self.tables if table.name == name)

    def write(self, folder: Path) -> None:
        (folder / DATA_MODEL).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "DataModel":
        """Empty where the snapshot has no tables."""
        if not (path := folder / DATA_MODEL).exists():
            return cls()
        stored = json.loads(path.read_text(encoding="utf-8"))
        return cls(tuple(map(_table, stored["tables"])), tuple(stored["left_out"]))


def _tupled(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


def _table(stored: dict[str, Any]) -> Table:
    kinds = {"columns": Column, "joins": Join, "things": Thing, "doubts": Doubt}
    parts = {name: tuple(kind(**_tupled(part)) for part in stored[name]) for name, kind in kinds.items()}
    return Table(**_tupled(stored | parts))
