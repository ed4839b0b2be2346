"""A reading whose query runs on the graph."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from everask.answering.replies.marks import Mark
from everask.answering.replies.reply import MOST_FACTS, Candidate
from everask.engines.graph.executor import Cell, Result, Rows, answer_identity, nodes_in
from everask.engines.graph.graph import Graph
from everask.engines.graph.sparql import to_sparql
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import Fact, Table, Term, number_text
from everask.query.wording import Wording

_SORTED_ROWS = 2_000


def _cell_term(cell: Cell, graph: Graph, language: Language) -> Term | None:
    if isinstance(cell, float):
        return Term(number_text(cell), number_text(cell))
    if isinstance(cell, str):
        return Term(cell, cell)
    return None if cell is None else graph.labels.term(cell, language.code)


def result_terms(result: Result, graph: Graph, language: Language) -> list[Term]:
    if isinstance(result, bool):
        return [Term(language.wording["yes" if result else "no"], str(result).lower())]
    if isinstance(result, float):
        return [Term(number_text(result), number_text(result))]
    if isinstance(result, Rows):
        graph.labels.prepare(nodes_in(result))
        cells = (_cell_term(cell, graph, language) for row in result.rows for cell in row)
        return list(dict.fromkeys(filter(None, cells)))
    if result is None:
        return []
    graph.labels.prepare(result)
    magnitudes = np.nan_to_num(graph.store.magnitudes[result]).tolist()
    found = zip(magnitudes, (graph.labels.term(node, language.code) for node in result.tolist()), strict=True)
    ordered = sorted(found, key=lambda pair: (pair[0], pair[1].label.casefold(), pair[1].value))
    return list(dict.fromkeys(term for _, term in ordered))


class GraphCandidate(Candidate):
    query: q.Query
    result: Result

    def __init__(
        self,
        query: q.Query,
        result: Result,
        confidence: float,
        source: str,
        graph: Graph,
        language: Language,
        wording: Wording,
        marks: Callable[[], list[Mark]] = list,
    ) -> None:
        super().__init__(confidence, source, graph, language, marks)
        self.query, self.result, self._wording = query, result, wording

    @cached_property
    def answers(self) -> list[Term]:
        return result_terms(self._ranked or self.result, self._graph, self.language)

    @cached_property
    def _ranked(self) -> Rows | None:
        """The top few are shown in their order."""
        if not (isinstance(top := self.query, q.Top) and top.size > 1 and not top.alone):
            return None
        return self._graph.walk().run(q.Tabulate(top, (None,), top.measure, top.largest))  # type: ignore[return-value]

    @property
    def size(self) -> int:
        result = self.result
        return len(
            result.rows
            if isinstance(result, Rows)
            else result
            if isinstance(result, np.ndarray)
            else self.answers
        )

    @cached_property
    def table(self) -> Table:
        return self._tabled(self._ranked or self.result)

    def head(self, size: int) -> Table:
        result = self._ranked or self.result
        if self.size <= max(size, _SORTED_ROWS):
            table = self.table
        else:
            table = self._tabled(Rows(result.rows[:size]) if isinstance(result, Rows) else result[:size])  # type: ignore[index]
        return Table(table.columns, table.rows[:size])

    def _tabled(self, result: Result) -> Table:
        if self._ranked or not isinstance(result, Rows):
            terms = result_terms(result, self._graph, self.language)
            return Table(self._wording.columns(self.query), [(term,) for term in terms])
        self._graph.labels.prepare(nodes_in(result))
        rows = [tuple(_cell_term(cell, self._graph, self.language) for cell in row) for row in result.rows]
        if not (isinstance(self.query, q.Tabulate) and self.query.order):
            rows.sort(key=lambda row: row[0].label.casefold() if row[0] else "")
        return Table(self._wording.columns(self.query), rows)

    @cached_property
    def reading(self) -> str:
        return self._wording.query(self.query)

    @cached_property
    def sql(self) -> str | None:
        return self.twin.sql if self.twin else None

    def _long_identity(self, most: int) -> Hashable | None:
        result = self.result
        cells = (
            {cell for row in result.rows for cell in row} if isinstance(result, Rows) else nodes_in(result)
        )
        return answer_identity(result) if len(cells) > most else None

    @cached_property
    def sparql(self) -> str:
        return to_sparql(self.query)

    @cached_property
    def evidence(self) -> list[Fact]:
        graph, facts = self._graph, dict[Fact, None]()
        for triple in graph.support(self.query, MOST_FACTS // 2, 4 * MOST_FACTS):
            info = graph.schema.properties[triple.step // 2]
            ends = [graph.labels.term(node, self.language.code) for node in (triple.subject, triple.object)]
            subject, value = reversed(ends) if triple.step % 2 else ends
            facts[Fact(subject, Term(self._wording.label(info.iri), info.iri), value)] = None
        return list(facts)[:MOST_FACTS]
