"""Facts from a workspace's own graph."""

from collections.abc import Iterator

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.labels import Naming
from everask.engines.graph.store import Kind
from everask.language.tokens import spaced
from everask.progress import Progress
from everask.query.algebra import Entity
from everask.topics.concepts.store import MOST_LINKS, Fact, Relation
from everask.topics.concepts.titles import concept_of

_MOST_ALONG_A_STEP = 5


def graph_facts(graph: Graph, progress: Progress) -> Iterator[Fact]:
    """A class is known by its label, so that it meets an article or a category of that name."""
    store, schema, labels = graph.store, graph.schema, graph.labels
    classes = {info.iri: concept_of(info.label) for info in schema.classes}
    for info in schema.classes:
        yield Fact(classes[info.iri], Relation.TITLE, info.label)
        yield from (Fact(classes[info.iri], Relation.SYNONYM, alias) for alias in info.aliases)
        yield from (
            Fact(classes[info.iri], Relation.HYPERNYM, classes[p]) for p in info.parents if p in classes
        )
    askable = [
        2 * index + way for index, info in enumerate(schema.properties) if info.askable for way in (0, 1)
    ]
    is_thing = np.zeros(store.size, bool)
    for step in askable:
        is_thing[store.sources(step)] = True
    for trait in schema.class_traits.values():
        is_thing[schema.members(trait)] = True
    is_thing &= (store.kinds <= Kind.BLANK) & ~schema.mediators
    for iri in classes:
        is_thing[store.find(Entity(iri))] = False
    things, steps = np.flatnonzero(is_thing).tolist(), frozenset(askable)
    for done, node in enumerate(things):
        if done % 1_000 == 0:
            progress("Reading the graph", done / len(things))
        concept, nodes = store.term(node), np.array([node], np.int32)
        name = labels.given(node)
        if name or store.kinds[node] == Kind.IRI:
            yield Fact(concept, Relation.TITLE, name or spaced(rdf.name_from_iri(store.text(node))))
        for step, value in labels.names(node):
            is_part = labels.namings[step // 2] in (Naming.GIVEN, Naming.FAMILY)
            yield Fact(concept, Relation.SENSE if is_part else Relation.SYNONYM, store.text(value))
        for trait in schema.classes_of(int(schema.shapes[node])):
            yield Fact(concept, Relation.HYPERNYM, classes[schema.class_info(trait).iri])
        ends = (store.follow(nodes, step) for step in schema.traits(nodes).tolist() if step in steps)
        neighbours = [end for found in ends for end in found[:_MOST_ALONG_A_STEP].tolist() if is_thing[end]]
        yield from (Fact(concept, Relation.ASSOCIATION, store.term(end)) for end in neighbours[:MOST_LINKS])
