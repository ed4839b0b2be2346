"""Choosing the rows of large tables that go into the graph's index, and counting what all of them hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.derive import Census
from everask.engines.large_tables.sample import Sample
from everask.engines.sql.database import Database
from everask.engines.sql.edges import ALIAS, ROW_NUMBER, Edge, edges_of
from everask.engines.sql.rows import rows_with_iris
from everask.engines.sql.sorts import NO_FIGURE, TEXT, rows_of
from everask.query.data_model import DataModel, Table
from everask.query.sql_text import name as quoted
from everask.query.terms import Term

WHOLE_CELLS = 300_000
"""The smallest tables are indexed whole while their cells number no more."""
RANDOM_ROWS, COVERING_CELLS = 1_000, 60_000
"""Of each other table. A cell takes some ten microseconds to index."""
_FEW_FIGURES, _JOINS_DEEP, _NAMESAKES = 100, 3, 20
_NAMING = (rdf.TYPE, rdf.LABEL, ALIAS)


class _Tally(NamedTuple):
    facts: int
    subjects: int
    values: int
    """An estimate, within a few per cent."""
    rows: list[int | None]
    """With the least and the greatest value, or any."""


def large_tables(model: DataModel) -> list[Table]:
    cells, large = 0, []
    for table in sorted(model.tables, key=lambda table: table.rows * len(table.columns)):
        cells += table.rows * len(table.columns)
        large += [table] * (cells > WHOLE_CELLS and table.rows > 0)
    return large


class Sampler:
    def __init__(self, database: Database, model: DataModel, wanted: Sequence[Term] = ()) -> None:
        """The `wanted` things are included, whether it is their IRI or their name that the tables have."""
        self._database, self._large = database, large_tables(model)
        self.census, self._facts, self._covered = Census(), 0, dict[str, list[int]]()
        self.rows = {table.name: self._own_rows(table) | self._named(table, wanted) for table in self._large}
        """By table. The others are whole."""
        fresh: dict[str, set[int] | None] = {table.name: self.rows.get(table.name) for table in model.tables}
        for _ in range(_JOINS_DEEP):
            fresh = self._add_joined(model, fresh)

    def sample(self, rows_indexed: int, facts_indexed: int) -> Sample:
        return Sample(
            self._covered,
            sum(table.rows for table in self._large) - rows_indexed,
            self._facts - facts_indexed,
        )

    def _own_rows(self, table: Table) -> set[int]:
        """Some at random, the extremes, and one for each value of the columns that have fewest."""
        edges = list(edges_of(table))
        tallies, room = list(map(self._tally, edges)), COVERING_CELLS // len(table.columns)
        rows = {row for tally in tallies for row in tally.rows if row is not None}
        covered = self._covered[table.name] = []
        for at in sorted(range(len(edges)), key=lambda at: tallies[at].values):
            edge, tally = edges[at], tallies[at]
            is_name = edge.end.sort == TEXT or bool(edge.end.sort.table)
            if edge.property == rdf.TYPE or not tally.facts:
                covered.append(at)
            elif tally.values <= (room if is_name else _FEW_FIGURES):
                # First occurrences lie early in the table, so columns share most of these rows.
                sql = f"SELECT min({ROW_NUMBER}) FROM {edge.relation} WHERE {edge.where} GROUP BY {edge.end.cell}"
                firsts = self._numbers(sql)
                tallies[at] = tally._replace(values=len(firsts))
                if len(rows.union(firsts)) <= room:
                    rows.update(firsts)
                    covered.append(at)
            elif tally.values > 0.8 * tally.facts:  # whether it identifies its row must not be guessed
                tallies[at] = tally._replace(values=self._distinct(table, edge, tally))
        self._count(table, edges, tallies)
        drawn = np.random.default_rng(0).choice(table.rows, min(RANDOM_ROWS, table.rows), replace=False)
        return rows | set(drawn.tolist())

    def _numbers(self, sql: str) -> list[int]:
        numbers: list[int] = self._database.arrays(sql)[0].tolist()
        return numbers

    def _tally(self, edge: Edge) -> _Tally:
        sort, cell = edge.end.sort, edge.end.cell
        is_figure = sort != TEXT and edge.property != rdf.TYPE and sort.magnitude(cell, True) != NO_FIGURE
        rows = (
            f"arg_min({ROW_NUMBER}, {cell}), arg_max({ROW_NUMBER}, {cell})"
            if is_figure
            else f"min({ROW_NUMBER})"
        )
        subjects = f"count(DISTINCT {ROW_NUMBER})" if edge.where == "true" else "count(*)"  # of a list
        values = "1" if edge.property == rdf.TYPE else f"approx_count_distinct({cell})"
        sql = f"SELECT count(*), {subjects}, {values}, [{rows}] FROM {edge.relation} WHERE {edge.where}"
        tally = _Tally(*self._database.rows(sql)[0])
        return tally._replace(values=min(tally.values, tally.facts))

    def _distinct(self, table: Table, edge: Edge, tally: _Tally) -> int:
        is_key = not table.unkeyed and [edge.end.cell] == list(map(quoted, table.key))
        if is_key or edge.property in _NAMING:
            return tally.facts
        return self._numbers(
            f"SELECT count(DISTINCT hash({edge.end.cell})) FROM {edge.relation} WHERE {edge.where}"
        )[0]

    def _count(self, table: Table, edges: list[Edge], tallies: list[_Tally]) -> None:
        facts, subjects, values = Counter[str](), Counter[str](), Counter[str]()
        for edge, tally in zip(edges, tallies, strict=True):
            facts[edge.property] += tally.facts
            subjects[edge.property] = min(subjects[edge.property] + tally.subjects, table.rows)
            values[edge.property] += tally.values
        self._facts += facts.total()
        self.census.classes[table.iri] = table.rows
        self.census.properties |= {i: (facts[i], subjects[i], values[i]) for i in facts if i not in _NAMING}

    def _named(self, table: Table, wanted: Sequence[Term]) -> set[int]:
        rows = set(
            rows_with_iris(self._database, table, {t.value for t in wanted if t.value.startswith(table.iri)})
        )
        labels = sorted({term.label.lower() for term in wanted})
        for edge in (edge for edge in edges_of(table) if labels and edge.property in (rdf.LABEL, ALIAS)):
            name = f"lower({edge.end.cell})"
            some = f"min({ROW_NUMBER}, {_NAMESAKES}) AS some_rows FROM {edge.relation} WHERE {TEXT.among(name, labels)}"
            rows.update(self._numbers(f"SELECT unnest(some_rows) FROM (SELECT {some} GROUP BY {name})"))
        return rows

    def _add_joined(self, model: DataModel, fresh: dict[str, set[int] | None]) -> dict[str, set[int] | None]:
        """Takes in the rows that the fresh ones refer to, and returns those that are new."""
        added = dict[str, set[int]]()
        for name, rows in fresh.items():
            for edge in edges_of(table := model.table(name)) if rows is None or rows else ():
                if (target := edge.end.sort.table) in self.rows:
                    added.setdefault(target, set()).update(
                        set(self._ends(table, edge, rows)) - self.rows[target]
                    )
        for name, new in added.items():
            self.rows[name] = self.rows[name] | new
        return dict(added)

    def _ends(self, table: Table, edge: Edge, rows: Iterable[int] | None) -> list[int]:
        where = "true" if rows is None else rows_of(table).among(ROW_NUMBER, list(map(str, rows)))
        return self._numbers(
            f"SELECT DISTINCT {edge.end.cell} FROM {edge.relation} WHERE {edge.where} AND {where}"
        )
