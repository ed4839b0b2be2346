"""What users have said of one very question, as it stands in today's data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from everask.answering.memory import Memory
from everask.answering.memory.anchoring import Anchoring, Lost
from everask.answering.memory.digest import Digest
from everask.graph.graph import Graph
from everask.graph.walk import answer_identity
from everask.language.question import Question
from everask.query import algebra as q

_CORRECTED = 0.5


@dataclass
class Ruling:
    query: q.Query | None = None
    """The one to put first."""
    confidence: float = 0
    wrong: set[Hashable] = field(default_factory=set)
    """The identities of the answers that are not to be offered."""
    doubt: str | None = None
    """Why the reply must be unsure."""


def ruling(
    question: Question, lessons: Sequence[Digest], memory: Memory, anchoring: Anchoring, graph: Graph
) -> Ruling:
    found, language, changed = Ruling(), question.language, list[q.Query]()
    for digest in lessons:
        for rank, stored in enumerate(digest.rejected):
            if (query := anchoring.usable(stored)) and anchoring.is_still_wrong(stored, query):
                found.wrong.add(answer_identity(graph.walk().run(query)))
            elif query and not rank and not digest.is_withheld:
                changed.append(query)
        try:
            if digest.is_withheld:
                raise Lost("withheld")
            if best := memory.best_query(digest):
                found.query, found.confidence = anchoring.followed(best), 0.99 * digest.f1
        except Lost as lost:
            found.doubt = language.doubts["lesson_lost"].format(x=lost.in_words(language))
    # Either the value was wrong and has been corrected, or the reading was wrong and still is.
    for query in changed:
        if answer_identity(graph.walk().run(query)) not in found.wrong:
            return Ruling(query, _CORRECTED, found.wrong, language.doubts["corrected"])
    for span, _, meaning in () if found.query or found.doubt else memory.terms.defined(question):
        if isinstance(meaning, Lost):
            term = language.doubts["term_lost"]
            found.doubt = term.format(term=question.quote(span), x=meaning.in_words(language))
    return found
