"""Everything that was read, by ordered pair of entities, and what the graph already says of each pair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.tokens import fold
from everask.query.algebra import Entity
from everask.query.terms import magnitude
from everask.reading.catalogue import Target
from everask.reading.facts import Decision, Evidence
from everask.reading.mentions import Mention
from everask.reading.pairs import Pair
from everask.reading.passages import Passage
from everask.reading.pattern_model import Cell
from everask.reading.patterns import Context, Stance, patterns

_MOST_SIGHTINGS = 200


class Sighting(NamedTuple):
    """One sentence's mention of an ordered pair."""

    document: str
    passage: Passage
    subject: Mention
    object: Mention
    context: Context

    @property
    def forward(self) -> bool:
        return self.subject.start < self.object.start

    @property
    def pair(self) -> Pair:
        return Pair(self.passage.text, self.subject.span, self.object.span)

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.passage.text, self.document, self.passage.place)


def _value_key(text: str) -> float | str:
    """Equal for 1.50 and 1.5."""
    value = magnitude(text)
    return fold(text) if value is None else round(value, 6)


class Corpus:
    def __init__(
        self, passages: Iterable[tuple[str, Passage]], graph: Graph, targets: Sequence[Target]
    ) -> None:
        self.graph, self.targets = graph, targets
        self.passages: list[Passage] = []
        self.entities: list[Mention] = []
        """The first mention of each."""
        self.entity_ids: dict[str, int] = {}
        self.denials: defaultdict[tuple[int, int], list[Sighting]] = defaultdict(list)
        stated = self._gather(passages)
        self.pair_ids = {ends: at for at, ends in enumerate(stated)}
        self.ends = np.array(list(stated), np.int64).reshape(-1, 2)
        self.sightings = list(stated.values())
        found = (graph.store.find(Entity(m.iri)) if m.iri else () for m in self.entities)
        self.nodes = np.array([next(iter(nodes), -1) for nodes in found], np.int32)
        """For each entity, its node in the graph, or -1."""
        self.filled: set[tuple[int, int]] = set()
        """Each entity with the relations that it is a subject of."""
        self.known, self.refuted = self._known(), set[Cell]()

    def _gather(self, passages: Iterable[tuple[str, Passage]]) -> dict[tuple[int, int], list[Sighting]]:
        """A sentence that recurs, as a footer does, counts once."""
        stated, seen = defaultdict[tuple[int, int], list[Sighting]](list), set[object]()
        for document, passage in passages:
            if (identity := (passage.text, *(m.key for m in passage.mentions))) in seen:
                continue
            seen.add(identity)
            self.passages.append(passage)
            for mention in passage.mentions:
                if self.entity_ids.setdefault(mention.key, len(self.entities)) == len(self.entities):
                    self.entities.append(mention)
            for first, second, context in passage.links:
                for subject, other in ((first, second), (second, first)):
                    sighting = Sighting(
                        document, passage, passage.mentions[subject], passage.mentions[other], context
                    )
                    ends = self.entity_ids[sighting.subject.key], self.entity_ids[sighting.object.key]
                    if sighting.subject.iri and context.stance == Stance.DENIED:
                        self.denials[ends].append(sighting)
                    if sighting.subject.iri and len(stated[ends]) < _MOST_SIGHTINGS:
                        stated[ends].append(sighting)
        return stated

    def _known(self) -> set[Cell]:
        store, cells = self.graph.store, set[Cell]()
        things = np.flatnonzero(self.nodes >= 0)
        by_node = dict(zip(self.nodes[things].tolist(), things.tolist(), strict=True))
        by_value = defaultdict[float | str, list[int]](list)
        for at, entity in enumerate(self.entities):
            by_value[_value_key(entity.label)].append(at)
        for relation, target in enumerate(self.targets):
            if target.step is None:
                continue
            positions, ends = store.edges(self.nodes[things], target.step)
            for subject, end in zip(things[positions].tolist(), ends.tolist(), strict=True):
                self.filled.add((subject, relation))
                objects = [by_node.get(end, -1)]
                if store.kinds[end] > Kind.BLANK:
                    text = store.text(end)
                    rougher = (text[:4], text[:7], text[:10]) if store.kinds[end] == Kind.DATE else ()
                    objects = [at for value in (text, *rougher) for at in by_value.get(_value_key(value), ())]
                cells |= {
                    (self.pair_ids[subject, o], relation) for o in objects if (subject, o) in self.pair_ids
                }
        return cells

    def decided(self, decisions: Sequence[Decision]) -> list[tuple[Cell, Decision]]:
        """The decisions on pairs that the documents mention."""
        relations = {target.relation.name: at for at, target in enumerate(self.targets)}
        by_label = {entity.label: at for at, entity in enumerate(self.entities)} if decisions else {}
        found = []
        for decision in decisions:
            subject, predicate, value = decision.fact.triple
            ends = self.entity_ids.get(subject, -1), self.entity_ids.get(value, by_label.get(value, -1))
            if ends in self.pair_ids and predicate in relations:
                found.append(((self.pair_ids[ends], relations[predicate]), decision))
        return found

    def patterns(self, pair: int) -> Counter[str]:
        """From the sentences that state something, rather than deny or plan it."""
        stated = (sighting for sighting in self.sightings[pair] if sighting.context.stance == Stance.STATED)
        return Counter(
            pattern for sighting in stated for pattern in patterns(sighting.context, sighting.forward)
        )
