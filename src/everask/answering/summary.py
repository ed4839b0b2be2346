"""What a workspace holds, for someone who has just loaded it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from everask.answering.answerer import Answerer
from everask.answering.replies.naming import GraphNamer
from everask.engines.graph import arrays, rdf
from everask.engines.graph.store import Kind
from everask.language.detection import language_of
from everask.language.language import Language
from everask.query import algebra as q

_QUESTIONS, _TRIES = 5, 40
Trial = tuple[str, q.Query]


@dataclass(frozen=True)
class Summary:
    triples: int
    things: int
    classes: dict[str, int]
    """Each class's name and size, largest first."""
    properties: dict[str, int]
    tables: list[str]
    """What was inferred about each table."""
    questions: list[str]
    """Each was tried, and got the right answer with confidence."""


def summarise(answerer: Answerer) -> Summary:
    graph, schema = answerer.graph, answerer.graph.schema

    def sizes(counts: list[tuple[int, int]]) -> dict[str, int]:
        named: dict[str, int] = {}
        for trait, count in counts:
            text = answerer.vocabulary.labels(trait)[0].text
            named[text] = named.get(text, 0) + count
        return dict(sorted(named.items(), key=lambda item: -item[1]))

    return Summary(
        graph.store.triples,
        schema.things,
        sizes([(trait, schema.class_info(trait).count) for trait in schema.class_traits.values()]),
        sizes([(step, schema.properties[step // 2].count) for step in _askable(answerer)]),
        graph.table_notes(),
        example_questions(answerer, answerer.language),
    )


def _askable(answerer: Answerer) -> list[int]:
    properties = answerer.graph.schema.properties
    return [2 * index for index, info in enumerate(properties) if info.askable and info.iri != rdf.TYPE]


def example_questions(answerer: Answerer, language: Language) -> list[str]:
    """In this language, where the data has labels in it."""
    properties, steps, namer = answerer.graph.schema.properties, _askable(answerer), answerer.namer(language)
    steps = [step for step in steps if not properties[step // 2].identifies or len(steps) < 4]
    steps.sort(key=lambda step: -properties[step // 2].count)
    kinds = zip_longest(
        _counts(answerer, namer),
        _look_ups(answerer, namer, steps[::2]),
        _look_ups(answerer, namer, steps[1::2], True),
    )
    trials = islice((trial for row in kinds for trial in row if trial), _TRIES)
    return list(islice((text for text, query in trials if _is_answered(answerer, text, query)), _QUESTIONS))


def _is_answered(answerer: Answerer, question: str, query: q.Query) -> bool:
    if len(question) > 100:
        return False
    reply = answerer.ask(question)
    return (
        reply.confident
        and reply.candidates[0].identity == answerer.candidate(query, language_of(question)).identity
    )


def _counts(answerer: Answerer, namer: GraphNamer) -> Iterator[Trial]:
    schema = answerer.graph.schema
    for info in sorted(schema.classes, key=lambda info: -info.count):
        is_table = info.iri in answerer.graph.model.owners
        if not (is_table or _is_readable(answerer, int(schema.members(schema.class_traits[info.iri])[0]))):
            continue
        noun = namer.label(info.iri).text
        language = language_of(noun)
        yield language.suggestions["count"].format(x=language.plural(noun)), q.Count(q.Class(info.iri))
        return


def _is_readable(answerer: Answerer, node: int) -> bool:
    graph = answerer.graph
    nameless = graph.schema.mediators[node] or (
        graph.store.kinds[node] == Kind.BLANK and not graph.labels.given(node)
    )
    return not nameless and not graph.labels.term(node).label[:1].isdigit()


def _look_ups(
    answerer: Answerer, namer: GraphNamer, steps: list[int], backwards: bool = False
) -> Iterator[Trial]:
    graph = answerer.graph
    for step in steps:
        label, kind = namer.of_trait(step), graph.schema.properties[step // 2].kind
        subjects = graph.schema.usual_class(step)
        inverse = backwards and subjects is not None and kind <= Kind.TEXT and graph.schema.branches(step ^ 1)
        way = step ^ inverse
        if max(graph.schema.mediated[step], graph.schema.mediated[step ^ 1]) > 0.5:
            continue
        node = max(arrays.sample(graph.store.sources(way), 200).tolist(), key=graph.schema.degree)
        form, language = label.template, language_of(label.text)
        things = language.plural(namer.of_trait(subjects).text) if subjects else ""
        template = language.suggestions[f"{'inverse' if inverse else 'forward'}_{form}"]
        if _is_readable(answerer, node):
            question = template.format(
                p=label.text, x=graph.labels.term(node, language.code).label, things=things
            )
            yield question, q.Follow(graph.store.steps[way], graph.selection(node))
