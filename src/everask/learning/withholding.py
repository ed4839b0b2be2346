"""Checking what users told us against the data that a load leaves out. The journal then keeps it from view."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from everask.answering.memory.anchoring.cells import text_of
from everask.answering.memory.anchoring.things import row_of
from everask.answering.memory.digest import Digest
from everask.journal import Journal, Lesson
from everask.journal.withheld import Withheld, lesson_mark, sentence_mark
from everask.query import algebra as q
from everask.query import codec
from everask.query.anchors import Anchors
from everask.query.relational import Constant, Period
from everask.query.terms import number_text
from everask.reading.store import opened
from everask.snapshots import READING, has_journal, journal_place


class WithheldCounts(NamedTuple):
    lessons: int
    suggestions: int
    facts: int
    questions: int


def _in_query(stored: str) -> Iterator[str]:
    anchors = codec.anchors_of(stored) or Anchors()
    for part in codec.parts(codec.loads(stored)):
        if isinstance(part, q.Value | q.Containing):
            yield part.text
        elif isinstance(part, q.Compare) and not part.dates:
            yield from (number_text(bound) for _, bound in part.bounds)
        elif isinstance(part, Constant) and part.value is not None:
            yield text_of(part.value)
        elif isinstance(part, Period) and part.year and part.month and part.day:
            yield f"{part.year}-{part.month:02}-{part.day:02}"
    for iri, thing in anchors.things.items():
        yield from (row.key if (row := row_of(iri)) else "", thing.name, *thing.facts.values())
    yield from (*anchors.texts, *(anchors.rejected or ()))


def _in_lesson(lesson: Lesson) -> list[str]:
    in_queries = (text for query in lesson.queries for text in _in_query(query))
    return [lesson.question, *(lesson.answers or ()), lesson.sparql or "", lesson.sql or "", *in_queries]


def _proposed(workspace: Path) -> list[dict[str, Any]]:
    if not (file := workspace / READING / "reading.sqlite").exists():
        return []
    with opened(file) as store:
        return store.result("facts") or []


def _records(workspace: Path, journal: Journal) -> dict[str, list[str]]:
    """Every text that a record could show, by its mark."""
    found, digests = defaultdict[str, list[str]](list), journal.derived.digests(None, 0)
    for lesson in (*journal.lessons.since(), *journal.lessons.since(topics=True)):
        texts = found[lesson_mark(lesson.id, lesson.given)] = _in_lesson(lesson)
        with suppress(KeyError, TypeError, ValueError):  # it has no digest, or one that will be made again
            digest = Digest.from_json(digests[lesson.id])
            queries = [digest.select] if digest.select else [fit.query for fit in digest.fits[:1]]
            texts += (text for query in queries for text in _in_query(query))
    found |= {number: _in_lesson(lesson) for number, lesson in journal.suggestions.waiting().items()}
    found |= {reply: [text] for reply, text in journal.questions.texts().items()}
    for fact in (*(review.fact for review in journal.reviews.standing()), *_proposed(workspace)):
        for evidence in fact["evidence"]:
            found[sentence_mark(**evidence)] += (evidence["sentence"], fact["object"]["label"])
    return found


def mark_withheld(workspace: Path, snapshot: Path, shown_in: Callable[[Sequence[str]], set[int]]) -> None:
    """`shown_in` gives the positions of the texts that hold a left-out value."""
    if not has_journal(workspace):
        return
    with closing(Journal(journal_place(workspace))) as journal:
        records = {mark: " | ".join(texts) for mark, texts in _records(workspace, journal).items()}
    texts = list(dict.fromkeys(records.values()))
    showing = {texts[position] for position in shown_in(texts)} if texts else set()
    Withheld.write(snapshot, (mark for mark, text in records.items() if text in showing))
