"""What a question gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from everask.answering.marks import Mark
from everask.answering.notebook import as_html
from everask.graph.graph import Graph
from everask.graph.sparql import to_sparql
from everask.graph.walk import Cell, Result, Rows, nodes_in
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import Fact, Quote, Table, Term, number_text
from everask.query.wording import Wording

MOST_FACTS, _SORTED_ROWS = 50, 2_000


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


class Candidate:
    """One reading of a question, and its answer. The parts are worked out when first read."""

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
        self.query, self.result, self.confidence = query, result, confidence
        self.source = source
        """What proposed it: search, template, similar or lesson."""
        self._graph, self._language, self._wording = graph, language, wording
        self._marks = marks

    def __repr__(self) -> str:
        return f"Candidate({self.reading!r}, confidence={self.confidence:.2f})"

    @cached_property
    def answers(self) -> list[Term]:
        """Every distinct answer; an empty list means "none"."""
        return result_terms(self._ranked or self.result, self._graph, self._language)

    @cached_property
    def _ranked(self) -> Rows | None:
        """The top few are shown in their order."""
        if not (isinstance(top := self.query, q.Top) and top.size > 1 and not top.alone):
            return None
        return self._graph.walk().run(q.Tabulate(top, (None,), top.measure, top.largest))  # type: ignore[return-value]

    @property
    def size(self) -> int:
        """How many rows the answer has."""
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
        """The first rows; of a very long answer, some rows, which saves naming them all."""
        result = self._ranked or self.result
        if self.size <= max(size, _SORTED_ROWS):
            table = self.table
        else:
            table = self._tabled(Rows(result.rows[:size]) if isinstance(result, Rows) else result[:size])  # type: ignore[index]
        return Table(table.columns, table.rows[:size])

    def brief(self, size: int) -> str:
        """The first few answers on one line."""
        rows = self.head(size).rows
        text = ", ".join(": ".join(cell.label[:60] for cell in row[:3] if cell) for row in rows)
        more = self.size - size
        words = self._language.wording
        return words["more"].format(x=text, n=f"{more:,}") if more > 0 else text or words["none"]

    def _tabled(self, result: Result) -> Table:
        if self._ranked or not isinstance(result, Rows):
            terms = result_terms(result, self._graph, self._language)
            return Table(self._wording.columns(self.query), [(term,) for term in terms])
        self._graph.labels.prepare(nodes_in(result))
        rows = [tuple(_cell_term(cell, self._graph, self._language) for cell in row) for row in result.rows]
        if not (isinstance(self.query, q.Tabulate) and self.query.order):
            rows.sort(key=lambda row: row[0].label.casefold() if row[0] else "")
        return Table(self._wording.columns(self.query), rows)

    @cached_property
    def reading(self) -> str:
        return self._wording.query(self.query)

    @cached_property
    def marks(self) -> list[Mark]:
        """The question, with what this reading made of its words."""
        return self._marks()

    @cached_property
    def sparql(self) -> str:
        return to_sparql(self.query)

    @cached_property
    def evidence(self) -> list[Fact]:
        """The facts behind the answer; for a long answer, behind part of it."""
        graph, facts = self._graph, dict[Fact, None]()
        for triple in graph.support(self.query, MOST_FACTS // 2, 4 * MOST_FACTS):
            info = graph.schema.properties[triple.step // 2]
            ends = [graph.labels.term(node, self._language.code) for node in (triple.subject, triple.object)]
            subject, value = reversed(ends) if triple.step % 2 else ends
            facts[Fact(subject, Term(self._wording.label(info.iri), info.iri), value)] = None
        return list(facts)[:MOST_FACTS]

    @cached_property
    def quotes(self) -> list[Quote]:
        """For each of the facts that came from a document, its sentence."""
        additions = self._graph.additions
        keys = (
            {fact: additions.key(*(term.value for term in fact)) for fact in self.evidence}
            if additions.quotes
            else {}
        )
        return [Quote(fact, *additions.quotes[key]) for fact, key in keys.items() if key in additions.quotes]

    def as_json(self) -> dict[str, Any]:
        return {
            "answers": [term.as_json() for term in self.answers],
            "table": {
                "columns": self.table.columns,
                "rows": [[cell and cell.label for cell in row] for row in self.table.rows],
            },
            "reading": self.reading,
            "sparql": self.sparql,
            "evidence": [
                {name: term.as_json() for name, term in fact._asdict().items()} for fact in self.evidence
            ],
            "quotes": [dict(zip(Quote._fields[1:], quote[1:], strict=True)) for quote in self.quotes],
            "confidence": round(self.confidence, 4),
            "source": self.source,
        }


@dataclass(frozen=True)
class Reply:
    id: str
    question: str
    candidates: list[Candidate]
    """At most five, best first, with distinct answers."""
    reason: str | None
    """Why the reply is unsure, in the user's words."""
    wants_feedback: bool
    """Whether it is unsure, or a click would teach something."""

    @property
    def confident(self) -> bool:
        return self.reason is None

    def _repr_html_(self) -> str:
        return as_html(self)

    def as_json(self) -> dict[str, Any]:
        head = {"id": self.id, "question": self.question, "confident": self.confident, "reason": self.reason}
        return head | {
            "wants_feedback": self.wants_feedback,
            "candidates": [candidate.as_json() for candidate in self.candidates],
        }
