"""The joins of the SQL, which vanish: those that the data model would not choose itself become a `via`."""

from collections.abc import Iterable
from itertools import islice, product
from typing import NamedTuple

from everask.errors import EveraskError
from everask.query.data_model import DataModel
from everask.query.from_sql.draft import Draft
from everask.query.from_sql.trees import call, refused, unique
from everask.query.joins import tree_of
from everask.query.relational import Call, Expression, Field, Link, Row

_MOST_TRIES = 3**6


class Edge(NamedTuple):
    source: Row
    target: Row
    link: Link
    is_to_one: bool
    """If not, the source is the longer table."""

    @property
    def pairs(self) -> list[tuple[Field, Field]]:
        return [
            (
                Field(self.source.table, column, self.source.via),
                Field(self.target.table, target, self.target.via),
            )
            for column, target in zip(self.link.columns, self.link.targets, strict=True)
        ]

    @property
    def conditions(self) -> list[Expression]:
        return [call("=", *pair) for pair in self.pairs]


def _edge(one: Row, other: Row, pairs: list[tuple[str, str]], model: DataModel) -> Edge:
    ways = [(one, other, pairs), (other, one, [(b, a) for a, b in pairs])]
    for source, target, equal in ways:
        for join in model.table(source.table).joins:
            if join.table == target.table and set(zip(join.columns, join.targets, strict=True)) <= set(equal):
                return Edge(source, target, Link(source.table, join.columns, join.table, join.targets), True)
    links = [
        (a, b, Link(a.table, tuple(c for c, _ in e), b.table, tuple(c for _, c in e))) for a, b, e in ways
    ]
    for source, target, link in links:
        if (key := model.table(target.table).key) and set(key) <= set(link.targets):
            return Edge(source, target, link, True)
    return Edge(*max(links, key=lambda way: model.table(way[0].table).rows), False)


def edges_of(draft: Draft, model: DataModel) -> list[Edge]:
    """A forest over the draft's rows. An equality that would close a circle stays a condition."""
    equal: dict[tuple[Row, Row], list[tuple[str, str]]] = {}
    for condition in draft.where if len(draft.rows) > 1 else ():
        match condition:
            case Call("=", (Field() as a, Field() as b)) if a.row != b.row and {a.row, b.row} <= set(
                draft.rows
            ):
                a, b = sorted((a, b), key=lambda end: draft.rows.index(end.row))
                equal.setdefault((a.row, b.row), []).append((a.column, b.column))
    group = {row: row for row in draft.rows}
    edges = []
    for edge in sorted(
        (_edge(*ends, pairs, model) for ends, pairs in equal.items()), key=lambda e: not e.is_to_one
    ):
        kept, joined = group[edge.source], group[edge.target]
        if kept != joined:
            group = {row: kept if root == joined else root for row, root in group.items()}
            edges.append(edge)
    return edges


def filters_of(draft: Draft, model: DataModel) -> list[Expression]:
    """The conditions that are no joins."""
    pairs = [pair for edge in edges_of(draft, model) for pair in edge.pairs]
    joins = {call("=", *ends) for a, b in pairs for ends in ((a, b), (b, a))}
    return [condition for condition in draft.where if condition not in joins]


def finest(draft: Draft, model: DataModel) -> Row:
    """The table that has a row for each row of the join."""
    if not draft.rows:
        raise refused("an aggregate or * without FROM")
    coarser = {edge.target for edge in edges_of(draft, model)}
    return next((row for row in draft.rows if row not in coarser), draft.rows[0])


def identified(column: Expression, edges: list[Edge], model: DataModel) -> Row | None:
    """The row of which it is the key, or that it refers to."""
    if not isinstance(column, Field):
        return None
    if model.table(column.table).key == (column.column,):
        return column.row
    return next((e.target for e in edges if e.is_to_one and len(e.pairs) == 1 and column in e.pairs[0]), None)


def determined(keys: list[Expression], edges: list[Edge], model: DataModel) -> set[Row]:
    """The rows of which a group has only one."""
    found = {key if isinstance(key, Row) else identified(key, edges, model) for key in keys}
    found |= {
        key.row for key in keys if isinstance(key, Field) and key.column in model.table(key.table).names
    }
    for _ in edges:
        found |= {edge.target for edge in edges if edge.source in found}
    return {row for row in found if row}


def needed_rows(draft: Draft, edges: list[Edge], mentioned: set[Row]) -> tuple[list[Edge], list[Row]]:
    """The joins that can change the result, and the tables among them that only have to have a row."""
    edges = list(edges)
    while True:
        ends = [row for edge in edges for row in (edge.source, edge.target)]
        leaves = [row for row in draft.rows if ends.count(row) == 1 and row not in mentioned]
        idle = [
            edge
            for edge in edges
            for row in leaves
            if (row == edge.target and edge.is_to_one) or (row in draft.optional and row in edge[:2])
        ]
        if not idle:
            return edges, leaves
        edges.remove(idle[0])


def _equal_columns(joins: Iterable[tuple[Row, Row, Link]]) -> list[set[tuple[Row, str]]]:
    classes: list[set[tuple[Row, str]]] = []
    for source, target, link in joins:
        for column, other in zip(link.columns, link.targets, strict=True):
            pair = {(source, column), (target, other)}
            classes = [*(c for c in classes if not c & pair), pair.union(*(c for c in classes if c & pair))]
    return classes


def _joins_alike(edges: list[Edge], real: dict[Row, Row], wanted: set[Row], model: DataModel) -> bool:
    """Whether the algebra joins these rows as the SQL does, but for tables that only pass a key along."""
    try:
        tree = tree_of(model, wanted)
    except EveraskError:
        return False
    ours = _equal_columns((real[edge.source], real[edge.target], edge.link) for edge in edges)
    theirs = _equal_columns(
        (h.end, h.start, h.link) if h.is_backward else (h.start, h.end, h.link) for h in tree
    )
    ends = [[row for equal in classes for row, _ in equal] for classes in (ours, theirs)]
    common = set(ends[0]) & set(ends[1])
    if any(rows.count(row) > 1 for rows in ends for row in rows if row not in common):
        return False
    a, b = (
        {frozenset(end for end in equal if end[0] in common) for equal in side} for side in (ours, theirs)
    )
    return a == b


def _is_one_of_several(edge: Edge, model: DataModel) -> bool:
    ends = {edge.source.table, edge.target.table}
    return sum({table, join.table} == ends for table in ends for join in model.table(table).joins) > 1


def real_rows(edges: list[Edge], mentioned: set[Row], model: DataModel) -> dict[Row, Row]:
    """What each numbered row is in the algebra, with the fewest `via` that give the SQL's joins."""
    rows = unique([*(row for edge in edges for row in edge[:2]), *mentioned])
    plain = {row: Row(row.table) for row in rows}
    if not edges:
        return plain
    choices = [(None, edge.target, edge.source)[_is_one_of_several(edge, model) :] for edge in edges]
    for reached in sorted(
        islice(product(*choices), _MOST_TRIES),
        key=lambda ends: (sum(map(bool, ends)), sum(row not in mentioned for row in ends if row)),
    ):
        named = {row: Row(row.table, edge.link) for row, edge in zip(reached, edges, strict=True) if row}
        real = plain | named
        wanted = {real[row] for row in (*mentioned, *named)}
        is_clear = len(set(real.values())) == len(rows) and len(named) == sum(map(bool, reached))
        if is_clear and _joins_alike(edges, real, wanted, model):
            return real
    raise refused(f"this chain of joins between {', '.join(row.table for row in rows)}")
