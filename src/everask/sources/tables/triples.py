"""The RDF of the tables in a snapshot."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb

from everask.graph import rdf
from everask.graph.rdf import Statement
from everask.language.tokens import is_han
from everask.query.algebra import Value
from everask.query.data_model import DATABASE, ROW, Column, DataModel, Table
from everask.query.sql_text import name as quoted
from everask.sources.tables.iris import row_iri

_TYPE, _LABEL, _ALIAS = f"<{rdf.TYPE}>", f"<{rdf.LABEL}>", f"<{rdf.SKOS}altLabel>"
_NEEDS_ESCAPES = re.compile(r'["\\\x00-\x1f\x7f\ufffe\uffff]')
_DATATYPES = {"datetime": "dateTime", "duration": "decimal"}


def lexical_sql(column: Column, cell: str) -> str:
    """SQL for a value's canonical text, so that 12.0 and 12 are one literal."""
    if column.type in ("decimal", "duration"):
        return rf"regexp_replace({cell}::VARCHAR, '(\.\d*[1-9])0+$|\.0+$', '\1')"
    if column.type in ("date", "datetime"):
        form = "%Y-%m" if column.is_monthly else "%Y-%m-%d" if column.type == "date" else "%Y-%m-%dT%H:%M:%S"
        return f"strftime({cell}, '{form}')"
    return f"{cell}::VARCHAR"


def _literal(text: str) -> str:
    return rdf.encode(Value(text)) if _NEEDS_ESCAPES.search(text) else f'"{text}"'


def _typed(column: Column, text: str) -> str:
    if column.type == "text":
        return _literal(text)
    datatype = "gYearMonth" if column.is_monthly else _DATATYPES.get(column.type, column.type)
    return f'"{text}"^^<{rdf.XSD}{"double" if datatype == "decimal" and "e" in text else datatype}>'


def _declaration(iri: str, kind: str, label: str, aliases: tuple[str, ...]) -> Iterator[Statement]:
    yield f"<{iri}>", _TYPE, f"<{kind}>"
    yield f"<{iri}>", _LABEL, _literal(label)
    yield from ((f"<{iri}>", _ALIAS, _literal(alias)) for alias in aliases)


def table_triples(folder: Path) -> Iterator[Statement]:
    model = DataModel.read(folder)
    with closing(duckdb.connect(folder / DATABASE, read_only=True)) as database:
        rows = {table.name: _row_iris(database, table) for table in model.tables}
        for table in model.tables:
            if table.rows:
                yield from _triples(database, table, rows)


def _row_iris(database: duckdb.DuckDBPyConnection, table: Table) -> list[str]:
    key = ", ".join(lexical_sql(table.column(name), quoted(name)) for name in table.key)
    keys = f"CASE WHEN {quoted(table.unkeyed)} THEN [] ELSE [{key}] END" if table.unkeyed else f"[{key}]"
    found = database.execute(f"SELECT {quoted(ROW)}, {keys} FROM {quoted(table.name)} ORDER BY 1").fetchall()
    return [f"<{row_iri(table, row, parts)}>" for row, parts in found]


def _triples(
    database: duckdb.DuckDBPyConnection, table: Table, rows: dict[str, list[str]]
) -> Iterator[Statement]:
    def cells(column: Column, link: str | None = None) -> list[tuple[int, str | None, int | None]]:
        """Each row's value, and the row that it refers to; a list gives several."""
        value, target = (
            f"unnest({c})" if column.is_list else c for c in (quoted(column.name), link and quoted(link))
        )
        items = f"SELECT {quoted(ROW)} AS row, {value} AS v, {target if link else 'NULL'} AS target"
        items += f" FROM {quoted(table.name)}"
        sql = f"SELECT row, {lexical_sql(column, 'v')}, target FROM ({items}) WHERE v IS NOT NULL OR target IS NOT NULL"
        return database.execute(sql).fetchall()

    def pairs(name: str) -> list[tuple[int, Any]]:
        sql = f"SELECT {quoted(ROW)}, {quoted(name)} AS v FROM {quoted(table.name)} WHERE v IS NOT NULL"
        return database.execute(sql).fetchall()

    subjects, joins = rows[table.name], {join.iri: join for join in table.joins}
    yield from _declaration(table.iri, rdf.RDFS + "Class", table.noun, table.aliases)
    yield from ((subject, _TYPE, f"<{table.iri}>") for subject in subjects)
    names: dict[int, list[str]] = {}
    for row, text, _ in (cell for name in table.names for cell in cells(table.column(name))):
        names.setdefault(row, []).extend(filter(None, [text]))
    yield from ((subjects[row], _LABEL, _literal(_joined(parts))) for row, parts in names.items() if parts)
    for name in table.other_names:
        yield from (
            (subjects[row], _ALIAS, _literal(text)) for row, text, _ in cells(table.column(name)) if text
        )
    for column in table.columns:
        if not column.iri:
            continue
        join, predicate = joins.pop(column.iri, None), f"<{column.iri}>"
        yield from _declaration(column.iri, rdf.RDF + "Property", column.label, column.aliases)
        for row, text, target in cells(column, join.link if join else None):
            if join and target is not None:
                yield subjects[row], predicate, rows[join.table][target]
            elif text is not None:
                yield subjects[row], predicate, _literal(text) if join else _typed(column, text)
        for row, stray in pairs(column.strays) if column.strays else ():
            yield subjects[row], predicate, _literal(str(stray))
    for join in joins.values():
        yield from _declaration(join.iri, rdf.RDF + "Property", join.label, ())
        yield from (
            (subjects[row], f"<{join.iri}>", rows[join.table][target]) for row, target in pairs(join.link)
        )


def _joined(parts: list[str]) -> str:
    return ("" if all(map(is_han, parts)) else " ").join(parts)
