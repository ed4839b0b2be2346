"""The schema and labels for things that the index knows little of, or nothing."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.endpoint.client import Row
from everask.engines.graph.endpoint.fetching import Part, Select, fetch, number, spelling
from everask.engines.graph.endpoint.stores import Batches, RoughStore
from everask.engines.graph.labels import Labels, Naming, language_rank
from everask.engines.graph.numbering import Terms
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind
from everask.query.algebra import Step
from everask.query.terms import Term

_DESCRIBED, _MOST_DESCRIBED, _NAMED_TOGETHER, _PARTS = 6, 120, 500, 10


class FetchingSchema(Schema):
    """A thing has the index's traits and those that the server reports; until then, those usual for its like."""

    def __init__(self, folder: Path, terms: Terms, batches: Batches, is_whole: bool) -> None:
        super().__init__(folder)
        self._terms, self._batches, self._is_whole = terms, batches, is_whole
        self.mediators = terms.with_room(self.mediators)  # type: ignore[assignment]
        self._first_new = len(self._shape_starts) - 1
        self._new_shapes: dict[tuple[int, ...], int] = {}
        self._new_traits: list[NDArray[np.int32]] = []
        self._wanted: list[int] = []
        self._reported: dict[int, dict[int, int]] = {}
        """For a node, how many facts it has by each trait."""

    def implies(self, step: int, trait: int) -> bool:
        """The index may be a sample, or out of date."""
        return False

    def degree(self, node: int) -> int:
        indexed = super().degree(node) if node < self._terms.index.size else 1
        return max(indexed, sum(self._reported.get(node, {}).values()))

    def traits(self, nodes: Nodes) -> NDArray[np.int32]:
        shapes = self._shapes_of(nodes).tolist()
        return arrays.distinct(np.concatenate([arrays.NO_NODES, *map(self._traits_of, shapes)]))

    def _traits_of(self, shape: int) -> NDArray[np.int32]:
        return (
            super()._traits_of(shape)
            if shape < self._first_new
            else self._new_traits[shape - self._first_new]
        )

    def _shapes_of(self, nodes: Nodes) -> NDArray[np.int32]:
        if self._is_whole and (not len(nodes) or nodes.max() < self._terms.index.size):
            return super()._shapes_of(nodes)
        some = arrays.sample(nodes, _DESCRIBED).tolist()
        if not self._is_whole:
            self._want([node for node in some if node not in self._reported])
        return arrays.distinct(np.array([self._shape(node) for node in some], np.int32))

    def _shape(self, node: int) -> int:
        is_indexed = node < self._terms.index.size
        traits = set(self._traits_of(int(self.shapes[node])).tolist() if is_indexed else ())
        if node in self._reported:
            traits.update(self._reported[node])
        elif not (is_indexed and self._is_whole):
            step = self._terms.reached_by.get(node)
            for clue in sorted(traits)[:1] if step is None else [step ^ 1]:
                shares = self.beside(clue).items()
                traits.update(t for t, share in shares if share > (0.3 if t < self.first_class else 0.8))
        key = tuple(sorted(traits))
        if key not in self._new_shapes:
            self._new_shapes[key] = self._first_new + len(self._new_traits)
            self._new_traits.append(np.array(key, np.int32))
        return self._new_shapes[key]

    def _want(self, nodes: list[int]) -> None:
        """All the things of one round are one errand."""
        errands = self._batches.errands
        things = [node for node in nodes if self._terms.kinds[node] == Kind.IRI]
        if things and errands is not None:
            self._wanted = self._wanted if "things" in errands else []
            self._wanted = list(dict.fromkeys([*self._wanted, *things]))[:_MOST_DESCRIBED]
            errands["things"] = self

    def parts(self) -> list[Part]:
        values = (
            f"VALUES ?s {{ {' '.join(filter(None, (spelling(self._terms.term(n)) for n in self._wanted)))} }}"
        )
        tally = partial(Part, limit=20_000, columns="?s ?p (COUNT(*) AS ?o)", grouping="GROUP BY ?s ?p")
        return [
            tally(f"{values} ?s ?p ?x"),
            tally(f"{values} ?x ?p ?s"),
            Part(f"{values} ?s <{rdf.TYPE}> ?o", 20_000),
        ]

    def keep(self, found: list[list[Row]]) -> None:
        self._reported |= {node: {} for node in self._wanted}
        for inverse, rows in enumerate(found[:2]):
            for row in rows:
                step = self._terms.index.step_ids.get(Step(row["p"][1:-1], bool(inverse)))
                if step is not None and self.properties[step // 2].askable:
                    self._reported[self._terms.node(row["s"])][step] = number(row["o"])
        for row in found[2]:
            queue, traits = [row["o"][1:-1]], self._reported[self._terms.node(row["s"])]
            while queue:
                if (trait := self.class_traits.get(queue.pop())) is not None and trait not in traits:
                    traits[trait] = 0
                    queue += self.class_info(trait).parents


class FetchingLabels(Labels):
    def __init__(self, folder: Path, store: RoughStore, terms: Terms, select: Select, has_all: bool) -> None:
        """With `has_all`, the index holds the name of every thing that it holds."""
        super().__init__(folder, store)
        self._terms, self._select, self._has_all = terms, select, has_all
        self._fetched: dict[int, list[tuple[int, str]]] = {}
        self.naming_steps = {
            f"<{iri}>": 2 * at for at, iri in enumerate(store.properties) if self.namings[at] != Naming.NONE
        }

    def _is_indexed(self, node: int) -> bool:
        return node < self._terms.index.size and (self._has_all or self._parts[node].max() >= 0)

    def prepare(self, nodes: Nodes) -> None:
        things = nodes[self._terms.kinds[nodes] == Kind.IRI].tolist() if self.naming_steps else []
        wanted = [node for node in things if node not in self._fetched and not self._is_indexed(node)]
        spelled = list(filter(None, (spelling(self._terms.term(node)) for node in wanted)))
        parts = [
            Part(
                f"VALUES ?s {{ {' '.join(spelled[at : at + _NAMED_TOGETHER])} }} "
                f"VALUES ?p {{ {' '.join(self.naming_steps)} }} ?s ?p ?o "
                'FILTER(isLiteral(?o) && SUBSTR(LANG(?o), 1, 2) IN ("", "en", "zh", "mu"))',
                100 * _NAMED_TOGETHER,
                "?s ?p ?o",
            )
            for at in range(0, len(spelled), _NAMED_TOGETHER)
        ]
        found: dict[int, list[tuple[int, str]]] = {node: [] for node in wanted}
        for at in range(0, len(parts), _PARTS):
            for row in (row for rows in fetch(self._select, parts[at : at + _PARTS]) for row in rows):
                found[self._terms.node(row["s"])].append((self.naming_steps[row["p"]], row["o"]))
        self._fetched |= found

    def _name(self, node: int, language: str) -> str | None:
        ranked = sorted(
            (language_rank(literal.language, language) > 1, self.namings[step // 2], literal.text)
            for step, term in self._fetched.get(node, ())
            for literal in [rdf.decode_literal(term)]
        )
        family = [text for _, naming, text in ranked if naming == Naming.FAMILY]
        return " ".join([ranked[0][2], *family[: ranked[0][1] == Naming.GIVEN]]) if ranked else None

    def given(self, node: int) -> str | None:
        return super().given(node) if self._is_indexed(node) else self._name(node, "en")

    def term(self, node: int, language: str = "en") -> Term:
        if self._is_indexed(node):
            return super().term(node, language)
        plain = super().term(node, "")
        return Term(self._name(node, language) or plain.label, plain.value)
