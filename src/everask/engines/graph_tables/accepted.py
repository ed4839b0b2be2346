"""Facts that were accepted from documents, laid over the tables that were loaded.

One fills a blank cell or joins a list. A thing that no file has is a new row, and a new property a new column.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from everask.engines.graph import rdf
from everask.engines.graph.rdf import Statement
from everask.engines.graph.store import Kind, classify
from everask.engines.graph_tables.layout import unlike
from everask.query.data_model import Column, DataModel, Role, Table, Type
from everask.query.row_iris import position_or_key

_TYPES: dict[Kind, Type] = {Kind.NUMBER: "decimal", Kind.YEAR: "integer", Kind.DATE: "date"}


class Accepted:
    def __init__(self, loaded: DataModel, statements: Sequence[Statement]) -> None:
        self.labels = {s: rdf.decode_literal(v).text for s, p, v in statements if p == f"<{rdf.LABEL}>"}
        """Of the things and properties that the documents were the first to mention."""
        self.new_rows = defaultdict[str, dict[str, int]](dict)
        """By table, the row number of each such thing."""
        self.facts = defaultdict[str, defaultdict[str, list[tuple[str, str]]]](lambda: defaultdict(list))
        """By table and property, each subject and value."""
        facts = [(s, p[1:-1], v) for s, p, v in statements if p != f"<{rdf.LABEL}>"]
        for subject, iri, value in facts:
            if owner := loaded.owners.get(iri):
                self._place(subject, owner)
                for join in (join for join in owner.joins if join.iri == iri):
                    self._place(value, loaded.table(join.table))
        for subject, iri, value in facts:
            for table in (
                table for table in loaded.tables if not table.is_derived and self._has(table, subject)
            ):
                self.facts[table.name][iri].append((subject, value))
        self.changed = {*self.new_rows, *self.facts}
        self.model = (
            replace(loaded, tables=tuple(map(self._extended, loaded.tables))) if self.changed else loaded
        )

    def _place(self, thing: str, table: Table) -> None:
        if thing in self.labels and table.names and not table.is_derived:
            rows = self.new_rows[table.name]
            rows.setdefault(thing, table.rows + len(rows))

    def _has(self, table: Table, thing: str) -> bool:
        return thing in self.new_rows.get(table.name, ()) or position_or_key(table, thing[1:-1]) is not None

    def _extended(self, table: Table) -> Table:
        if table.name not in self.changed:
            return table
        columns, taken = list(table.columns), {column.name.lower() for column in table.columns}
        for iri, pairs in self.facts[table.name].items():
            if (label := self.labels.get(f"<{iri}>")) is not None:
                kinds = {_TYPES.get(classify(value)[0], "text") for _, value in pairs}
                kind: Type = kinds.pop() if len(kinds) == 1 else "text"
                is_list, is_date = len(dict(pairs)) < len(pairs), kind in ("date", "integer")
                role: Role = "date" if is_date else "measure" if kind == "decimal" else "dimension"
                columns.append(Column(unlike(label, taken), iri, label, kind, role, "", is_list=is_list))
        joins = tuple(
            replace(join, is_plain=False) for join in table.joins
        )  # a new row has no key to be found by
        return replace(table, columns=tuple(columns), joins=joins)
