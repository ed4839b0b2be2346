"""Stores that read a server's facts in batches.

Reading never waits. It gives what is at hand and notes what was missing; `Batches.gathered` then fetches all
of that in one request and runs the work again. So code written for the embedded store needs no changes.
"""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.endpoint.client import FLEETING, Row
from everask.engines.graph.endpoint.fetching import Part, Select, fetch, spelling
from everask.engines.graph.numbering import Terms
from everask.engines.graph.rough import PartialStore
from everask.engines.graph.store import Kind

Result = TypeVar("Result")
Edges = tuple[NDArray[np.int64], NDArray[np.int32]]
_ERRANDS_A_REQUEST = 40


class Errand(Protocol):
    """Something that one round needs, in as many parts as it takes."""

    def parts(self) -> list[Part]: ...

    def keep(self, found: list[list[Row]]) -> None: ...


class _Single(NamedTuple):
    part: Part
    keep_rows: Callable[[list[Row]], None]

    def parts(self) -> list[Part]:
        return [self.part]

    def keep(self, found: list[list[Row]]) -> None:
        self.keep_rows(found[0])


class Batches:
    def __init__(self, select: Select, lock: threading.RLock) -> None:
        self._select, self._lock, self._round = select, lock, threading.local()

    @property
    def errands(self) -> dict[Hashable, Errand] | None:
        """This round's. Outside `gathered` there is none, and nothing is fetched."""
        return getattr(self._round, "errands", None)

    @property
    def is_gathering(self) -> bool:
        return self.errands is not None

    def want(self, part: Part, keep: Callable[[list[Row]], None]) -> None:
        if self.errands is not None:
            self.errands.setdefault(part, _Single(part, keep))

    def gathered(self, work: Callable[[], Result], rounds: int) -> Result:
        """The last run's result. After `rounds` requests, it stands even if something is still missing."""
        if self.is_gathering:
            return work()
        with self._lock:
            try:
                while True:
                    self._round.errands = {}
                    result = work()
                    if not self.errands or (rounds := rounds - 1) < 0:
                        return result
                    chosen = [
                        (errand, errand.parts())
                        for errand in islice(self.errands.values(), _ERRANDS_A_REQUEST)
                    ]
                    found = iter(fetch(self._select, [part for _, parts in chosen for part in parts]))
                    for errand, parts in chosen:
                        errand.keep(list(islice(found, len(parts))))
            finally:
                self._round.errands = None


