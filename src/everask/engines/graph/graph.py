"""One immutable snapshot of the user's data."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np

from everask.engines.graph import arrays, rdf
from everask.engines.graph import rough as rough_execution
from everask.engines.graph.additions import Additions
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Executor, Result
from everask.engines.graph.labels import Labels
from everask.engines.graph.names import Names
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind, Store
from everask.engines.graph.support import Support, Triple
from everask.errors import TooLarge
from everask.query.algebra import And, Class, Entity, Follow, Query, Selection, Step, Value
from everask.query.codec import StoredQuery, parts
from everask.query.data_model import DATABASE, DataModel

TABLE_NOTES, ENDPOINT, SAMPLE = "tables.txt", "endpoint.json", "sample.json"
Outcome = TypeVar("Outcome")


class Graph:
    is_remote = False

    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, Store(folder)
        self.labels = Labels(folder, self.store)
        self.schema = Schema(folder)
        self.names, self.additions = Names(folder), Additions.read(folder)
        self.model = DataModel.read(folder)
        self.tables_file = np.memmap(folder / DATABASE, mode="r") if self.model.tables else None
        """Mapped, so that it outlives its name though nobody has opened it yet."""
        self.indexed = self.store, self.schema, self.labels
        """As the snapshot holds them, though a subclass replaces those three."""
        self.index: Graph = self
        """The part of the data that is on this computer."""

    # A graph on a server, or with large tables, overrides these, down to `walk`.

    @property
    def is_searched_roughly(self) -> bool:
        return self.store.triples >= rough_execution.LARGE_GRAPH

    @property
    def is_worn(self) -> bool:
        """Whether it has fetched so much that it should be opened afresh."""
        return False

    def asking(self) -> AbstractContextManager[None]:
        """Around all the work of one question."""
        return nullcontext()

    def look_up(self, question: str) -> None:
        """Make sure that `names` holds the names that the question may use."""

    def look_up_whole(self, names: Sequence[str]) -> None:
        """The same for names that stand alone, as answers do."""

    def gathered(self, work: Callable[[], Outcome]) -> Outcome:
        """Run a search, again and again if the facts that it reads must be fetched."""
        return work()

    def differ(self, first: Query, second: Query) -> bool:
        """Whether two queries that agreed in the search turn out not to on all the data."""
        return False

    def confirmed(self, queries: Sequence[Query], wanted: int) -> list[tuple[Result] | None]:
        """The exact result of each query. Those after the first `wanted` may be given up."""
        store, exact, found = (
            rough_execution.SampledStore(self.store),
            self.walk(),
            list[tuple[Result] | None](),
        )
        for query in queries:
            before = store.gaps
            try:
                if len(found) >= wanted:
                    rough_execution.RoughExecutor(store, self.schema).run(query)
                found.append((exact.run(query),) if store.gaps == before else None)
            except TooLarge:
                if not found:  # a rival's size is no reason to refuse the question
                    raise
                found.append(None)
        return found

    def leaving(self, nodes: Nodes, step: Step) -> Nodes:
        """Those of the nodes that the step leaves."""
        return arrays.intersect(nodes, self.store.sources(self.store.step_ids[step]))

    def support(self, query: Query, size: int, most: int) -> list[Triple]:
        return Support(self.walk()).first(query, size, most)

    def walk(self, budget: float = np.inf, rough: bool = False) -> Executor:
        """With a budget it is for searching, and if `rough` may sample. Without, its results are exact."""
        if rough and self.is_searched_roughly:
            return rough_execution.RoughExecutor(
                rough_execution.SampledStore(self.store), self.schema, budget
            )
        return Executor(self.store, self.schema, budget)

    def table_notes(self) -> list[str]:
        """What was inferred about the tables that were loaded."""
        return (self.folder / TABLE_NOTES).read_text(encoding="utf-8").splitlines()

    def traits_of(self, iri: str) -> list[int]:
        """A class's trait, or a property's two steps; none if the data no longer has it."""
        step, trait = self.store.step_ids.get(Step(iri)), self.schema.class_traits.get(iri)
        return [trait] if trait is not None else [] if step is None else [step, step ^ 1]

    def iri_of(self, trait: int) -> str:
        return (
            self.store.properties[trait // 2]
            if trait < self.schema.first_class
            else self.schema.class_info(trait).iri
        )

    def supports(self, query: StoredQuery) -> bool:
        """Whether the data has every property and class that the query uses."""
        used = list(parts(query))
        return all(part in self.store.step_ids for part in used if isinstance(part, Step)) and all(
            part.iri in self.schema.class_traits for part in used if isinstance(part, Class)
        )

    def selection(self, node: int) -> Selection:
        """The query for one named thing or value. A blank node has no id outside the store, only its name."""
        kind = self.store.kinds[node]
        if kind == Kind.IRI:
            return Entity(self.store.text(node))
        if kind == Kind.BLANK:
            names = [
                Follow(self.store.steps[step ^ 1], self._value(name))
                for step, name in self.labels.names(node)
            ]
            return names[0] if len(names) == 1 else And(tuple(names[:3]))
        return self._value(node)

    def _value(self, node: int) -> Value:
        return rdf.decode_literal(self.store.term(node))
