"""What a question gets back."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from everask.answering.replies.marks import Mark
from everask.answering.replies.notebook import as_html, candidate_html
from everask.engines.graph.graph import Graph
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.comparison import answer_key
from everask.query.relational import Select
from everask.query.terms import Fact, Quote, Table, Term
from everask.query.wording_select import Part

MOST_FACTS, _COMPARED_CELLS = 50, 5_000
_MOMENT = re.compile("([0-9]{4}-[0-9]{2}-[0-9]{2})(?:T00:00:00$|T)")


def _cell_key(term: Term) -> str:
    """The graph writes a moment with a T, and midnight too."""
    return answer_key(_MOMENT.sub(r"\1 ", term.label))


class Candidate(ABC):
    """One reading of a question, and its answer. The parts are worked out when first read."""

    query: q.Query | Select
    result: Any
    """As its engine gave it."""

    def __init__(
        self,
        confidence: float,
        source: str,
        graph: Graph,
        language: Language,
        marks: Callable[[], list[Mark]],
    ) -> None:
        self.confidence, self.source = confidence, source
        """What proposed it: parser, search, template, similar, lesson or query."""
        self._graph, self.language, self._marks = graph, language, marks
        self.twin: Candidate | None = None
        """A reading by the other kind of query that has the same answer."""

    def __repr__(self) -> str:
        return f"Candidate({self.reading!r}, confidence={self.confidence:.2f})"

    def _repr_html_(self) -> str:
        return candidate_html(self)

    @cached_property
    @abstractmethod
    def answers(self) -> list[Term]:
        """Every distinct cell that was asked for; an empty list means "none"."""

    @cached_property
    @abstractmethod
    def table(self) -> Table:
        """The answer in rows, with any columns that help to read it."""

    @cached_property
    @abstractmethod
    def reading(self) -> str:
        """The query in plain words."""

    @cached_property
    @abstractmethod
    def sql(self) -> str | None:
        """What ran to give the table; None where only the graph gave it."""

    @cached_property
    @abstractmethod
    def sparql(self) -> str | None:
        """None where the query cannot be put in SPARQL."""

    @cached_property
    @abstractmethod
    def evidence(self) -> list[Fact]:
        """The facts behind the answer; for a long answer, behind part of it."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many rows the answer has."""

    @abstractmethod
    def head(self, size: int) -> Table:
        """The first rows; of a very long answer, some rows, which saves naming them all."""

    @abstractmethod
    def _long_identity(self, most: int) -> Hashable | None:
        """What stands for the answer if it has more than `most` distinct cells."""

    @cached_property
    def identity(self) -> Hashable:
        """Equal for candidates with the same distinct cells, whichever kind of query each has.

        Answers of thousands of cells are not named, so they equal only those of their own kind of query.
        """
        return self._long_identity(_COMPARED_CELLS) or frozenset(map(_cell_key, self.answers))

    @cached_property
    def parts(self) -> list[Part]:
        """The reading in pieces, if its query is relational: each measure, key and condition, and the order."""
        return []

    def texts(self, table: Table) -> list[list[str]]:
        """The cells of its `table` or `head` as people read them, with units and sensible decimals."""
        return [[cell.label if cell else "" for cell in row] for row in table.rows]

    def brief(self, size: int) -> str:
        """The first few answers on one line."""
        text = ", ".join(": ".join(cell[:60] for cell in row[:3] if cell) for row in self._brief_rows(size))
        more = self.size - size
        words = self.language.wording
        return words["more"].format(x=text, n=f"{more:,}") if more > 0 else text or words["none"]

    def _brief_rows(self, size: int) -> list[list[str]]:
        return self.texts(self.head(size))

    @cached_property
    def marks(self) -> list[Mark]:
        """The question, with what this reading made of its words."""
        return self._marks()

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
            "parts": [{"kind": part.kind, "text": part.text} for part in self.parts],
            "sql": self.sql,
            "sparql": self.sparql,
            "evidence": [
                {name: term.as_json() for name, term in fact._asdict().items()} for fact in self.evidence
            ],
            "quotes": [dict(zip(Quote._fields[1:], quote[1:], strict=True)) for quote in self.quotes],
            "confidence": round(self.confidence, 4),
            "source": self.source,
        }


@dataclass(frozen=True)
class Sense:
    label: str
    candidate: int
    """The index of the reply's candidate that takes the term so."""


@dataclass(frozen=True)
class Clarification:
    """A question back, about the one word or phrase on which the likeliest readings differ."""

    term: str
    question: str
    choices: list[Sense]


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
    clarification: Clarification | None = None

    @property
    def confident(self) -> bool:
        return self.reason is None

    def _repr_html_(self) -> str:
        return as_html(self)

    def as_json(self) -> dict[str, Any]:
        head = {"id": self.id, "question": self.question, "confident": self.confident, "reason": self.reason}
        return head | {
            "wants_feedback": self.wants_feedback,
            "clarification": self.clarification and asdict(self.clarification),
            "candidates": [candidate.as_json() for candidate in self.candidates],
        }
