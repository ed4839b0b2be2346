"""Reading given rows: their IRIs, names and facts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from everask.engines.sql.database import Database, relation_of
from everask.engines.sql.edges import ROW_NUMBER, Edge, edges_of, label_of
from everask.engines.sql.sorts import TEXT, rows_of, sort_of, sorted_term
from everask.query.data_model import Table
from everask.query.row_iris import position_or_key, row_iri
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text

_EDGES_A_QUERY, _LOOKED_UP_APART, _BLOCK = 100, 200, 200_000


class Identity(NamedTuple):
    iri: str
    label: str | None


def _chosen(table: Table, rows: Iterable[int] | None) -> str:
    where = "true" if rows is None else rows_of(table).among(ROW_NUMBER, list(map(str, rows)))
    return f"{relation_of(table)} WHERE {where}"


def _identities(database: Database, table: Table, source: str) -> dict[int, Identity]:
    key = ", ".join(sort_of(table.column(name)).lexical(quoted(name)) for name in table.key)
    keys = f"CASE WHEN {quoted(table.unkeyed)} THEN [] ELSE [{key}] END" if table.unkeyed else f"[{key}]"
    found = database.rows(f"SELECT {ROW_NUMBER}, {keys}, {label_of(table)} FROM {source}")
    return {row: Identity(row_iri(table, row, parts), label) for row, parts, label in found}


def identities(database: Database, table: Table, rows: Iterable[int] | None = None) -> dict[int, Identity]:
    """Of these rows, or of all."""
    return _identities(database, table, _chosen(table, rows))


def iris_shown_as(database: Database, table: Table, labels: set[str]) -> dict[str, str]:
    """The IRI of the one row that each label stands for: as its name, else its key, else its number."""
    if table.names:
        shown = label_of(table)
    elif table.key:
        shown = f"concat_ws(' ', {', '.join(sort_of(table.column(n)).lexical(quoted(n)) for n in table.key)})"
    else:
        shown = f"({ROW_NUMBER} + 1)::VARCHAR"
    chosen = f"{relation_of(table)} WHERE {TEXT.among(shown, sorted(labels))}"
    alone = dict(
        database.rows(f"SELECT min({ROW_NUMBER}), {shown} FROM {chosen} GROUP BY 2 HAVING count(*) = 1")
    )
    return {alone[row]: identity.iri for row, identity in identities(database, table, alone).items()}


def row_with_iri(database: Database, table: Table, iri: str) -> int | None:
    if (said := position_or_key(table, iri)) is None:
        return None
    if isinstance(said, int):
        found = identities(database, table, [said])
    else:
        tests = " AND ".join(_is_key(table, *pair) for pair in zip(table.key, said, strict=True))
        found = _identities(database, table, f"{relation_of(table)} WHERE {tests}")
    return next((row for row, identity in found.items() if identity.iri == iri), None)


def rows_with_iris(database: Database, table: Table, iris: set[str]) -> dict[int, str]:
    if len(iris) <= _LOOKED_UP_APART:
        return {row: iri for iri in iris if (row := row_with_iri(database, table, iri)) is not None}
    blocks = (
        _identities(
            database,
            table,
            f"{relation_of(table)} WHERE {ROW_NUMBER} BETWEEN {first} AND {first + _BLOCK - 1}",
        )
        for first in range(0, table.rows, _BLOCK)
    )
    return {row: iri for block in blocks for row, (iri, _) in block.items() if iri in iris}


def _is_key(table: Table, name: str, part: str) -> str:
    cell, sort = quoted(name), sort_of(table.column(name))
    if sort != TEXT and sorted_term(sort.term(part)) == (sort, part):
        return sort.among(cell, [part])
    return (
        f"{cell} = {text(part)}"
        if sort == TEXT and part != part.lower()
        else f"lower({sort.lexical(cell)}) = lower({text(part)})"
    )


def facts(
    database: Database, table: Table, rows: Iterable[int] | None = None
) -> Iterator[tuple[int, Edge, str]]:
    """Of these rows, or of all: the row, and the edge with the lexical form of its end."""
    edges, chosen = list(edges_of(table, "chosen")), _chosen(table, rows)
    for first in range(0, len(edges), _EDGES_A_QUERY):
        parts = (
            f"SELECT {ROW_NUMBER}, {at}, {e.end.sort.lexical(e.end.cell)} FROM {e.relation} WHERE {e.where}"
            for at, e in enumerate(edges[first : first + _EDGES_A_QUERY], first)
        )
        sql = f"WITH chosen AS MATERIALIZED (FROM {chosen}) {' UNION ALL '.join(parts)}"
        yield from ((row, edges[at], lexical) for row, at, lexical in database.rows(sql))
