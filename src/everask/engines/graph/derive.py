"""Deriving the schema from the stored triples."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.labels import Labels, Naming
from everask.engines.graph.schema import ClassInfo, PropertyInfo
from everask.engines.graph.store import Kind, Store
from everask.query.algebra import Entity, Step
from everask.query.data_model import DataModel

_ONTOLOGY = (rdf.RDF, rdf.RDFS, rdf.OWL)
_SAYS_NOTHING = (rdf.OWL + "Thing", rdf.OWL + "NamedIndividual", rdf.RDFS + "Resource")
_CONTAINERS = (rdf.RDF + "Bag", rdf.RDF + "Seq", rdf.RDF + "Alt", rdf.RDF + "List", rdf.RDF + "Statement")
_ABOUT_THINGS = (rdf.TYPE, rdf.RDF + "value", rdf.RDFS + "comment", rdf.RDFS + "member", rdf.RDFS + "seeAlso")


@dataclass
class Census:
    """What is true of the whole data, where the store holds only a sample."""

    properties: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """How many facts, subjects and objects each has."""
    classes: dict[str, int] = field(default_factory=dict)
    """How many direct instances."""
    studied: set[str] = field(default_factory=set)
    """The terms whose every property is in the sample."""

    def corrected(self, info: PropertyInfo) -> PropertyInfo:
        count, subjects, objects = self.properties.get(info.iri, (info.count, info.subjects, info.objects))
        return replace(info, count=count, subjects=subjects, objects=objects)

    def sized(self, classes: list[ClassInfo]) -> list[ClassInfo]:
        parents, sizes = {info.iri: info.parents for info in classes}, Counter[str]()
        for iri, count in self.classes.items():
            ancestors, queue = set[str](), [iri]
            while queue:
                ancestors.add(ancestor := queue.pop())
                queue += set(parents.get(ancestor, ())) - ancestors
            sizes.update(dict.fromkeys(ancestors, count))
        return [replace(info, count=sizes.get(info.iri, info.count)) for info in classes]

    def weights(self, store: Store) -> NDArray[np.float64]:
        """What is known of the others in part counts only where nothing else does."""
        weights = np.full(store.size, 1e-9)
        weights[[node for node in map(store.number, self.studied) if node is not None]] = 1
        return weights


def write_schema(
    folder: Path, store: Store, labels: Labels, census: Census | None = None
) -> NDArray[np.bool_]:
    """Returns which nodes are things that a question may name, as opposed to values and ontology."""
    members, parents, ontology = _classes(store)
    for iri in store.properties:
        ontology[store.find(Entity(iri))] = True
    things = (store.kinds <= Kind.BLANK) & ~ontology
    classes = [
        ClassInfo(*_described(store, labels, node), len(nodes), [store.text(p) for p in parents[node]])
        for node, nodes in members.items()
    ]
    properties = [_property(store, labels, index, things) for index in range(len(store.properties))]
    # Version 1.10 is not 1.1, though its text reads as a number.
    texts = {iri for iri, place in DataModel.read(folder).columns.items() if place.column.type == "text"}
    properties = [replace(p, kind=min(p.kind, Kind.TEXT)) if p.iri in texts else p for p in properties]
    if census:
        classes, properties = census.sized(classes), list(map(census.corrected, properties))
    mediators, weights = (
        _mediators(store, labels, things),
        census.weights(store) if census else np.ones(store.size),
    )
    holders = [
        store.sources(step) if properties[step // 2].askable else NO_NODES for step in range(len(store.steps))
    ]
    _write_shapes(folder, weights, [*holders, *members.values()])
    ends = (store.sources(step ^ 1) for step in range(len(holders)))
    arrays.save(
        folder,
        mediators=mediators,
        degrees=store.degrees(),
        mediated=np.array(
            [np.average(mediators[nodes], weights=weights[nodes]) for nodes in ends], np.float32
        ),
        members=np.concatenate([NO_NODES, *members.values()]),
        member_starts=np.cumsum([0, *map(len, members.values())]),
    )
    stored = {
        "things": int(things.sum()),
        "classes": [asdict(info) for info in classes],
        "properties": [asdict(info) for info in properties],
    }
    (folder / "schema.json").write_text(json.dumps(stored), encoding="utf-8")
    return things


def _classes(store: Store) -> tuple[dict[int, Nodes], dict[int, list[int]], NDArray[np.bool_]]:
    """Each class's members and parents, and which nodes belong to the ontology."""
    ontology = np.zeros(store.size, bool)
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for child, parent in zip(*(side.tolist() for side in store.pairs(rdf.SUBCLASS)), strict=True):
        parents[child].append(parent)
    parts: defaultdict[int, list[Nodes]] = defaultdict(list)
    instances = store.step_ids.get(Step(rdf.TYPE, inverse=True))
    for node in [] if instances is None else store.sources(instances).tolist():
        assert instances is not None
        direct = store.follow(np.array([node], np.int32), instances)
        ancestors, queue = {node}, [node]
        while queue:
            fresh = [parent for parent in parents[queue.pop()] if parent not in ancestors]
            ancestors.update(fresh)
            queue += fresh
        ontology[list(ancestors)] = True
        for ancestor in ancestors:
            iri = store.text(ancestor)
            if store.kinds[ancestor] != Kind.IRI or iri in _SAYS_NOTHING + _CONTAINERS:
                continue
            if iri.startswith(_ONTOLOGY):
                ontology[direct] = True
            else:
                parts[ancestor].append(direct)
    members = {node: arrays.distinct(np.concatenate(parts[node])) for node in sorted(parts)}
    return members, {node: [p for p in parents[node] if p in members] for node in members}, ontology


