"""Every triple, as memory-mapped integer arrays that can be walked in both directions."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import count
from pathlib import Path

import marisa_trie
import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.progress import Progress, silent
from everask.query.algebra import Entity, Step, Value
from everask.query.terms import NUMBER, magnitude


class Kind(IntEnum):
    IRI = 0
    BLANK = 1
    TEXT = 2
    NUMBER = 3
    YEAR = 4
    DATE = 5
    BOOLEAN = 6


def classify(term: str) -> tuple[Kind, float]:
    if term[0] != '"':
        return Kind.IRI if term[0] == "<" else Kind.BLANK, np.nan
    literal = rdf.decode_literal(term)
    value = magnitude(literal.text)
    if literal.datatype == rdf.XSD + "boolean":
        return Kind.BOOLEAN, np.nan if value is None else value
    if value is None:
        return Kind.TEXT, np.nan
    if not NUMBER.fullmatch(literal.text):
        return Kind.DATE, value
    return Kind.YEAR if literal.datatype == rdf.XSD + "gYear" else Kind.NUMBER, value


def write_store(folder: Path, triples: Iterable[tuple[str, str, str]], progress: Progress = silent) -> None:
    seen: defaultdict[str, int] = defaultdict(count().__next__)
    flat = array("i")
    for subject, predicate, value in triples:
        flat.extend((seen[subject], seen[predicate], seen[value]))
        if len(flat) % 1_500_000 == 0:
            progress(f"Storing facts: {len(flat) // 3:,}", None)
    progress("Sorting facts", None)
    terms = marisa_trie.Trie(seen)
    arrays.save_trie(terms, folder / "terms.trie")
    size = len(seen)
    node_of = np.fromiter(map(terms.key_id, seen), np.int32, size)
    described = np.empty(size, [("kind", np.int8), ("magnitude", np.float64)])
    described[node_of] = np.fromiter(map(classify, seen), described.dtype, size)
    del seen

    subjects, predicates, objects = node_of[np.frombuffer(flat, np.int32)].reshape(-1, 3).T
    properties, property_index = np.unique(predicates, return_inverse=True)
    forward = 2 * property_index.astype(np.int64)
    keys = np.concatenate([forward * size + subjects, (forward + 1) * size + objects])
    targets = np.concatenate([objects, subjects])
    order = np.lexsort((targets, keys))
    keys, targets = keys[order], targets[order]
    first = arrays.starts_of_runs(keys) | arrays.starts_of_runs(targets)
    keys, targets = keys[first], targets[first]
    starts = np.flatnonzero(arrays.starts_of_runs(keys))
    arrays.save(
        folder,
        kinds=described["kind"],
        magnitudes=described["magnitude"],
        properties=properties,
        sources=(keys[starts] % max(size, 1)).astype(np.int32),
        step_starts=keys[starts].searchsorted(np.arange(2 * len(properties) + 1) * size),
        target_starts=np.append(starts, len(keys)),
        targets=targets,
    )


class Store:
    """A step's id is twice its property's, plus one if inverse: `step ^ 1` is the way back."""

    def __init__(self, folder: Path) -> None:
        self._terms = marisa_trie.Trie().mmap(str(folder / "terms.trie"))
        self.kinds: NDArray[np.int8] = arrays.load(folder, "kinds")
        self.magnitudes: NDArray[np.float64] = arrays.load(folder, "magnitudes")
        self._sources: Nodes = arrays.load(folder, "sources")
        self._step_starts: list[int] = arrays.load(folder, "step_starts").tolist()
        self._target_starts: NDArray[np.int64] = arrays.load(folder, "target_starts")
        self._targets: NDArray[np.int32] = arrays.load(folder, "targets")
        self.properties = [self.term(node)[1:-1] for node in arrays.load(folder, "properties").tolist()]
        self.steps = [Step(iri, inverse) for iri in self.properties for inverse in (False, True)]
        self.step_ids = {step: index for index, step in enumerate(self.steps)}

    @property
    def size(self) -> int:
        return len(self.kinds)

    @property
    def triples(self) -> int:
        return len(self._targets) // 2

    def term(self, node: int) -> str:
        term: str = self._terms.restore_key(node)
        return term

    def text(self, node: int) -> str:
        """The IRI, blank node id or lexical form."""
        term = self.term(node)
        return rdf.decode_literal(term).text if term[0] == '"' else term[1:-1] if term[0] == "<" else term

    def number(self, term: str) -> int | None:
        node: int | None = self._terms.get(term)
        return node

    def find(self, term: Entity | Value) -> Nodes:
        node = self.number(rdf.encode(term))
        return NO_NODES if node is None else np.array([node], np.int32)

    def literals(self, text: str) -> Nodes:
        """The literals with this lexical form, whatever their type or language."""
        return np.array(sorted(node for _, node in self._terms.iteritems(rdf.encode(Value(text)))), np.int32)

    def iris_under(self, prefix: str) -> list[str]:
        return [term[1:-1] for term in self._terms.iterkeys(f"<{prefix}")]

    def sources(self, step: int) -> Nodes:
        """Every node that the step leaves."""
        return self._sources[self._step_starts[step] : self._step_starts[step + 1]]

    def fact_count(self, step: int) -> int:
        starts = self._target_starts
        return int(starts[self._step_starts[step + 1]] - starts[self._step_starts[step]])

    def statements(self) -> Iterator[tuple[str, str, str]]:
        """Every triple, in the form that it was written."""
        for iri in self.properties:
            for subject, value in zip(*(side.tolist() for side in self.pairs(iri)), strict=True):
                yield self.term(subject), f"<{iri}>", self.term(value)

    def degrees(self) -> NDArray[np.int32]:
        return np.bincount(self._targets, minlength=self.size).astype(np.int32)

    def follow(self, nodes: Nodes, step: int) -> Nodes:
        if len(nodes) != 1:
            return arrays.distinct(self.edges(nodes, step)[1])
        sources = self.sources(step)
        at = int(sources.searchsorted(nodes[0]))
        if at == len(sources) or sources[at] != nodes[0]:
            return NO_NODES
        at += self._step_starts[step]
        return self._targets[self._target_starts[at] : self._target_starts[at + 1]]

    def edges(self, nodes: NDArray[np.int32], step: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """For each fact along the step: the position in `nodes` of its start, and its end."""
        present, starts, lengths = self._spans(nodes, step)
        return np.repeat(present, lengths), self._targets[arrays.ranges(starts, lengths)]

    def edge_count(self, nodes: Nodes, step: int) -> int:
        return int(self._spans(nodes, step)[2].sum())

    def _spans(self, nodes: NDArray[np.int32], step: int) -> tuple[NDArray[np.int64], ...]:
        sources = self.sources(step)
        at = sources.searchsorted(nodes)
        present = (sources.take(at, mode="clip") == nodes).nonzero()[0]
        at = at[present] + self._step_starts[step]
        starts = self._target_starts[at]
        return present, starts, self._target_starts[at + 1] - starts

    def pairs(self, iri: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The subjects and objects of a property's facts."""
        step = self.step_ids.get(Step(iri))
        if step is None:
            return NO_NODES, NO_NODES
        subjects = self.sources(step)
        positions, objects = self.edges(subjects, step)
        return subjects[positions], objects
