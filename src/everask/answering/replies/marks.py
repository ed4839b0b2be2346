"""The question's words, marked with what a reading made of each."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.replies.naming import GraphNamer
from everask.engines.graph.names import Role
from everask.query.relational import Call, Constant, Expression, Field, Period, Relative, Row
from everask.query.wording_select import SelectWording

MarkKind = Literal["name", "property", "class", "operation", "ignored"]
_EXPLAINED = 0.3


class Mark(NamedTuple):
    """A stretch of the question; together they spell all of it."""

    text: str
    kind: MarkKind | None = None
    meaning: str | None = None
    """What the data calls the thing, property or class."""


class Span(NamedTuple):
    """Characters of a question, and what a relational query took them for; None if it ignored them."""

    start: int
    end: int
    meaning: Expression | None


def _of_span(text: str, meaning: Expression | None, wording: SelectWording) -> Mark:
    match meaning:
        case None:
            return Mark(text, "ignored")
        case Constant() | Period() | Relative():
            return Mark(text, "name", wording.phrase(meaning))
        case Field() | Row():
            return Mark(text, "class" if isinstance(meaning, Row) else "property", wording.phrase(meaning))
        case Call("=", (Field(), Constant())):
            return Mark(text, "name", wording.condition(meaning))
    return Mark(text, "operation", wording.phrase(meaning))


def span_marks(question: str, spans: Iterable[Span], wording: SelectWording) -> list[Mark]:
    """Of spans that overlap, the first and longest is marked."""
    found, done = list[Mark](), 0
    for start, end, meaning in sorted(spans, key=lambda span: (span[0], -span[1])):
        if done <= start < end:
            found += [Mark(question[done:start]), _of_span(question[start:end], meaning, wording)]
            done = end
    return [mark for mark in (*found, Mark(question[done:])) if mark.text]


def _of_word(
    at: int, analysis: Analysis, reading: GraphParse | None, namer: GraphNamer
) -> tuple[MarkKind | None, str | None]:
    question, graph = analysis.question, analysis.graph
    for mention in reading.proposal.state.mentions if reading else analysis.clear:
        if at in mention.span:
            node = mention.nodes[0]
            return "name", graph.store.text(node) if mention.role == Role.VALUE else namer.thing(node)
    if reading is None:
        return None, None
    proposal, alignment = reading.proposal, reading.alignment
    if (proposal.state.covered | proposal.placed) >> at & 1:
        return "operation", None
    if not question.words[at].weight:
        return None, None
    if alignment.explained[at] < _EXPLAINED:
        return "ignored" if question.words[at].weight == 1 else None, None
    calls = [
        (strength + 2 * (position == at), part.trait)
        for part, position in zip(proposal.parts, alignment.positions, strict=True)
        for strength, caller in analysis.matches.calls(part.trait)
        if caller == at and strength >= _EXPLAINED
    ]
    as_class = max((part.ends[at] for part in proposal.parts if part.ends is not None), default=0)
    if not calls or as_class > max(calls)[0] % 2 + 0.1:
        return "class", None
    trait = max(calls)[1]
    return "property" if trait < graph.schema.first_class else "class", namer.of_trait(trait).text


def marks(analysis: Analysis, reading: GraphParse | None, namer: GraphNamer) -> list[Mark]:
    """Without a reading, only the names are marked."""
    question, found, done = analysis.question, list[Mark](), 0
    runs = groupby(range(len(question.words)), lambda at: _of_word(at, analysis, reading, namer))
    for (kind, meaning), run in runs:
        words = [question.words[at] for at in run]
        start, end = max(words[0].start, done), words[-1].end
        if kind and start < end:
            found += [Mark(question.text[done:start]), Mark(question.text[start:end], kind, meaning)]
            done = end
    return [mark for mark in (*found, Mark(question.text[done:])) if mark.text]