def _described(store: Store, labels: Labels, node: int) -> tuple[str, str, list[str], str]:
    """The IRI, label, other names and comment of a class or property."""
    iri = store.text(node)
    label = labels.given(node) or rdf.local_name(iri)
    names = [store.text(value) for _, value in labels.names(node)] + [rdf.local_name(iri)]
    nodes = np.array([node], np.int32)
    steps = [store.step_ids[Step(comment)] for comment in rdf.COMMENTS if Step(comment) in store.step_ids]
    comments = [
        rdf.decode_literal(store.term(value))
        for s in steps
        for value in store.follow(nodes, s).tolist()
        if store.kinds[value] > Kind.BLANK
    ]
    comments.sort(key=lambda comment: not (comment.language or "en").startswith("en"))
    return (
        iri,
        label,
        [name for name in dict.fromkeys(names) if name != label],
        comments[0].text if comments else "",
    )


def _property(store: Store, labels: Labels, index: int, things: NDArray[np.bool_]) -> PropertyInfo:
    iri = store.properties[index]
    subjects, objects = store.sources(2 * index), store.sources(2 * index + 1)
    kinds = np.bincount(store.kinds[objects], minlength=len(Kind))
    kind = Kind(int(kinds.argmax()))
    if kind == Kind.NUMBER:
        values = store.magnitudes[objects[store.kinds[objects] == Kind.NUMBER]]
        texts = (store.text(node) for node in arrays.sample(objects, 200).tolist())
        if any(re.match(r"0\d|\+", text) for text in texts):
            kind = Kind.TEXT  # codes and telephone numbers
        elif ((values % 1 == 0) & (values > 1200) & (values < 2100)).all():
            kind = Kind.YEAR
    if kind == Kind.YEAR and kinds[Kind.DATE]:
        kind = Kind.DATE
    askable = (
        labels.namings[index] >= Naming.GIVEN
        and (iri in _ABOUT_THINGS or not iri.startswith(_ONTOLOGY))
        and bool(things[subjects].any())
    )
    described = _described(store, labels, int(store.find(Entity(iri))[0]))
    peers = len(arrays.intersect(subjects, objects)) > 0 or _share_a_class(store, subjects, objects)
    return PropertyInfo(
        *described, store.fact_count(2 * index), kind, askable, len(subjects), len(objects), peers
    )


def _share_a_class(store: Store, first: Nodes, second: Nodes) -> bool:
    step = store.step_ids.get(Step(rdf.TYPE))
    if step is None:
        return False
    classes = [store.follow(arrays.sample(nodes, 50), step) for nodes in (first, second)]
    return 2 * len(arrays.intersect(*classes)) > max(map(len, classes))


def _mediators(store: Store, labels: Labels, things: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Unlabelled things with facts of their own, whose IRI is an id and not a name."""
    described = np.zeros(store.size, bool)
    for index, iri in enumerate(store.properties):
        if iri != rdf.TYPE:
            described[store.sources(2 * index)] = True
    mediators: NDArray[np.bool_] = things & described & ~labels.labelled()
    for node in np.flatnonzero(mediators & (store.kinds == Kind.IRI)).tolist():
        name = rdf.local_name(store.text(node))
        mediators[node] = bool(re.search(r"\d", name)) and not re.search(r"[A-Z][a-z]+[_ ]", name)
    return mediators


def _write_shapes(folder: Path, weights: NDArray[np.float64], holders: list[Nodes]) -> None:
    from scipy import sparse  # slow to import, and only a build needs it

    size = len(weights)
    # A sum of random 64-bit marks tells sets of traits apart.
    marks = np.random.default_rng(0).integers(2**64, size=len(holders), dtype=np.uint64)
    signatures = np.zeros(size, np.uint64)
    for mark, nodes in zip(marks, holders, strict=True):
        signatures[nodes] += mark
    _, examples, shapes = np.unique(signatures, return_index=True, return_inverse=True)
    counts = np.bincount(shapes, weights)
    nodes = np.concatenate(holders)
    starts = np.cumsum([0, *map(len, holders)])
    has = sparse.csc_array((np.ones(len(nodes), np.float32), nodes, starts), shape=(size, len(holders)))
    has = has.tocsr()[examples]
    has.sort_indices()
    beside = (has.T @ (has * counts[:, None])).tocsr()
    beside.sort_indices()
    arrays.save(
        folder,
        shapes=shapes.astype(np.int32),
        shape_starts=has.indptr.astype(np.int64),
        shape_traits=has.indices.astype(np.int32),
        beside_starts=beside.indptr,
        beside_traits=beside.indices,
        beside_shares=(beside.data / np.repeat(beside.diagonal(), np.diff(beside.indptr))).astype(np.float32),
    )
