"""A reading whose query runs on the graph."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from everask.answering.replies.marks import Mark
from everask.answering.replies.reply import MOST_FACTS, Candidate
from everask.engines.graph.executor import Result, answer_identity, nodes_in
from everask.engines.graph.graph import Graph
from everask.engines.graph.sparql import to_sparql
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import Fact, Table, Term, number_text
from everask.query.wording import Wording

_SORTED_ROWS = 2_000


def result_terms(result: Result, graph: Graph, language: Language) -> list[Term]:
    if isinstance(result, bool):
        return [Term(language.wording["yes" if result else "no"], str(result).lower())]
    if isinstance(result, float):
        return [Term(number_text(result), number_text(result))]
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
        """The top few are in their order."""
        graph, top, nodes = self._graph, self.query, nodes_in(self.result)
        found = result_terms(self.result, graph, self.language)
        if isinstance(top, q.Top) and self.is_ranked:
            figures = np.nan_to_num(graph.walk().figures(nodes, top.measure)).tolist()
            by_value = dict(zip(map(graph.store.text, nodes.tolist()), figures, strict=True))
            found.sort(key=lambda term: by_value[term.value], reverse=top.largest)
        return found

    @property
    def is_ranked(self) -> bool:
        return isinstance(top := self.query, q.Top) and top.size > 1 and not top.alone

    @property
    def size(self) -> int:
        return len(self.result if isinstance(self.result, np.ndarray) else self.answers)

    @cached_property
    def table(self) -> Table:
        return self._tabled(self.answers)

    def head(self, size: int) -> Table:
        if self.size <= max(size, _SORTED_ROWS):
            return self._tabled(self.answers[:size])
        return self._tabled(result_terms(nodes_in(self.result)[:size], self._graph, self.language))

    def _tabled(self, terms: list[Term]) -> Table:
        return Table([self.language.wording["answer"]], [(term,) for term in terms])

    @cached_property
    def reading(self) -> str:
        return self._wording.query(self.query)

    @cached_property
    def sql(self) -> str | None:
        return self.twin.sql if self.twin else None

    def _long_identity(self, most: int) -> Hashable | None:
        return answer_identity(self.result) if len(nodes_in(self.result)) > most else None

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
