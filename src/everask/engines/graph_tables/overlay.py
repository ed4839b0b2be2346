"""The SQL view of a table with its accepted facts."""

from collections import defaultdict
from collections.abc import Callable

from everask.engines.graph import rdf
from everask.engines.graph_tables.accepted import Accepted
from everask.engines.graph_tables.cells import iso_moment, sql_type
from everask.engines.sql.database import Database, relation_of
from everask.engines.sql.rows import row_with_iri
from everask.query.data_model import ROW, Column, Join, Table
from everask.query.sql_text import name as quoted
from everask.query.to_sql.literals import literal, number_in


class Overlay:
    def __init__(self, accepted: Accepted, database: Database, name_of: Callable[[str], str]) -> None:
        """`name_of` gives the name of any thing in the graph."""
        self._accepted, self._database, self._name_of = accepted, database, name_of

    def view(self, table: Table) -> str:
        accepted = self._accepted
        rows = [f"FROM {relation_of(table)}"] + [
            f"SELECT {row} AS {quoted(ROW)}, {literal(accepted.labels[thing])} AS {quoted(table.names[0])}"
            for thing, row in accepted.new_rows.get(table.name, {}).items()
        ]
        replaced, added = list[str](), list[str]()
        for column in table.columns:
            pairs = accepted.facts[table.name].get(column.iri or "", [])
            found = [(row, value) for thing, value in pairs if (row := self._row(table, thing)) is not None]
            join = next((join for join in table.joins if join.iri == column.iri), None)
            cells = [(row, self._cell(value, column, join)) for row, value in found]
            if f"<{column.iri}>" in accepted.labels:
                added.append(f"{_by_row(cells, column.is_list)} AS {quoted(column.name)}")
            elif cells:
                replaced.append(_filled(column.name, cells, column.is_list))
            if join and found:
                links = [
                    (row, literal(self._row(accepted.model.table(join.table), value))) for row, value in found
                ]
                replaced.append(_filled(join.link, links, column.is_list))
        own = f"* REPLACE ({', '.join(replaced)})" if replaced else "*"
        return f"SELECT {', '.join([own, *added])} FROM ({' UNION ALL BY NAME '.join(rows)})"

    def _row(self, table: Table, thing: str) -> int | None:
        new = self._accepted.new_rows.get(table.name, {}).get(thing)
        return row_with_iri(self._database, table, thing[1:-1]) if new is None else new

    def _cell(self, value: str, column: Column, join: Join | None) -> str:
        text: str | None = rdf.decode_literal(value).text if value[0] == '"' else self._name_of(value)
        target = self._accepted.model.table(join.table) if join else None
        if (
            join
            and target
            and join.targets
            and (row := self._row(target, value)) is not None
            and row < target.rows
        ):
            key = f"SELECT {quoted(join.targets[0])}::VARCHAR FROM {relation_of(target)} WHERE {quoted(ROW)} = {row}"
            text = self._database.rows(key)[0][0]
        if text is not None and column.type in ("integer", "decimal", "duration"):
            return literal(number_in(text))  # uncast, so that a fraction widens a column of whole numbers
        text = iso_moment(text) if text and column.type in ("date", "datetime") else text
        return f"TRY_CAST({literal(text)} AS {sql_type(column)})"


def _by_row(cells: list[tuple[int, str]], is_list: bool) -> str:
    values = defaultdict[int, list[str]](list)
    for row, cell in cells:
        values[row].append(cell)
    joined = {row: f"[{', '.join(own)}]" if is_list else own[0] for row, own in values.items()}
    cases = (f"WHEN {row} THEN {cell}" for row, cell in joined.items())
    return f"CASE {quoted(ROW)} {' '.join(cases)} END" if values else "NULL"


def _filled(name: str, cells: list[tuple[int, str]], is_list: bool) -> str:
    own, new = quoted(name), _by_row(cells, is_list)
    return f"{'list_concat' if is_list else 'coalesce'}({own}, {new}) AS {own}"
