"""Small queries that find out whether a doubt about a column touches the rows of an answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from everask.answering.replies.select_candidate import SelectCandidate
from everask.engines.graph.graph import Graph
from everask.engines.sql.selecting import Cell, run
from everask.query import algebra as q
from everask.query.checks import children, column_of, parts, rows_in
from everask.query.clauses import all_of, is_listing, is_pinned
from everask.query.data_model import Column, DataModel, Table, Use
from everask.query.joins import join_tree
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select
from everask.query.select_uses import SelectUsage, select_usages
from everask.query.uses import Usage, is_look_up, usages

_ANY_NUMBER = q.Compare(((">=", -1e308),))


class Probe(ABC):
    """One use that a query makes of a table or column."""

    table: Table
    column: Column | None
    use: Use
    function: str
    """For a sum, "sum" or "average"; empty where it is of a formula."""

    @abstractmethod
    def is_look_up(self) -> bool:
        """Whether the query only reads named rows, so that no other row can change its answer."""

    @abstractmethod
    def unread_cells(self, column: Column) -> int | None:
        """How many of the rows in question have text in place of a number; None if that cannot be told."""

    @abstractmethod
    def has_several_rows(self) -> bool: ...

    @abstractmethod
    def mixes(self, name: str) -> bool:
        """Whether the rows that are added up or compared differ in this column."""

    def mixes_periods(self, name: str) -> bool:
        return self.mixes(name)


class GraphProbe(Probe):
    def __init__(self, query: q.Query, usage: Usage, graph: Graph) -> None:
        self._query, self._usage, self._graph = query, usage, graph
        place = graph.model.columns.get(usage.iri)
        self.table, self.column = graph.model.owners[usage.iri], place.column if place else None
        self.use, self.function = usage.use, usage.function

    @classmethod
    def each(cls, query: q.Query, graph: Graph) -> Iterator[Probe]:
        return (cls(query, usage, graph) for usage in usages(query) if usage.iri in graph.model.owners)

    def _count(self, selection: q.Selection) -> int:
        return int(self._graph.walk().run(q.Count(selection)))  # type: ignore[arg-type]

    def is_look_up(self) -> bool:
        return is_look_up(self._query)

    def unread_cells(self, column: Column) -> int | None:
        if not (rows := self._usage.rows):
            return None
        back = q.Step(self._usage.iri, inverse=True)
        return self._count(q.Without(q.both(rows, q.Follow(back, q.Anything())), q.Follow(back, _ANY_NUMBER)))

    def has_several_rows(self) -> bool:
        return not self._usage.rows or self._count(self._usage.rows) > 1

    def mixes(self, name: str) -> bool:
        iri, usage = self.table.column(name).iri, self._usage
        if iri is None or usage.per[-1:] == (q.Step(iri, inverse=True),):
            return False
        fixes = (
            part
            for part in q.subqueries(self._query)
            if isinstance(part, q.Follow) and part.step == q.Step(iri, True)
        )
        if usage.rows is None:
            return not any(isinstance(part.source, q.Value | q.Entity) for part in fixes)
        return self._count(q.Follow(q.Step(iri), usage.rows)) > 1


class SelectProbe(Probe):
    def __init__(self, candidate: SelectCandidate, usage: SelectUsage, model: DataModel) -> None:
        self._candidate, self._usage, self._model = candidate, usage, model
        part, self.use, self.function = usage.part, usage.use, usage.function
        self.table = model.table(part.table)
        self.column = column_of(part, model) if isinstance(part, Field) else None

    @classmethod
    def each(cls, candidate: SelectCandidate, model: DataModel) -> Iterator[Probe]:
        selects = (part for part in parts(candidate.query) if isinstance(part, Select))
        links = (link for select in selects for link in join_tree(model, rows_in(children(select))))
        joined = [
            SelectUsage(Field(link.table, name), "compare", Select())
            for link in links
            for name in link.columns
        ]
        return (
            cls(candidate, usage, model)
            for usage in dict.fromkeys([*select_usages(candidate.query), *joined])
        )

    def _rows(self, select: Select, model: DataModel | None = None) -> tuple[tuple[Cell, ...], ...]:
        return run(select, model or self._model, self._candidate.relations.database).rows

    def _beside(self, name: str) -> Field:
        return Field(self.table.name, name, self._usage.part.via)

    def is_look_up(self) -> bool:
        query = self._candidate.query
        is_plain = is_listing(query) and not any(isinstance(p, Select) for p in list(parts(query))[1:])
        pinned = {row.table for row in rows_in([query.where]) if is_pinned(row, query, self._model)}
        referred = {join.table for name in pinned for join in self._model.table(name).joins}
        return is_plain and self.table.name in pinned | referred

    def unread_cells(self, column: Column) -> int | None:
        """The text of such cells is in a column of the loader's own, which this one query is allowed to see."""
        strays = Column(str(column.strays), None, "", "text", "dimension", "")
        table = replace(self.table, columns=(*self.table.columns, strays))
        model = replace(
            self._model, tables=tuple(table if t is self.table else t for t in self._model.tables)
        )
        count = Aggregate("count", (self._beside(strays.name),))
        return int(self._rows(Select(measures=(count,), where=self._usage.rows.where), model)[0][0] or 0)

    def _has_several(self, counted: Expression) -> bool:
        """In any one group, among the rows that have a figure."""
        rows, count = self._usage.rows, Aggregate("count_distinct", (counted,))
        where = all_of([rows.where, Call("known", (self._usage.part,))])
        return bool(self._rows(Select(rows.keys, (count,), where, Call(">", (count, Constant(1))), limit=1)))

    def has_several_rows(self) -> bool:
        return self._has_several(Row(self.table.name, self._usage.part.via))

    def mixes(self, name: str) -> bool:
        return self._has_several(self._beside(name))
