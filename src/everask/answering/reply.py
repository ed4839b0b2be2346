"""What a question gets back."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from everask.graph.graph import Graph
from everask.graph.sparql import to_sparql
from everask.graph.walk import Result
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import Fact, Table, Term, number_text
from everask.query.wording import Wording

MOST_FACTS = 50


def result_terms(result: Result, graph: Graph, language: Language) -> list[Term]:
    if isinstance(result, bool):
        return [Term(language.wording["yes" if result else "no"], str(result).lower())]
    if isinstance(result, float):
        return [Term(number_text(result), number_text(result))]
    if result is None:
        return []
    magnitudes = np.nan_to_num(graph.store.magnitudes[result]).tolist()
    found = zip(magnitudes, map(graph.labels.term, result.tolist()), strict=True)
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
    ) -> None:
        self.query, self.result, self.confidence = query, result, confidence
        self.source = source
        """What proposed it: search, template, similar or lesson."""
        self._graph, self._language, self._wording = graph, language, wording

    def __repr__(self) -> str:
        return f"Candidate({self.reading!r}, confidence={self.confidence:.2f})"

    @cached_property
    def answers(self) -> list[Term]:
        """Every distinct answer; an empty list means "none"."""
        return result_terms(self.result, self._graph, self._language)

    @property
    def table(self) -> Table:
        return Table(["answer"], [(answer,) for answer in self.answers])

    @cached_property
    def reading(self) -> str:
        return self._wording.query(self.query)

    @cached_property
    def sparql(self) -> str:
        return to_sparql(self.query)

    @cached_property
    def evidence(self) -> list[Fact]:
        """The facts behind the answer; for a long answer, behind part of it."""
        graph, facts = self._graph, dict[Fact, None]()
        for triple in islice(graph.walk().support(self.query, MOST_FACTS // 2), 4 * MOST_FACTS):
            info = graph.schema.properties[triple.step // 2]
            ends = [graph.labels.term(node) for node in (triple.subject, triple.object)]
            subject, value = reversed(ends) if triple.step % 2 else ends
            facts[Fact(subject, Term(info.label, info.iri), value)] = None
        return list(facts)[:MOST_FACTS]

    def as_json(self) -> dict[str, Any]:
        return {
            "answers": [term.as_json() for term in self.answers],
            "reading": self.reading,
            "sparql": self.sparql,
            "evidence": [
                {name: term.as_json() for name, term in fact._asdict().items()} for fact in self.evidence
            ],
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

    def as_json(self) -> dict[str, Any]:
        head = {"id": self.id, "question": self.question, "confident": self.confident, "reason": self.reason}
        return head | {
            "wants_feedback": self.wants_feedback,
            "candidates": [candidate.as_json() for candidate in self.candidates],
        }
