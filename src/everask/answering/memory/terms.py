"""Words that stand for a whole condition: stated by a user, or a threshold that lessons imply."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from everask.answering.memory.anchoring import Anchoring, Lost
from everask.answering.proposers.graph_search.states import Defined
from everask.engines.graph.graph import Graph
from everask.language.question import Question
from everask.language.tokens import squeezed, words
from everask.query import algebra as q
from everask.query import codec
from everask.query.codec import AnyQuery

_NAME_REACH = 3


class Definition(NamedTuple):
    phrase: str
    """Base forms, joined by spaces."""
    query: str
    """Empty if it is withheld."""
    iri: str
    """The class of its members, or a property that they all have; empty for a nickname."""
    inverse: bool
    select: str = ""
    """The same meaning as a `Select`, where `query` is the rule search's."""


class Gap(NamedTuple):
    """In one lesson, the word picked out the members on one side of the gap between two values."""

    phrase: str
    iri: str
    above: bool
    low: float
    high: float


def _round_between(low: float, high: float) -> float:
    """The roundest number from `low` up to, but not including, `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 13))
    return next((number for number in rounded if low <= number < high), low)


class Terms:
    def __init__(self, anchoring: Anchoring) -> None:
        self._anchoring = anchoring
        self.definitions: dict[str, Definition] = {}
        self._gaps: defaultdict[str, defaultdict[tuple[str, bool], list[Gap]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def add(self, gap: Gap) -> None:
        self._gaps[gap.phrase][gap.iri, gap.above].append(gap)

    def thresholds(self, phrase: str | None = None) -> Iterator[tuple[str, q.Follow]]:
        """For each property, the threshold that most lessons agree on."""
        for word in list(self._gaps) if phrase is None else [phrase] if phrase in self._gaps else []:
            for gaps in self._gaps[word].values():
                agreeing = max(
                    ([g for g in gaps if g.low <= gap.low < g.high] for gap in gaps[-50:]), key=len
                )
                yield (
                    word,
                    threshold(
                        agreeing[0]._replace(
                            low=max(g.low for g in agreeing), high=min(g.high for g in agreeing)
                        )
                    ),
                )

    def _used(self, question: Question) -> Iterator[tuple[range, Definition]]:
        for phrase, definition in self.definitions.items():
            lemmas = phrase.split()
            starts = (
                at for at in range(len(question.lemmas)) if question.lemmas[at : at + len(lemmas)] == lemmas
            )
            spans = (range(at, at + len(lemmas)) for at in starts)
            yield from ((span, definition) for span in spans if not self._is_in_name(span, question))

    def _is_in_name(self, span: range, question: Question) -> bool:
        """Whether the words are part of a column's longer name: "amount" is no term in "net amount"."""
        columns = (column for table in self._anchoring.graph.model.tables for column in table.columns)
        names = {squeezed(words(name)) for c in columns for name in (c.label, c.name, *c.aliases)}
        starts = range(max(span.start - _NAME_REACH, 0), span.start + 1)
        stops = range(span.stop, min(span.stop + _NAME_REACH, len(question.words)) + 1)
        wider = (range(start, stop) for start in starts for stop in stops)
        return any(squeezed(words(question.quote(one))) in names for one in wider if one != span)

    def meaning(self, definition: Definition) -> AnyQuery:
        if not definition.query:
            raise Lost("withheld")
        return self._anchoring.followed(definition.query)

    def defined(self, question: Question) -> Iterator[tuple[range, Definition, AnyQuery | Lost]]:
        for span, definition in self._used(question):
            try:
                yield span, definition, self.meaning(definition)
            except Lost as lost:
                yield span, definition, lost

    def dated_texts(self) -> list[str]:
        """The words in which the definitions' dates were said."""
        anchors = (codec.anchors_of(d.query) for d in self.definitions.values() if d.query)
        return [text for found in anchors if found for text in found.texts]

    def conditions(self, question: Question, graph: Graph) -> Iterator[Defined]:
        for span, definition, query in self.defined(question):
            if isinstance(query, q.Selection) and (traits := graph.traits_of(definition.iri)):
                yield Defined(span, query, traits[definition.inverse])
        for at, lemma in enumerate(question.lemmas):
            for _, query in self.thresholds(lemma):
                if query.step in graph.store.step_ids:
                    yield Defined(range(at, at + 1), query, graph.store.step_ids[query.step] ^ 1)


def threshold(gap: Gap) -> q.Follow:
    limit = _round_between(gap.low, gap.high)
    return q.Follow(q.Step(gap.iri, inverse=True), q.Compare(((">" if gap.above else "<=", limit),)))
