"""The relations that a document may state: the graph's properties, and those that the user described."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.tokens import spaced, words
from everask.query.algebra import Entity, Step
from everask.query.terms import DATE, NUMBER, Term
from everask.reading.facts import minted
from everask.reading.hypotheses import plain_label
from everask.reading.pairs import Relation

_DECLARING = (rdf.RDF + "Property", rdf.OWL + "ObjectProperty", rdf.OWL + "DatatypeProperty")
_DATE_TYPES = {4: "gYear", 7: "gYearMonth", 10: "date"}
_SAMPLES = 8


@dataclass(frozen=True)
class Target:
    relation: Relation
    """Its name is its IRI."""
    aliases: Sequence[str] = ()
    step: int | None = None
    """None if the graph has no fact of it."""
    kind: Kind | None = None
    """What its objects are, if that is known."""
    datatype: str | None = None
    single: float = 0.5
    """Roughly the chance that a subject has only one object."""
    subjects: Sequence[str] = ()
    objects: Sequence[str] = ()
    """The names of a few."""

    @property
    def term(self) -> Term:
        label = self.relation.label
        return Term(spaced(label).lower() if label[:1].islower() else label, self.relation.name)

    def datatype_of(self, value: str) -> str:
        """The property's own where the value can have it."""
        own = (self.datatype or "").removeprefix(rdf.XSD)
        is_year = len(value) == 4 and (
            self.kind == Kind.DATE or (self.kind == Kind.YEAR and own in ("", "gYear"))
        )
        if self.kind != Kind.TEXT and (is_year or DATE.match(value)):
            return rdf.XSD + _DATE_TYPES.get(len(value), "date")
        if self.kind == Kind.TEXT or not NUMBER.fullmatch(value):
            return rdf.XSD + "string"
        is_whole = value.lstrip("-").isdigit()
        return rdf.XSD + (
            own if own in ("decimal", "double", "float") else "integer" if is_whole else "decimal"
        )


def _objects(graph: Graph, node: int, iri: str) -> list[int]:
    step = graph.store.step_ids.get(Step(iri))
    found: list[int] = [] if step is None else graph.store.follow(np.array([node], np.int32), step).tolist()
    return found


def _names(graph: Graph, step: int) -> list[str]:
    nodes = graph.store.sources(step)
    return [
        graph.labels.term(node).label for node in nodes[:: max(1, len(nodes) // _SAMPLES)][:_SAMPLES].tolist()
    ]


def _in_use(graph: Graph) -> Iterator[Target]:
    for index, info in enumerate(graph.schema.properties):
        step = 2 * index
        if info.askable and info.iri != rdf.TYPE and info.kind not in (Kind.BLANK, Kind.BOOLEAN):
            first = int(graph.store.sources(step + 1)[0])
            is_literal = graph.store.kinds[first] > Kind.BLANK
            yield Target(
                Relation(info.iri, info.label, info.comment or None),
                info.aliases,
                step,
                info.kind,
                rdf.decode_literal(graph.store.term(first)).datatype if is_literal else None,
                (info.subjects + 1) / (info.count + 2),
                _names(graph, step),
                _names(graph, step + 1),
            )


def _declared_kind(graph: Graph, node: int) -> Kind | None:
    ranges = [graph.store.text(found) for found in _objects(graph, node, rdf.RDFS + "range")]
    name = ranges[0].removeprefix(rdf.XSD).lower() if ranges else ""
    if not ranges or not ranges[0].startswith(rdf.XSD):
        return (Kind.TEXT if name.endswith(("literal", "langstring")) else Kind.IRI) if ranges else None
    if name.startswith(("date", "gyear")):
        return Kind.YEAR if name == "gyear" else Kind.DATE
    return (
        Kind.NUMBER if name.endswith(("integer", "int", "decimal", "double", "float", "long")) else Kind.TEXT
    )


def _declared_only(graph: Graph) -> Iterator[Target]:
    store = graph.store
    typing = store.step_ids.get(Step(rdf.TYPE, True))
    classes = np.sort(np.concatenate([store.find(Entity(iri)) for iri in _DECLARING]))
    for node in store.follow(classes, typing).tolist() if typing is not None and len(classes) else ():
        term = graph.labels.term(node)
        if Step(term.value) not in store.step_ids and not term.value.startswith(
            (rdf.RDFS, rdf.OWL, rdf.SKOS)
        ):
            comments = [store.text(found) for iri in rdf.COMMENTS for found in _objects(graph, node, iri)]
            relation = Relation(term.value, term.label, next(iter(comments), None))
            yield Target(relation, kind=_declared_kind(graph, node))


def catalogue(graph: Graph, described: Sequence[Relation]) -> list[Target]:
    """A described relation that has a property's IRI or label is that property."""
    targets = {target.relation.name: target for target in (*_in_use(graph), *_declared_only(graph))}
    by_label = {tuple(words(target.relation.label)): iri for iri, target in targets.items()}
    for relation in described:
        label = plain_label(relation)
        iri = relation.name if relation.name in targets else by_label.get(tuple(words(label)))
        iri = iri or minted("relation", relation.name)
        own = targets.get(iri, Target(Relation(iri, label)))
        description = relation.description or (relation.label if relation.label != label else None)
        targets[iri] = replace(
            own, relation=replace(own.relation, description=description or own.relation.description)
        )
    return [targets[iri] for iri in sorted(targets)]
