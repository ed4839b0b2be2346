"""Paragraphs as sentences, each with its mentions and the context of each pair of them."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from everask.answering.linking.vocabulary import Vocabulary
from everask.engines.graph.graph import Graph
from everask.language import syntax
from everask.language.detection import language_of
from everask.language.language import english
from everask.language.question import Question
from everask.query.terms import magnitude
from everask.reading.cues import cues
from everask.reading.documents import Paragraph
from everask.reading.mentions import Mention, MentionFinder
from everask.reading.pairs import Pair
from everask.reading.patterns import OTHER, Context, context_of, dependency_path, words_of

LONGEST_SENTENCE = 600
_FARTHEST = 8
"""A mention is paired with the first of its sentence, and with so many before it."""
_REMEMBERED = 40


class Link(NamedTuple):
    first: int
    second: int
    context: Context


class Passage(NamedTuple):
    """A sentence; or, if `carried`, two, of which the second goes on about the first one's opening name."""

    text: str
    place: str
    carried: bool
    mentions: list[Mention]
    links: list[Link]

    @classmethod
    def from_json(cls, row: list[Any]) -> "Passage":
        text, place, carried, mentions, links = row
        found = [Link(first, second, Context(*context)) for first, second, context in links]
        return cls(text, place, carried, [Mention(*mention) for mention in mentions], found)


def sentences(text: str) -> Iterator[str]:
    from sentencex import segment

    for sentence in segment(language_of(text).code, text):
        yield from (
            textwrap.wrap(sentence, LONGEST_SENTENCE)
            if len(sentence) > LONGEST_SENTENCE
            else [sentence.strip()]
        )


def _paths(sentence: Question, mentions: Sequence[Mention]) -> dict[tuple[int, int], list[str]]:
    if len(mentions) < 2 or not syntax.has_parser(sentence.language.pipeline):
        return {}
    inside = [
        [at for at, word in enumerate(sentence.words) if m.start <= word.start < m.end] for m in mentions
    ]
    tree = syntax.parse(sentence, [range(found[0], found[-1] + 1) for found in inside if found])
    starts = {at: found[0] for at, found in enumerate(inside) if found}
    words = [OTHER if at in starts.values() else word.typed for at, word in enumerate(sentence.words)]
    return {
        (one, other): dependency_path(tree.heads, tree.relations, words, starts[one], starts[other])
        for one, other in combinations(starts, 2)
    }


def _within(sentence: Question, mentions: list[Mention], place: str) -> Passage:
    paths, spans = _paths(sentence, mentions), [mention.span for mention in mentions]
    links = [
        Link(i, j, context_of(Pair(sentence.text, one.span, other.span), spans, paths.get((i, j), ())))
        for (i, one), (j, other) in combinations(enumerate(mentions), 2)
        if (not i or j - i <= _FARTHEST) and one.key != other.key and (one.iri or other.iri)
    ]
    return Passage(sentence.text, place, False, mentions, links)


def _anaphor(sentence: Question, mentions: Sequence[Mention]) -> tuple[int, int] | None:
    """A pronoun before any name, or an opening such as "The firm"."""
    marks = cues(sentence.language.code)
    named = min(
        (m.start for m in mentions if m.iri and not sentence.text[m.start : m.end].islower()),
        default=len(sentence.text),
    )
    leading = [word for word in sentence.words if word.start < named]
    if pronoun := next((word for word in leading if word.typed in marks.pronouns), None):
        return pronoun.start, pronoun.end
    return (
        (leading[0].start, leading[1].end)
        if len(leading) > 1 and leading[0].typed in marks.pointers
        else None
    )


def _carried(
    opening: str, topic: Mention, text: str, anaphor: tuple[int, int], mentions: list[Mention], place: str
) -> Passage:
    """The context is that of the pronoun, while the premise has both sentences."""
    later, shift = [mention for mention in mentions if mention.start >= anaphor[1]], len(opening) + 1
    spans = [mention.span for mention in later]
    links = [Link(0, at, context_of(Pair(text, anaphor, span), spans)) for at, span in enumerate(spans, 1)]
    moved = [mention._replace(start=mention.start + shift, end=mention.end + shift) for mention in later]
    return Passage(f"{opening} {text}", place, True, [topic, *moved], links)


def _passages(paragraph: Paragraph, finder: MentionFinder) -> Iterator[Passage]:
    earlier: list[Mention] = []
    opening, topic = "", None
    for text in filter(words_of, sentences(paragraph.text)):
        sentence = finder.read(text)
        mentions = finder.find(sentence, earlier[-_REMEMBERED:])
        earlier += mentions
        if mentions:
            yield _within(sentence, mentions, paragraph.place)
        anaphor = _anaphor(sentence, mentions)
        if not (topic and anaphor):
            things = [mention for mention in mentions if mention.iri and magnitude(mention.label) is None]
            proper = [mention for mention in things if not text[mention.start : mention.end].islower()]
            opening, topic = text, next(iter(proper or things), None)
        elif mentions and all(mention.key != topic.key for mention in mentions):
            yield _carried(opening, topic, text, anaphor, mentions, paragraph.place)


@lru_cache(1)
def _finder(snapshot: Path) -> MentionFinder:
    graph = Graph(snapshot)
    return MentionFinder(graph, Vocabulary(snapshot, graph, english()))


def annotate(snapshot: Path, paragraphs: Sequence[Paragraph]) -> list[Passage]:
    """One task, here or on a cluster's worker."""
    return [passage for paragraph in paragraphs for passage in _passages(paragraph, _finder(snapshot))]
