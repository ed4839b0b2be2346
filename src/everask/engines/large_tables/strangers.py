"""The schema and labels for rows and values that the index lacks."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.labels import Labels
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Store
from everask.engines.large_tables.data import TableData
from everask.engines.large_tables.store import RowReader
from everask.query.algebra import Step
from everask.query.terms import Term

_READ_FOR_TRAITS, _VALUES_FOR_TRAITS = 3, 50


class TableSchema(Schema):
    def __init__(self, data: TableData, reader: RowReader, rows_left_out: int) -> None:
        super().__init__(data.index.folder)
        self._terms, self._reader, self._sampled = data.terms, reader, data.sampled
        self.things += rows_left_out
        self.mediators = self._terms.with_room(self.mediators)  # type: ignore[assignment]
        self._referred_to = defaultdict[str, set[int]](set)
        """For a table, the steps to large ones. Any row may have them, whatever the sample shows."""
        first = self._terms.index.size
        for table in data.index.model.tables:
            self.mediators[first : (first := first + table.rows)] = not table.names
            for join in table.joins if table.iri in data.sampled else ():
                if (step := self._terms.index.step_ids.get(Step(join.iri, inverse=True))) is not None:
                    self._referred_to[join.table].add(step)

    def implies(self, step: int, trait: int) -> bool:
        return self.properties[step // 2].iri not in self._sampled and super().implies(step, trait)

    def degree(self, node: int) -> int:
        if node < self._terms.index.size:
            return super().degree(node)
        return sum(map(len, self._reader.read([node])[0].values())) if self._terms.is_unread(node) else 1

    def traits(self, nodes: Nodes) -> NDArray[np.int32]:
        unread, terms = self._terms.are_unread(nodes), self._terms
        traits = set(super().traits(nodes[nodes < terms.index.size]).tolist())
        for table, _ in terms.by_table(nodes) if self._referred_to else ():
            traits |= self._referred_to[table.name]
        if unread.any():
            traits |= self._of_unread(nodes[unread])
        for node in nodes[-_VALUES_FOR_TRAITS:].tolist():
            traits.update(terms.steps_from.get(node, ()))
        return np.array(sorted(traits), np.int32)

    def _of_unread(self, nodes: Nodes) -> set[int]:
        classes = self._classes_of_unread(nodes)
        if len(nodes) > _READ_FOR_TRAITS:
            return {trait for kind in classes for trait in self.beside(kind)}
        steps = (step for row in self._reader.read(nodes.tolist()) for step in row)
        return {*classes, *(step for step in steps if self.properties[step // 2].askable)}

    def _classes_of_unread(self, nodes: Nodes) -> list[int]:
        return [self.class_traits[table.iri] for table, _ in self._terms.by_table(nodes)]

    def common_classes(self, nodes: Nodes) -> tuple[int, ...]:
        if len(nodes) and nodes.max() >= self._terms.first_added:
            return ()
        if not (unread := self._terms.are_unread(nodes)).any():
            return super().common_classes(nodes)
        own, *others = self._classes_of_unread(nodes[unread])
        is_shared = not others and (unread.all() or own in super().common_classes(nodes[~unread]))
        return (own,) if is_shared else ()


class TableLabels(Labels):
    def __init__(self, data: TableData, store: Store) -> None:
        super().__init__(data.index.folder, store)
        self._terms = data.terms

    def prepare(self, nodes: NDArray[np.int32]) -> None:
        self._terms.identify(nodes)

    def given(self, node: int) -> str | None:
        if self._terms.is_unread(node):
            return self._terms.identity(node).label
        return super().given(node) if node < self._terms.index.size else None

    def term(self, node: int, language: str = "en") -> Term:
        if self._terms.is_unread(node):
            iri, label = self._terms.identity(node)
            return Term(label or rdf.name_from_iri(iri), iri)
        return super().term(node, language if node < self._terms.index.size else "")
