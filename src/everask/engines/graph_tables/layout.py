"""The data model of a graph: a class is a table, a property a column, and a property that reaches things a join.

A row's number is its node. A column of things holds their names, and its join follows their nodes, so namesakes
stay apart. A property with several values for one thing is a list. Only the schema and the integer arrays are read.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.labels import Labels, Naming
from everask.engines.graph.schema import PropertyInfo, Schema
from everask.engines.graph.store import Kind, Store
from everask.language.labels import read_label
from everask.language.language import english
from everask.query.algebra import Entity, Step
from everask.query.data_model import ROW, Column, DataModel, Join, Role, Table, Type

MOST_TABLES, MOST_COLUMNS = 100, 60
"""The largest classes are kept, and the properties that most of their members have."""
_STUDIED, _MOST_TARGETS = 30_000, 3
"""Of a class with more members, a column is taken to be as its property is in the whole graph."""
NUMBERS = (Kind.NUMBER, Kind.YEAR)
_ONTOLOGY = (rdf.RDF, rdf.RDFS, rdf.OWL)
UNTYPED = (rdf.OWL + "Thing", rdf.OWL + "NamedIndividual", rdf.RDFS + "Resource")
_IS_ID = re.compile(r"\b(id|code|number|no|zip|postcode|isbn)$|(编号|代码|号码)$")


@dataclass(frozen=True)
class GraphTable:
    table: Table
    members: Nodes
    steps: dict[str, int]
    """The step that each column follows, but for the name and the other names."""
    classes: tuple[str, ...]
    """Its class and all that are beneath it. Things without a class have none."""


@dataclass(eq=False)
class _Group:
    name: str
    iri: str
    aliases: tuple[str, ...]
    members: Nodes
    parents: tuple[str, ...] = ()
    name_column: str = "name"
    trait: int | None = None


def words_of(label: str) -> str:
    return read_label(label, english()).text


def unlike(wanted: str, taken: set[str]) -> str:
    """A name that is not among `taken`, in any case. It is added to them."""
    wanted = wanted.replace("\0", "").lstrip("·") or "value"  # the dot marks the engine's own columns
    names = (wanted if number == 1 else f"{wanted} {number}" for number in range(1, len(taken) + 2))
    name = next(name for name in names if name.lower() not in taken)
    taken.add(name.lower())
    return name


class Layout:
    """Of whatever the graph has beside the tables of `loaded`."""

    def __init__(self, store: Store, schema: Schema, labels: Labels, loaded: DataModel) -> None:
        self._store, self._schema, self._labels, self._loaded = store, schema, labels, loaded
        self._steps = [
            2 * at
            for at, info in enumerate(schema.properties)
            if info.askable and info.iri not in loaded.owners
        ]
        self._taken = {table.name.lower() for table in loaded.tables}
        self._classes: dict[int, _Group] = {}
        self._reached: dict[int, _Group] = {}
        """By step, the things without a class that it leads to."""
        self._type_of = cache(self._type)
        self._all_targets = cache(lambda step: self._targets(store.sources(step ^ 1), step))

    def tables(self) -> list[GraphTable]:
        schema = self._schema
        kinds = (trait for iri, trait in schema.class_traits.items() if iri not in self._loaded.owners)
        for trait in sorted(kinds, key=lambda t: (-schema.class_info(t).count, schema.class_info(t).iri))[
            :MOST_TABLES
        ]:
            info = schema.class_info(trait)
            name, members = unlike(info.label, self._taken), schema.members(trait)
            self._classes[trait] = _Group(
                name, info.iri, tuple(info.aliases), members, tuple(info.parents), trait=trait
            )
        groups = [*self._classes.values(), *self._classless()]
        for group in groups:
            if schema.mediators[arrays.sample(group.members, _STUDIED)].mean() > 0.5:
                group.name_column = "id"
        return list(map(self._table, groups))

    def _info(self, step: int) -> PropertyInfo:
        return self._schema.properties[step // 2]

    def _classless(self) -> Iterator[_Group]:
        """Things with facts and no class are known by the property that reaches them, or else as things."""
        store, schema = self._store, self._schema
        steps = [step for step in self._steps if not self._info(step).iri.startswith(_ONTOLOGY)]
        is_loose = np.zeros(store.size, bool)
        for step in steps:
            is_loose[store.sources(step)] = True
        for nodes in (*map(schema.members, schema.class_traits.values()), *self._ontology()):
            is_loose[nodes] = False
        loose = np.flatnonzero(is_loose).astype(np.int32)
        ends = {
            step: store.sources(step ^ 1)
            for step in steps
            if len(loose) and self._info(step).kind <= Kind.BLANK
        }
        found = {step: nodes[is_loose[nodes]] for step, nodes in ends.items()}
        groups = list[_Group]()
        for step in sorted(found, key=lambda step: (-len(found[step]), self._info(step).iri)):
            info, members = self._info(step), found[step]
            same = next((g for g in groups if len(members) and arrays.among(members, g.members).all()), None)
            has_room = len(self._classes) + len(groups) < MOST_TABLES
            if not same and has_room and 2 * len(members) >= len(ends[step]):
                groups.append(same := _Group(unlike(info.label, self._taken), info.iri, (), members))
                is_loose[members] = False
            self._reached |= {step: same} if same else {}
        yield from groups
        if is_loose.any():
            yield _Group(unlike("thing", self._taken), rdf.OWL + "Thing", (), loose)

    def _ontology(self) -> Iterator[Nodes]:
        store, instances = self._store, self._store.step_ids.get(Step(rdf.TYPE, inverse=True))
        yield from (store.find(Entity(iri)) for iri in (*store.properties, *self._schema.class_traits))
        for kind in [] if instances is None else store.sources(instances).tolist():
            if (
                instances is not None
                and (iri := store.text(kind)).startswith(_ONTOLOGY[1:])
                and iri not in UNTYPED
            ):
                yield store.follow(np.array([kind], np.int32), instances)

    def _table(self, group: _Group) -> GraphTable:
        store, members, own = self._store, group.members, group.name_column
        size = len(members) if group.trait is None else self._schema.class_info(group.trait).count
        is_sample = size > len(members)  # of a large server's
        is_named, is_studied, taken = own == "name", size <= _STUDIED and not is_sample, {own}
        columns, joins = (
            [Column(own, None, own, "text", "name" if is_named else "identifier", "")],
            list[Join](),
        )
        steps = dict[str, int]()
        for step in self._steps_of(members):
            info = self._info(step)
            starts, ends = store.edges(members, step) if is_studied else (None, store.sources(step ^ 1))
            if info.iri == rdf.TYPE and len(store.follow(arrays.sample(members, _STUDIED), step)) < 2:
                continue
            is_list = self._schema.branches(step) if starts is None else bool((np.diff(starts) == 0).any())
            targets = self._targets(ends, step) if is_studied else self._all_targets(step)
            column = self._column(unlike(info.label, taken), step, is_list, bool(targets))
            columns.append(column)
            steps[column.name] = step
            joins += [
                _join(info.iri, column.label, column.name, target, f"·link {step}") for target in targets
            ]
        # Without a property between them, an actor meets what refers to people by being one.
        for parent in (parent for parent in self._classes.values() if parent.iri in group.parents):
            joins += [_join(rdf.TYPE, f"as {words_of(parent.name)}", own, parent, ROW)] * (
                parent is not group
            )
        others = [unlike("other names", taken)] if is_named and self._has_other_names(members) else []
        columns += [Column(name, None, name, "text", "dimension", "", is_list=True) for name in others]
        date = next(
            (c.name for c in sorted(columns, key=lambda c: c.type == "integer") if c.role == "date"), None
        )
        table = Table(group.name, group.iri, words_of(group.name), size, tuple(columns), is_of_rdf=True)
        table = replace(table, names=(own,)) if is_named else replace(table, key=(own,))
        table = replace(
            table, aliases=group.aliases, other_names=tuple(others), date=date, joins=tuple(joins)
        )
        classes = () if group.trait is None else tuple(self._schema.family(group.iri))
        return GraphTable(table, self._with_untyped(group, steps) if is_sample else members, steps, classes)

    def _with_untyped(self, group: _Group, steps: dict[str, int]) -> Nodes:
        """An index holds a fact for each text of a property, but seldom the class of its subject."""
        store, shares = self._store, self._schema.beside
        ways = [*steps.values(), *(step ^ 1 for step in self._steps)]
        own = (store.sources(step) for step in ways if shares(step).get(group.trait or 0, 0) > 0.8)
        return arrays.distinct(np.concatenate([group.members, *own]))

    def _steps_of(self, members: Nodes) -> list[int]:
        steps = set(self._schema.traits(members).tolist()).intersection(self._steps)
        some = arrays.sample(members, 1_000)
        uses = {step: int(arrays.among(some, self._store.sources(step)).sum()) for step in steps}
        return sorted(steps, key=lambda step: (-uses[step], self._info(step).iri))[:MOST_COLUMNS]

    def _has_other_names(self, members: Nodes) -> bool:
        some = arrays.sample(members, _STUDIED)
        steps = self._labels.naming_steps_before(Naming.GIVEN)
        named = [self._store.edges(some, step)[0] for step in steps]
        return bool(named) and bool((np.bincount(np.concatenate(named)) > 1).any())

    def _targets(self, ends: Nodes, step: int) -> list[_Group]:
        """The fewest and narrowest classes that hold the things which a column refers to."""
        if self._info(step).kind > Kind.BLANK:
            return []
        shapes, counts = np.unique(self._schema.shapes[ends], return_counts=True)
        waiting = Counter[tuple[int, ...]]()
        for shape, count in zip(shapes.tolist(), counts.tolist(), strict=True):
            waiting[tuple(trait for trait in self._schema.classes_of(shape) if trait in self._classes)] += (
                count
            )
        found = [self._reached[step]] if waiting.pop((), 0) and step in self._reached else []
        while waiting and len(found) < _MOST_TARGETS:
            held = Counter[int]()
            for traits, count in waiting.items():
                held.update(dict.fromkeys(traits, count))
            best = max(
                held, key=lambda t: (held[t], -len(self._classes[t].members), len(self._classes[t].parents))
            )
            found.append(self._classes[best])
            waiting = Counter({traits: count for traits, count in waiting.items() if best not in traits})
        return found

    def _column(self, name: str, step: int, is_list: bool, is_join: bool) -> Column:
        info, (kind, is_monthly) = self._info(step), self._type_of(step)
        label = words_of(info.label)
        role: Role = "measure" if kind in ("integer", "decimal") and not is_list else "dimension"
        if is_join or _IS_ID.search(label.lower()):
            role = "identifier"
        elif info.kind in (Kind.YEAR, Kind.DATE):
            role = "date"
        return Column(name, info.iri, label, kind, role, "", tuple(info.aliases), is_list, is_monthly)

    def _type(self, step: int) -> tuple[Type, bool]:
        """That of most of the values, and whether they are whole months."""
        kind, ends = self._info(step).kind, self._store.sources(step ^ 1)
        if kind <= Kind.TEXT or kind == Kind.BOOLEAN:
            return "boolean" if kind == Kind.BOOLEAN else "text", False
        if kind == Kind.DATE:
            digits = np.rint(np.abs(self._store.magnitudes[ends[self._store.kinds[ends] == Kind.DATE]]) * 1e8)
            return "datetime" if (digits % 1e4).any() else "date", not (digits % 1e6).any()
        figures = self._store.magnitudes[ends[np.isin(self._store.kinds[ends], NUMBERS)]]
        return "decimal" if (figures % 1).any() or (np.abs(figures) >= 2**53).any() else "integer", False


def _join(iri: str, label: str, column: str, target: _Group, link: str) -> Join:
    return Join(iri, label, (column,), target.name, (target.name_column,), link)
