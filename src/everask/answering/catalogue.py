"""What can be asked: the data's classes and properties, with samples."""

from dataclasses import dataclass

import numpy as np

from everask.answering.answerer import Answerer
from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.labels import Naming
from everask.engines.graph.store import Kind
from everask.language.language import Language

_SAMPLES, _LONGEST_SAMPLE, _USUAL = 3, 80, 0.05


@dataclass(frozen=True)
class ClassEntry:
    label: str
    iri: str
    count: int
    samples: list[str]
    properties: list[str]
    """What the data often says of its members."""


@dataclass(frozen=True)
class PropertyEntry:
    label: str
    iri: str
    count: int
    holds: str
    """Most of its values: thing, text, number, date or boolean."""
    samples: list[tuple[str, str]]
    """Subjects with their values."""


@dataclass(frozen=True)
class Catalogue:
    facts: int
    things: int
    classes: list[ClassEntry]
    properties: list[PropertyEntry]


def catalogue(answerer: Answerer, language: Language) -> Catalogue:
    graph, schema, namer = answerer.graph, answerer.graph.schema, answerer.namer(language)
    askable = {
        2 * at: info
        for at, info in enumerate(schema.properties)
        if info.askable and info.iri != rdf.TYPE and graph.labels.namings[at] != Naming.ALIAS
    }

    def best_known(nodes: Nodes) -> list[int]:
        return sorted(arrays.sample(nodes, 200).tolist(), key=schema.degree, reverse=True)[:_SAMPLES]

    def name(node: int) -> str:
        return graph.labels.term(node, language.code).label[:_LONGEST_SAMPLE]

    classes = [
        ClassEntry(
            namer.of_trait(trait).text,
            iri,
            schema.class_info(trait).count,
            [name(node) for node in best_known(schema.members(trait)) if not schema.mediators[node]],
            [
                namer.of_trait(s).text
                for s, share in schema.beside(trait).items()
                if s in askable and share > _USUAL
            ],
        )
        for iri, trait in schema.class_traits.items()
    ]
    properties = [
        PropertyEntry(
            namer.of_trait(step).text,
            info.iri,
            info.count,
            "thing"
            if info.kind <= Kind.BLANK
            else "date"
            if info.kind == Kind.YEAR
            else info.kind.name.lower(),
            [
                (name(node), name(int(graph.store.follow(np.array([node], np.int32), step)[0])))
                for node in best_known(graph.store.sources(step))
            ],
        )
        for step, info in askable.items()
    ]
    return Catalogue(
        graph.store.triples,
        schema.things,
        sorted(classes, key=lambda entry: -entry.count),
        sorted(properties, key=lambda entry: -entry.count),
    )
