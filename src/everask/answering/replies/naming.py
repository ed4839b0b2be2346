"""What things, properties and classes are called in a reply."""

from collections.abc import Iterable

import numpy as np

from everask.answering.linking.vocabulary import Vocabulary
from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.labels import Label
from everask.language.language import Language
from everask.language.tokens import has_han
from everask.query import algebra as q


class GraphNamer:
    """Names the parts of one question's readings, telling apart the namesakes that it may mean."""

    def __init__(
        self, graph: Graph, vocabulary: Vocabulary, things: Iterable[int], language: Language
    ) -> None:
        self._language = language
        self._graph, self._vocabulary = graph, vocabulary
        self._things = list(dict.fromkeys(things))

    def of_trait(self, trait: int) -> Label:
        """In the question's script, where the data allows."""
        labels = self._vocabulary.labels(trait)
        return next(
            (label for label in labels if has_han(label.text) == has_han(self._language.stand_in)), labels[0]
        )

    def label(self, iri: str) -> Label:
        trait = self._graph.schema.class_traits.get(iri)
        return self.of_trait(self._graph.store.step_ids[q.Step(iri)] if trait is None else trait)

    def kind(self, step: q.Step) -> str | None:
        end = self._graph.store.step_ids[step] ^ 1
        trait = int(self._vocabulary.end_classes[end ^ 1])
        return (
            self.of_trait(trait).text
            if trait >= 0 and self._graph.schema.beside(end)[trait] > 0.999
            else None
        )

    def has_twin(self, step: q.Step) -> bool:
        own, ends = self._graph.store.step_ids[step], self._vocabulary.end_classes
        beside = (trait for trait in self._graph.schema.beside(own) if trait < len(ends) and trait != own)
        return any(ends[trait] == ends[own] and trait % 2 for trait in beside)

    def name(self, selection: q.Selection) -> str | None:
        if isinstance(selection, q.Value):
            return f'"{selection.text}"'
        if isinstance(selection, q.Entity):
            found = self._graph.store.find(selection)
            return self.thing(int(found[0])) if len(found) else rdf.name_from_iri(selection.iri)
        blanks = (node for node in self._things if self._graph.store.kinds[node] == Kind.BLANK)
        return next((self.thing(node) for node in blanks if self._graph.selection(node) == selection), None)

    def thing(self, node: int) -> str:
        term = self._graph.labels.term(node, self._language.code)
        labels = self._graph.labels
        namesakes = [
            other
            for other in self._things
            if other != node and labels.term(other, self._language.code).label == term.label
        ]
        if not namesakes:
            return term.label
        taken = {mark for other in namesakes for mark in self._marks(other)}
        return f"{term.label} ({next((mark for mark in self._marks(node) if mark not in taken), term.value)})"

    def _marks(self, node: int) -> list[str]:
        """What may set a thing apart: its classes, then its facts, links to named things first."""
        graph, schema, nodes = self._graph, self._graph.schema, np.array([node], np.int32)
        marks = [self.of_trait(trait).text for trait in schema.common_classes(nodes)]
        steps = [
            t for t in schema.traits(nodes).tolist() if t < schema.first_class and schema.mediated[t] < 0.5
        ]
        steps.sort(key=lambda t: (t % 2, schema.branches(t), schema.properties[t // 2].kind > Kind.BLANK))
        for step in steps[:12]:
            label = self.of_trait(step).text
            other = graph.labels.term(int(graph.store.follow(nodes, step)[0]), self._language.code).label[:40]
            marks.append(f"{other}: {label}" if step % 2 else f"{label}: {other}")
        linked = (
            t for t in schema.traits(nodes).tolist() if t < schema.first_class and t % 2 and t not in steps
        )
        return marks + [self.of_trait(step).text for step in linked]
