"""What the data holds: its classes and properties, and which of them occur together.

A node's *traits* are the steps that leave it and the classes that it belongs to; nodes with the same
traits share a *shape*. Counting traits over shapes gives a schema even where nothing has a class.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.store import Kind


@dataclass(frozen=True)
class ClassInfo:
    iri: str
    label: str
    aliases: list[str]
    comment: str
    count: int
    parents: list[str]


@dataclass(frozen=True)
class PropertyInfo:
    iri: str
    label: str
    aliases: list[str]
    comment: str
    count: int
    kind: Kind
    """What most of its objects are."""
    askable: bool
    """False for labels and for statements about the ontology."""
    subjects: int
    objects: int
    among_peers: bool
    """Whether it links things of one kind, so that direction is easy to mistake."""

    @property
    def identifies(self) -> bool:
        """Whether a value stands for its one owner, as a code or an e-mail address does."""
        return self.kind in (Kind.TEXT, Kind.NUMBER) and self.objects >= 0.98 * self.count


class Schema:
    """Traits are numbered with the steps first, so a step's id is its trait's."""

    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / "schema.json").read_text(encoding="utf-8"))
        self.classes = [ClassInfo(**row) for row in stored["classes"]]
        self.properties = [PropertyInfo(**row | {"kind": Kind(row["kind"])}) for row in stored["properties"]]
        self.things: int = stored["things"]
        self.first_class = 2 * len(self.properties)
        self.trait_count = self.first_class + len(self.classes)
        self.class_traits = {info.iri: self.first_class + i for i, info in enumerate(self.classes)}
        self.shapes: NDArray[np.int32] = arrays.load(folder, "shapes")
        self.mediators: NDArray[np.bool_] = arrays.load(folder, "mediators")
        """For every node, whether it is an unnamed link between other things."""
        self.mediated: NDArray[np.float32] = arrays.load(folder, "mediated")
        """For every step, the share of its ends that are mediators."""
        self._shape_starts = arrays.load(folder, "shape_starts")
        self._shape_traits = arrays.load(folder, "shape_traits")
        self._beside_starts = arrays.load(folder, "beside_starts")
        self._beside_traits = arrays.load(folder, "beside_traits")
        self._beside_shares = arrays.load(folder, "beside_shares")
        self._member_starts = arrays.load(folder, "member_starts")
        self._degrees = arrays.load(folder, "degrees")
        self._members = arrays.load(folder, "members")
        self._stored_shapes: dict[object, NDArray[np.int32]] = {}
        self.beside = lru_cache(4096)(self._beside)
        self.likely = lru_cache(1024)(self._likely)
        self._traits_in = lru_cache(1024)(self._traits_of_shapes)
        self.held = lru_cache(None)(self._held)
        self.classes_of = lru_cache(65536)(self._classes_of)

    def class_info(self, trait: int) -> ClassInfo:
        return self.classes[trait - self.first_class]

    def family(self, iri: str) -> list[str]:
        """A class and all that are beneath it. Servers are slow or wrong on `rdfs:subClassOf*`."""
        family, size = {iri}, 0
        while size < (size := len(family)):
            family |= {info.iri for info in self.classes if family.intersection(info.parents)}
        return sorted(family)

    def members(self, trait: int) -> Nodes:
        """The instances of a class and its subclasses."""
        index = trait - self.first_class
        members: Nodes = self._members[self._member_starts[index] : self._member_starts[index + 1]]
        return members

    def degree(self, node: int) -> int:
        """How many facts the node is in."""
        return int(self._degrees[node])

    def traits(self, nodes: Nodes) -> NDArray[np.int32]:
        """Every trait that one of the nodes has."""
        return self._traits_in(self._shapes_of(nodes).tobytes())

    def _traits_of_shapes(self, packed: bytes) -> NDArray[np.int32]:
        shapes = np.frombuffer(packed, np.int32)
        starts = self._shape_starts[shapes]
        return arrays.distinct(
            self._shape_traits[arrays.ranges(starts, self._shape_starts[shapes + 1] - starts)]
        )

    def common_classes(self, nodes: Nodes) -> tuple[int, ...]:
        """The classes that all the nodes belong to, the most specific first."""
        if not self.classes or not len(nodes):
            return ()
        first, *others = set(map(self.classes_of, self._shapes_of(nodes).tolist()))
        shared = set(first).intersection(*others)
        return tuple(trait for trait in first if trait in shared)

    def implies(self, step: int, trait: int) -> bool:
        """Whether every node with the step has the trait. A float32 share shows one exception in 2**24."""
        return self.beside(step).get(trait) == 1 and self.properties[step // 2].count < 2**24

    def branches(self, step: int) -> bool:
        """Whether the step leads from some node to several."""
        info = self.properties[step // 2]
        return info.count > (info.objects if step % 2 else info.subjects)

    def _held(self, step: int) -> tuple[int, ...]:
        """The steps to figures held in a node of their own, as a price holds an amount and a currency."""
        info = self.properties[step // 2]
        if step % 2 or info.kind > Kind.BLANK or info.objects < 0.9 * info.count:
            return ()
        if self.branches(step) and self.mediated[step] < 0.5:
            return ()
        onward = [t for t in self.beside(step ^ 1) if t < self.first_class and t != step ^ 1]
        figures = tuple(
            t for t in onward if t % 2 == 0 and Kind.NUMBER <= self.properties[t // 2].kind <= Kind.DATE
        )
        return (
            figures
            if len(onward) <= 3 + 4 * (self.mediated[step] > 0.5) and not any(t % 2 for t in onward)
            else ()
        )

    def _shapes_of(self, nodes: Nodes) -> NDArray[np.int32]:
        if len(nodes) < 2_000:
            return arrays.distinct(self.shapes[nodes])
        # A read-only set is a slice of the snapshot, such as a class's members, and comes up again and again.
        key = None if nodes.flags.writeable else (nodes.ctypes.data, len(nodes), nodes.strides)
        shapes = self._stored_shapes.get(key) if key else None
        if shapes is None:
            shapes = np.flatnonzero(np.bincount(self.shapes[nodes])).astype(np.int32)
            self._stored_shapes.update({key: shapes} if key else {})
        return shapes

    def _traits_of(self, shape: int) -> NDArray[np.int32]:
        traits: NDArray[np.int32] = self._shape_traits[
            self._shape_starts[shape] : self._shape_starts[shape + 1]
        ]
        return traits

    def _classes_of(self, shape: int) -> tuple[int, ...]:
        """Class traits, the most specific first."""
        classes = [trait for trait in self._traits_of(shape).tolist() if trait >= self.first_class]
        return tuple(sorted(classes, key=self._breadth))

    def _beside(self, trait: int) -> dict[int, float]:
        """For each trait, the share of the nodes with `trait` that have it too."""
        span = slice(self._beside_starts[trait], self._beside_starts[trait + 1])
        return dict(zip(self._beside_traits[span].tolist(), self._beside_shares[span].tolist(), strict=True))

    def _likely(self, traits: tuple[int, ...]) -> NDArray[np.float32]:
        """For every trait, its greatest share among the nodes with one of these."""
        shares = np.zeros(self.trait_count, np.float32)
        for trait in traits:
            span = slice(self._beside_starts[trait], self._beside_starts[trait + 1])
            others = self._beside_traits[span]
            shares[others] = np.maximum(shares[others], self._beside_shares[span])
        return shares

    def usual_class(self, trait: int) -> int | None:
        """The narrowest class that nearly all nodes with the trait belong to."""
        classes = [c for c, share in self.beside(trait).items() if c >= self.first_class and share > 0.8]
        return min(classes, key=self._breadth, default=None)

    def _breadth(self, trait: int) -> tuple[int, int]:
        return self.class_info(trait).count, -len(self.class_info(trait).parents)
