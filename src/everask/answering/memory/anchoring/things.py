"""Knowing a thing again in data that was loaded since.

A row's IRI holds its key or else its position. Positions shift and numbers are given out again, so the name decides.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from everask.answering.memory.anchoring.lost import Lost
from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.engines.graph.store import Kind
from everask.language.tokens import fold, words
from everask.query import algebra as q
from everask.query.anchors import Thing
from everask.query.row_iris import row_iri
from everask.sources.tables.iris import BASE

_ROW = re.compile(f"({re.escape(BASE)}[^/]+)/(?:row/(.+)|number/.+)")
_MOST_NAMESAKES, _LONGEST_NAME = 200, 8


class Row(NamedTuple):
    table: str
    key: str
    """Empty for a row that is known by its position."""

    @property
    def may_move(self) -> bool:
        return not self.key or self.key.isdigit()

    def has_code(self, name: str) -> bool:
        """Whether its key is neither a number nor its name, and so is seldom given to another."""
        return not self.may_move and not set(words(self.key.removesuffix("(1)"))) <= set(words(name))


def row_of(iri: str) -> Row | None:
    found = _ROW.fullmatch(iri)
    return Row(found[1], unquote(found[2] or "")) if found else None


class Things:
    """It reads rows through the walk, since the index may hold only a sample of them."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._walk = graph, graph.walk()

    def _ends(self, step: q.Step, start: q.Selection) -> list[int]:
        is_known = step in self._graph.store.step_ids
        return self._walk.members(q.Follow(step, start)).tolist() if is_known else []

    def leads_on(self, step: q.Step, start: q.Selection) -> bool:
        return step in self._graph.store.step_ids and bool(self._walk.run(q.Ask(q.Follow(step, start))))

    def exists(self, iri: str) -> bool:
        if row_of(iri):
            return self.leads_on(q.Step(rdf.TYPE), q.Entity(iri))
        return len(self._graph.store.find(q.Entity(iri))) > 0

    def name(self, iri: str) -> str:
        if row_of(iri):
            return next(map(self._graph.store.text, self._ends(q.Step(rdf.LABEL), q.Entity(iri))), "")
        nodes = self._graph.store.find(q.Entity(iri)).tolist()
        return next((self._graph.labels.term(node).label for node in nodes), "")

    def _spelled(self, parts: list[str]) -> list[str]:
        names, store = self._graph.names, self._graph.store
        bearers = (b for name in names.spelled(parts) for b in names.bearers(name, _MOST_NAMESAKES))
        return [
            store.text(b.node) for b in bearers if b.role == Role.NAME and store.kinds[b.node] == Kind.IRI
        ]

    def named(self, name: str, table: str = "") -> list[str]:
        labelled = self._ends(q.Step(rdf.LABEL, inverse=True), q.Value(name))[:_MOST_NAMESAKES]
        found = dict.fromkeys([*map(self._graph.store.text, labelled), *self._spelled(words(name))])
        within = (iri for iri in found if not table or ((row := row_of(iri)) and row.table == table))
        return [iri for iri in within if fold(self.name(iri)) == fold(name)]

    def names_in(self, text: str, table: str) -> set[str]:
        """Of the table's rows, those that the text spells out."""
        said = words(text)
        runs = (said[at : at + size + 1] for at in range(len(said)) for size in range(_LONGEST_NAME))
        return {self.name(iri) for run in runs for iri in self._spelled(run) if iri.startswith(f"{table}/")}

    def _value(self, iri: str, column: str) -> str:
        """In the column of that name in the thing's own table."""
        own = f"{(row_of(iri) or Row('', '')).table}/column/{column.rpartition('/')[2]}"
        nodes, store = self._ends(q.Step(own), q.Entity(iri)), self._graph.store
        texts = ((store.kinds[n] == Kind.IRI and self.name(store.text(n))) or store.text(n) for n in nodes)
        return "|".join(sorted(texts))

    def described(self, iri: str) -> Thing:
        name, row = self.name(iri), row_of(iri)
        rivals = (
            [other for other in self.named(name, row.table if row else "") if other != iri] if name else []
        )
        if not (row and rivals and row.may_move):
            return Thing(name, bool(rivals), {})
        columns = [p for p in self._graph.schema.properties if p.iri.startswith(f"{row.table}/column/")]
        facts = {}
        for column in sorted(columns, key=lambda column: column.kind == Kind.NUMBER):  # figures change most
            value = self._value(iri, column.iri)
            alike = [other for other in rivals if self._value(other, column.iri) == value]
            if len(alike) < len(rivals) and not (row.key and value == row.key):
                facts[column.iri], rivals = value, alike
        return Thing(name, True, facts)

    def found(self, iri: str, thing: Thing) -> str:
        """Its IRI in this data. Raises `Lost` rather than guess."""
        row = row_of(iri)
        if row is None:
            return iri if self.exists(iri) else self._only(self.named(thing.name), thing, iri)
        if not thing.name:
            if row.key and self.exists(iri) and not (row.may_move and self.name(iri)):
                return iri
            raise Lost("gone", row.key) if row.key and not self.exists(iri) else Lost("unknown_row")
        has_table = row.table in self._graph.schema.class_traits
        bearers = {
            other: r for other in self.named(thing.name, row.table * has_table) if (r := row_of(other))
        }
        fitting = [b for b in bearers if all(self._value(b, p) == v for p, v in thing.facts.items())]
        keyed = [
            b for b, other in bearers.items() if row.key and other.key == row.key and self._is_keyed(other)
        ]
        if len(keyed) == 1 and (not row.may_move or not fitting or keyed[0] in fitting):
            return keyed[0]
        if keyed:
            raise Lost("several", thing.name)
        if row.has_code(thing.name):
            if not bearers and set(words(self.name(iri))) & set(words(thing.name)):
                return iri  # renamed
            if not self.exists(iri):  # then a bearer with a code of its own is a namesake
                fitting = [b for b in fitting if not bearers[b].has_code(thing.name)]
        if bearers and not fitting:
            raise Lost("several", thing.name)
        return self._only(fitting, thing, iri)

    def _is_keyed(self, row: Row) -> bool:
        table = self._graph.model.owners.get(row.table)
        return table is None or any(table.column(name).role != "row number" for name in table.key)

    @staticmethod
    def _only(fitting: list[str], thing: Thing, iri: str) -> str:
        if len(fitting) == 1 and (thing.facts or not thing.has_namesakes):
            return fitting[0]
        raise Lost("several" if fitting else "gone", thing.name or rdf.local_name(iri))

    def respelled(self, step: q.Step, value: q.Value) -> q.Selection:
        """The value as the property has it now: of another type or letter case, or as the thing that it names."""
        graph, text = self._graph, value.text
        graph.look_up_whole([text])
        spelled = [b.node for n in graph.names.spelled(words(text)) for b in graph.names.bearers(n, 20)]
        nodes = np.union1d(graph.store.literals(text), np.array(spelled, np.int32)).tolist()
        options = [graph.selection(n) for n in nodes if fold(graph.labels.term(n).label) == fold(text)]
        if owner := graph.model.owners.get(step.property):
            targets = (graph.model.table(j.table) for j in owner.joins if j.iri == step.property)
            options += [q.Entity(row_iri(table, 0, [text])) for table in targets]
        fitting = [option for option in dict.fromkeys(options) if self.leads_on(step, option)]
        if len(fitting) != 1:
            raise Lost("several" if fitting else "gone", text)
        return fitting[0]
