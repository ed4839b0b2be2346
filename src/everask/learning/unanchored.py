"""Anchoring the queries that an earlier release stored or exported."""

from collections.abc import Sequence
from dataclasses import replace

from everask.answering.answerer import Answerer
from everask.answering.memory.anchoring.things import Things, row_of
from everask.answering.memory.digest import Digest
from everask.journal import Lesson
from everask.language.tokens import fold, words
from everask.query import codec
from everask.query.anchors import Thing
from everask.query.relational import Select

_UNKNOWN = Thing("", False, {})


class Unanchored:
    def __init__(self, answerer: Answerer, lessons: Sequence[Lesson], loaded: str | None) -> None:
        """What was given from the time `loaded` on is about the answerer's data; of the rest, that is not known."""
        self._anchoring, self._graph, self._loaded = answerer.anchoring, answerer.graph, loaded
        self._meanings = {
            fold(lesson.question): lesson.answers or [] for lesson in lessons if lesson.kind == "defined"
        }

    def queries(self, lesson: Lesson) -> list[str]:
        queries = [self._anchored(query, lesson) for query in lesson.queries]
        return list(map(self._anchoring.as_rejected, queries)) if lesson.kind == "rejected" else queries

    def digest(self, lesson: Lesson, digest: str) -> str:
        try:
            old = Digest.from_json(digest)
        except (TypeError, ValueError):
            return digest  # damaged, so it will be made again
        fits = tuple(fit._replace(query=self._anchored(fit.query, lesson)) for fit in old.fits)
        term = old.definition and old.definition._replace(query=self._anchored(old.definition.query, lesson))
        return old._replace(fits=fits, definition=term).to_json()

    def _texts(self, lesson: Lesson) -> list[str]:
        own = " ".join(lesson.answers or ()) if lesson.kind == "defined" else lesson.question
        # A term's last letters may be inflected.
        used = (texts for term, texts in self._meanings.items() if term[: max(len(term) - 2, 2)] in fold(own))
        return [own, *(text for texts in used for text in texts)]

    def _anchored(self, stored: str, lesson: Lesson) -> str:
        if codec.anchors_of(stored):
            return stored
        query, texts, is_edited = codec.loads(stored), self._texts(lesson), lesson.kind == "edited"
        if isinstance(query, Select):
            return self._anchoring.stored(query, texts)
        dates = list(self._anchoring.dates.said_once(query, texts, is_edited))
        anchors = replace(self._anchoring.anchors(query, ()), dates=dates)
        if self._loaded is None or lesson.given < self._loaded:
            things = {iri: self._as_said(iri, anchors.things, texts, is_edited) for iri in anchors.things}
            anchors = replace(anchors, snapshot="", things=things)
        return codec.dumps(query, anchors)

    def _as_said(self, iri: str, things: dict[str, Thing], texts: list[str], is_edited: bool) -> Thing:
        """The row may have moved already, so the words decide which was meant."""
        thing, row, text = things[iri], row_of(iri), " ".join(texts)
        if row is None or (thing.name and not row.may_move) or (row.key and is_edited):
            return thing
        said, named = set(words(text)), Things(self._graph).names_in(text, row.table)
        if thing.name in named or (row.key and set(words(row.key)) <= said):
            return thing._replace(facts={})
        others = named - {other.name for other in things.values()}
        if len(others) == 1 and not is_edited:
            return Thing(others.pop(), False, {})
        is_shortened = not others and said & set(words(thing.name))
        return thing._replace(facts={}) if is_shortened else _UNKNOWN