class FetchingStore(PartialStore):
    """What was fetched from the server."""

    most_starts, most_facts = 1_000, 5_000

    def __init__(self, terms: Terms, batches: Batches, sizes: dict[str, int]) -> None:
        self._known, self._index, self.batches, self._sizes = terms, terms.index, batches, sizes
        self.kinds, self.magnitudes = terms.kinds, terms.magnitudes  # type: ignore[assignment]
        self.properties, self.steps, self.step_ids = (
            self._index.properties,
            self._index.steps,
            self._index.step_ids,
        )
        self._ends: dict[int, dict[int, Nodes]] = {}
        self._whole: dict[int, bool] = {}
        """For a property that was asked for whole, whether it fitted."""
        self._cut: set[tuple[int, int]] = set()

    @property
    def triples(self) -> int:
        return sum(self._sizes.values())

    def term(self, node: int) -> str:
        return self._known.term(node)

    def number(self, term: str) -> int | None:
        """The server may know a term that the index lacks."""
        return self._known.node(term)

    def literals(self, text: str) -> Nodes:
        return self._index.literals(text)

    def fact_count(self, step: int) -> int:
        return self._sizes.get(self.properties[step // 2], 0)

    def follow(self, nodes: Nodes, step: int) -> Nodes:
        return arrays.distinct(self.edges(nodes, step)[1])

    def sources(self, step: int) -> Nodes:
        if self._whole.get(step // 2):
            return np.array(sorted(node for node, ends in self._ends[step].items() if len(ends)), np.int32)
        self.gaps += 1
        self._want_whole(step)
        return NO_NODES

    def edges(self, nodes: NDArray[np.int32], step: int) -> Edges:
        held, listed = self._ends.setdefault(step, {}), nodes.tolist()
        missing = (
            [] if self._whole.get(step // 2) else list(dict.fromkeys(n for n in listed if n not in held))
        )
        fleeting = any(
            self.term(node).startswith(FLEETING)
            for node in nodes[self.kinds[nodes] == Kind.BLANK][:1].tolist()
        )
        self.gaps += bool(
            missing or fleeting or (self._cut and any((node, step) in self._cut for node in listed))
        )
        if missing and self.batches.is_gathering:
            self._want(missing, step)
        ends = [held.get(node, NO_NODES) for node in listed]
        return np.repeat(np.arange(len(ends)), list(map(len, ends))), np.concatenate([NO_NODES, *ends])

    def _want(self, nodes: list[int], step: int) -> None:
        spellings = [spelling(self.term(node)) for node in nodes[: self.most_starts + 1]]
        if len(nodes) > self.most_starts or not all(spellings):
            self._want_whole(step)
            return
        link = f"<{self.properties[step // 2]}>"
        start = "?o" if step % 2 else "?s"
        pattern = f"VALUES {start} {{ {' '.join(filter(None, spellings))} }} ?s {link} ?o"
        self.batches.want(Part(pattern, self.most_facts), partial(self._keep, step, nodes))

    def _want_whole(self, step: int) -> None:
        if step // 2 not in self._whole and self.fact_count(step) <= self.most_facts:
            part = Part(f"?s <{self.properties[step // 2]}> ?o", self.most_facts)
            self.batches.want(part, partial(self._keep_whole, step & ~1))

    def _grouped(self, step: int, rows: list[Row]) -> dict[int, Nodes]:
        found: dict[int, set[int]] = {}
        for row in rows:
            start, end = (self._known.node(row[side]) for side in ("os" if step % 2 else "so"))
            found.setdefault(start, set()).add(end)
            self._known.reached_by.setdefault(end, step)
        return {start: np.array(sorted(ends), np.int32) for start, ends in found.items()}

    def _keep(self, step: int, nodes: list[int], rows: list[Row]) -> None:
        found = self._grouped(step, rows)
        self._ends[step].update({node: found.get(node, NO_NODES) for node in nodes})
        # A server that matches by value may answer for 1.50 with 1.5, which cannot be told apart here.
        if len(rows) > self.most_facts or found.keys() - set(nodes):
            self._cut.update((node, step) for node in nodes)

    def _keep_whole(self, step: int, rows: list[Row]) -> None:
        self._whole[step // 2] = fits = len(rows) <= self.most_facts
        if fits:
            self._ends |= {way: self._grouped(way, rows) for way in (step, step ^ 1)}


class RoughStore(FetchingStore):
    """For the search: the index where it has all of a property, and else a little from the server."""

    most_starts, most_facts = 60, 400

    def __init__(self, terms: Terms, batches: Batches, sizes: dict[str, int], copied: list[str]) -> None:
        super().__init__(terms, batches, sizes)
        sampled = sizes.keys() - set(copied)
        self._copied = [iri not in sampled for iri in self.properties]

    def number(self, term: str) -> int | None:
        return self._known.known(term)

    def forget(self) -> None:
        self._ends, self._cut = {}, set()

    def sources(self, step: int) -> Nodes:
        self.gaps += not self._copied[step // 2]
        return self._index.sources(step)

    def follow(self, nodes: Nodes, step: int) -> Nodes:
        return self._index.follow(nodes, step) if self._copied[step // 2] else super().follow(nodes, step)

    def edges(self, nodes: NDArray[np.int32], step: int) -> Edges:
        positions, ends = self._index.edges(nodes, step)
        if self._copied[step // 2]:
            return positions, ends
        chosen = arrays.sample(np.arange(len(nodes), dtype=np.int32), self.most_starts)[: self.most_starts]
        self.gaps += len(chosen) < len(nodes)
        some, fetched = super().edges(nodes[chosen], step)
        pairs = np.unique(
            np.concatenate([positions << 32 | ends, chosen[some].astype(np.int64) << 32 | fetched])
        )
        return pairs >> 32, (pairs & 0xFFFFFFFF).astype(np.int32)

    def _want_whole(self, step: int) -> None:
        """The small properties are in the index already."""
