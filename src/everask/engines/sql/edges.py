"""Which facts a table states. Both the triples in the index and the SQL of queries follow from this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from everask.engines.graph import rdf
from everask.engines.sql.database import relation_of
from everask.engines.sql.sorts import TERM, TEXT, Sort, rows_of, sort_of
from everask.query.data_model import ROW, Column, Join, Table
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text

ALIAS, ROW_NUMBER = rdf.SKOS + "altLabel", quoted(ROW)
_ITEM = '"·item"'


@dataclass(frozen=True)
class Side:
    sort: Sort
    cell: str


@dataclass(frozen=True)
class Edge:
    """Facts of one property: one, distinct from the others, for each row of `relation` that meets `where`."""

    property: str
    relation: str
    where: str
    start: Side
    end: Side

    def reversed(self) -> "Edge":
        return replace(self, start=self.end, end=self.start)


def label_of(table: Table) -> str:
    """SQL for a row's name. The parts of a Chinese one are not spaced."""
    columns = list(map(table.column, table.names))
    if len(columns) == 1 and not columns[0].is_list:
        cell = quoted(columns[0].name)
        return cell if columns[0].type == "text" else sort_of(columns[0]).lexical(cell)
    parts = ", ".join(
        f"array_to_string({quoted(c.name)}, ' ')" if c.is_list else sort_of(c).lexical(quoted(c.name))
        for c in columns
    )
    is_han = rf"regexp_full_match(concat_ws(chr(31), {parts}), '(\x1f?[\x{{3400}}-\x{{9fff}}][^\x1f]*)+')"
    spaced = f"CASE WHEN {is_han} THEN concat({parts}) ELSE concat_ws(' ', {parts}) END"
    return f"nullif({spaced}, '')" if columns else "NULL::VARCHAR"


def edges_of(table: Table, relation: str | None = None) -> Iterator[Edge]:
    """`relation` may stand in for the table, with some of its rows."""
    source, subject = relation or relation_of(table), Side(rows_of(table), ROW_NUMBER)

    def edge(iri: str, sort: Sort, cell: str, is_list: bool = False) -> Edge:
        if is_list:
            lists = f"(SELECT {ROW_NUMBER}, {cell} AS items FROM {source})"
            once = "list_filter(items, lambda item, place: item IS NOT NULL AND list_position(items, item) = place)"
            items = f"(SELECT {ROW_NUMBER}, unnest({once}) AS {_ITEM} FROM {lists})"
            return Edge(iri, items, "true", subject, Side(sort, _ITEM))
        return Edge(iri, source, f"{cell} IS NOT NULL", subject, Side(sort, cell))

    yield edge(rdf.TYPE, TERM, text(f"<{table.iri}>"))
    if table.names:
        yield edge(rdf.LABEL, TEXT, label_of(table))
    for column in map(table.column, table.other_names):
        yield edge(ALIAS, TEXT, _as_text(column), column.is_list)
    joins = {join.iri: join for join in table.joins}
    for column in table.columns:
        if not column.iri:
            continue
        if join := joins.pop(column.iri, None):
            yield edge(column.iri, Sort("row", join.table), quoted(join.link), column.is_list)
            yield edge(column.iri, TEXT, _unmatched(column, join), column.is_list)
        else:
            cell, is_moment = quoted(column.name), column.type == "datetime" and not column.is_list
            cell = f"date_trunc('second', {cell})" if is_moment else cell
            yield edge(column.iri, sort_of(column), cell, column.is_list)
        if column.strays:
            yield edge(column.iri, TEXT, quoted(column.strays))
    for join in joins.values():
        yield edge(join.iri, Sort("row", join.table), quoted(join.link))


def _as_text(column: Column) -> str:
    cell, sort = quoted(column.name), sort_of(column)
    if sort == TEXT:
        return cell
    return (
        f"list_transform({cell}, lambda item: {sort.lexical('item')})"
        if column.is_list
        else sort.lexical(cell)
    )


def _unmatched(column: Column, join: Join) -> str:
    """A reference that finds no row stays as text."""
    if column.is_list:
        return f"list_filter({_as_text(column)}, lambda item, place: {quoted(join.link)}[place] IS NULL)"
    return f"(CASE WHEN {quoted(join.link)} IS NULL THEN {_as_text(column)} END)"
