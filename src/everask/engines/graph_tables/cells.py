"""The cells of a graph's tables, copied from the integer arrays into DuckDB a column at a time."""

from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.labels import Labels, Naming
from everask.engines.graph.store import Kind, Store
from everask.engines.graph_tables.layout import NUMBERS, GraphTable
from everask.query import terms
from everask.query.data_model import ROW, Column
from everask.query.sql_text import name as quoted

_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "decimal": "DOUBLE", "datetime": "TIMESTAMP"}


def sql_type(column: Column) -> str:
    return _SQL_TYPES.get(column.type, column.type.upper())


def iso_moment(text: str) -> str | None:
    """A date, month or year of RDF as DuckDB reads it: a missing part is the first, and the zone is dropped."""
    if not (found := terms.DATE.match(text if len(text.lstrip("-")) > 4 else f"{text}-01")):
        return None
    seconds = found[8][:3] if found[5] and (found[8] or "").startswith(":") else ":00"
    clock = f" {found[6]}:{found[7]}{seconds}" if found[5] else ""
    return f"{found[1]}-{found[2]}-{found[4] or '01'}{clock}"


class Cells:
    def __init__(self, store: Store, labels: Labels) -> None:
        self._store, self._labels = store, labels

    def create(self, cursor: duckdb.DuckDBPyConnection, source: GraphTable) -> None:
        """The table, with no column but its rows' numbers."""
        cursor.register("·members", {ROW: self._members(source)})
        cursor.execute(f'CREATE OR REPLACE TABLE {_relation(source)} AS FROM "·members"')

    def add(self, cursor: duckdb.DuckDBPyConnection, source: GraphTable, name: str) -> None:
        """A column of the model, or the link column of a join."""
        join = next((join for join in source.table.joins if join.link == name), None)
        column = source.table.column(join.columns[0] if join else name)
        rows, nodes = self._facts(source, column)
        cursor.register("·facts", {"row": rows, "value": nodes if join else self._values(nodes, column)})
        typed = (
            f'SELECT row, TRY_CAST(value AS {"INTEGER" if join else sql_type(column)}) AS value FROM "·facts"'
        )
        cell = "list_sort(list_distinct(list(value)))" if column.is_list else "any_value(value)"
        cursor.execute(
            f"CREATE OR REPLACE TABLE {_relation(source)} AS SELECT own.*, new.cell AS {quoted(name)} "
            f"FROM {_relation(source)} AS own LEFT JOIN "
            f"(SELECT row, {cell} AS cell FROM ({typed}) WHERE value IS NOT NULL GROUP BY row) AS new "
            f"ON new.row = own.{quoted(ROW)}"
        )

    def _members(self, source: GraphTable) -> Nodes:
        return np.array(source.members)

    def _pairs(self, source: GraphTable, step: int) -> tuple[Nodes, Nodes]:
        """The subject and the object of each of its members' facts."""
        places, ends = self._store.edges(source.members, step)
        return source.members[places], ends

    def _facts(self, source: GraphTable, column: Column) -> tuple[Nodes, Nodes]:
        if column.name in source.steps:
            steps = [source.steps[column.name]]
        elif column.name in source.table.other_names:
            steps = self._labels.naming_steps_before(Naming.GIVEN)
        else:
            return (members := self._members(source)), members
        rows, ends = zip((NO_NODES, NO_NODES), *(self._pairs(source, step) for step in steps), strict=True)
        return np.concatenate(rows), np.concatenate(ends)

    def _values(self, nodes: Nodes, column: Column) -> NDArray[Any]:
        """A value that does not fit the column's type is blank."""
        store = self._store
        if column.type in ("integer", "decimal"):
            return np.where(np.isin(store.kinds[nodes], NUMBERS), store.magnitudes[nodes], np.nan)
        different, places = np.unique(nodes, return_inverse=True)
        self._labels.prepare(different)
        texts: list[str | None] = [self._text(node, column) for node in different.tolist()]
        return np.array(texts, object)[places]

    def name(self, thing: str) -> str:
        """Of a term that the graph may lack."""
        node = self._store.number(thing)
        return thing[1:-1] if node is None else self._labels.term(node).label

    def _text(self, node: int, column: Column) -> str | None:
        if self._store.kinds[node] <= Kind.BLANK:
            return self._labels.term(node).label
        text = self._store.text(node)
        return iso_moment(text) if column.type in ("date", "datetime") else text


def _relation(source: GraphTable) -> str:
    return f"memory.main.{quoted(source.table.name)}"
