"""What users have said of one very question, or of its wording, as it stands in today's data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from everask.answering.analysis import Analysis
from everask.answering.memory import Memory
from everask.answering.memory.anchoring import Anchoring, Lost
from everask.answering.memory.answers import Answers, cell_texts
from everask.answering.memory.digest import Digest
from everask.errors import EveraskError
from everask.query.codec import AnyQuery

_CORRECTED, _LEADING, _UNDISPUTED = 0.5, 0.5, 0.9


@dataclass
class Ruling:
    wrong: Answers
    """Those that are not to be offered."""
    query: AnyQuery | None = None
    """The one to put first."""
    confidence: float = 0
    doubt: str | None = None
    """Why the reply must be unsure."""
    source: str = "lesson"


def ruling(analysis: Analysis, lessons: Sequence[Digest], memory: Memory, anchoring: Anchoring) -> Ruling:
    question, found, changed = analysis.question, Ruling(Answers(anchoring.graph)), list[AnyQuery]()
    language = question.language
    for digest in lessons:
        for rank, stored in enumerate(digest.rejected):
            if (query := anchoring.usable(stored)) and anchoring.is_still_wrong(stored, query):
                found.wrong.add(anchoring.result(query))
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
        if anchoring.result(query) not in found.wrong:
            return Ruling(found.wrong, query, _CORRECTED, language.doubts["corrected"])
    for span, _, meaning in () if found.query or found.doubt else memory.terms.defined(question):
        if isinstance(meaning, Lost):
            term = language.doubts["term_lost"]
            found.doubt = term.format(term=question.quote(span), x=meaning.in_words(language))
    return found if lessons or found.doubt else _by_template(found, analysis, memory, anchoring)


def _by_template(found: Ruling, analysis: Analysis, memory: Memory, anchoring: Anchoring) -> Ruling:
    """An empty answer does not lead: the lesson may have a condition that suits only its own value."""
    given, doubt = Answers(anchoring.graph), analysis.question.language.doubts["readings"]
    for select, strength, is_exact in memory.selects(analysis):
        try:
            result = anchoring.run(select) if is_exact and strength > _LEADING else None
        except EveraskError:
            continue  # it was right for another value, which is no reason to refuse this question
        if result is None or not cell_texts(result) or result in given:
            continue
        if found.query:
            return replace(found, confidence=found.confidence / 2, doubt=doubt)
        given.add(result)
        found = Ruling(found.wrong, select, strength, None if strength > _UNDISPUTED else doubt, "template")
    return found
