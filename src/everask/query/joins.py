"""Which joins connect the tables of a query."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from everask.errors import EveraskError
from everask.query.data_model import DataModel, Join, Table
from everask.query.relational import Link, Row


class Hop(NamedTuple):
    """A link, taken from one instance of a table to another."""

    link: Link
    start: Row
    end: Row
    is_backward: bool = False
    """Whether it starts at the link's target."""

    def reversed(self) -> "Hop":
        return Hop(self.link, self.end, self.start, not self.is_backward)


def default_links(model: DataModel) -> list[Link]:
    """The data model's joins between tables that are not derived, in the order in which they are preferred.

    One that is named after its target comes first (an employee's department, before the department's head),
    then one into a table that is no longer than its own, then the first declared.
    """
    tables = {table.name: table for table in model.tables if not table.is_derived}
    joins = [(table, join) for table in tables.values() for join in table.joins if join.table in tables]

    def preference(pair: tuple[Table, Join]) -> tuple[bool, bool]:
        table, target = pair[0], tables[pair[1].table]
        return pair[1].label != target.noun, table.rows < target.rows

    return [Link(t.name, join.columns, join.table, join.targets) for t, join in sorted(joins, key=preference)]


def join_of(link: Link, model: DataModel) -> Join | None:
    """None where the data model does not have the link."""
    wanted = link.target, link.columns, link.targets
    return next((j for j in model.table(link.table).joins if (j.table, j.columns, j.targets) == wanted), None)


def is_to_many(hop: Hop, model: DataModel) -> bool:
    """Whether it may reach several rows from one."""
    link = hop.link
    if any(model.table(link.table).column(name).is_list for name in link.columns):
        return True
    if join_of(link, model):
        return hop.is_backward
    table, reached = model.table(hop.end.table), link.columns if hop.is_backward else link.targets
    return not table.key or table.unkeyed is not None or not set(table.key) <= set(reached)


def via_hop(row: Row) -> Hop | None:
    """From the default instance of the other table of `row.via`, to the row."""
    if row.via is None:
        return None
    if row.via.target == row.table:
        return Hop(row.via, Row(row.via.table), row)
    return Hop(row.via, Row(row.via.target), row, is_backward=True)


def join_tree(model: DataModel, rows: Iterable[Row]) -> list[Link]:
    """The joins that connect these instances: each one's `via`, and the fewest of the data model's.

    Among trees of one size, that with the fewest roots wins, so that customers meet products in their orders
    and not in a country that both have; then the order of `default_links` decides. Of a table that is there
    only by a `via`, that instance takes the data model's joins.
    """
    return [hop.link for hop in tree_of(model, rows)]


def tree_of(model: DataModel, rows: Iterable[Row]) -> tuple[Hop, ...]:
    """`join_tree`, with the instances at both ends of each link."""
    wanted = frozenset(rows)
    if wanted not in model.join_trees:
        model.join_trees[wanted] = _tree(model, sorted(wanted, key=repr))
    tree: tuple[Hop, ...] = model.join_trees[wanted]
    return tree


def hops_from(root: Row, tree: Sequence[Hop]) -> list[Hop]:
    """The whole tree, each hop leading away from the root and following the one that reaches its start."""

    def onward(row: Row, before: Row | None) -> Iterator[Hop]:
        for hop in (way for edge in tree for way in (edge, edge.reversed())):
            if hop.start == row and hop.end != before:
                yield hop
                yield from onward(hop.end, row)

    return list(onward(root, None))


def leading_to(rows: Iterable[Row], hops: Sequence[Hop]) -> list[Hop]:
    """Those of `hops_from` that lie on the way to any of the rows."""
    needed, kept = set(rows), list[Hop]()
    for hop in reversed(hops):
        if hop.end in needed:
            needed.add(hop.start)
            kept.append(hop)
    return kept[::-1]


def determined_by(row: Row, tree: Sequence[Hop], model: DataModel) -> set[Row]:
    """The instance itself, and those that it reaches by to-one hops alone."""
    found = {row}
    for hop in hops_from(row, tree):
        if hop.start in found and not is_to_many(hop, model):
            found.add(hop.end)
    return found


def finest(rows: Iterable[Row], tree: Sequence[Hop], model: DataModel) -> tuple[Row, ...]:
    """Those of the instances that no other of them determines."""
    kept = list(dict.fromkeys(rows))
    for row in reversed(kept.copy()):
        if any(other != row and row in determined_by(other, tree, model) for other in kept):
            kept.remove(row)
    return tuple(kept)


def _tree(model: DataModel, rows: list[Row]) -> tuple[Hop, ...]:
    named = [hop for hop in map(via_hop, rows) if hop]
    ends = list(dict.fromkeys([*(row for row in rows if not row.via), *(hop.start for hop in named)]))
    if len(ends) < 2:
        return tuple(named)
    instances = {row.table: row for row in (*(hop.end for hop in reversed(named)), *ends)}

    def instance(table: str) -> Row:
        return instances.get(table, Row(table))

    links = [link for link in default_links(model) if link.table != link.target]
    places = {link: at for at, link in enumerate(links)}
    leaving, preferred = dict[Row, list[Hop]](), dict[tuple[str, str], Link]()
    for link in links:
        preferred.setdefault((link.table, link.target), link)
    for hop in (Hop(link, instance(link.table), instance(link.target)) for link in preferred.values()):
        leaving.setdefault(hop.start, []).append(hop)
        leaving.setdefault(hop.end, []).append(hop.reversed())

    def cost(tree: list[Hop]) -> tuple[int, int, list[int]]:
        targets = {hop.start if hop.is_backward else hop.end for hop in (*named, *tree)}
        return len(tree), -len(targets), sorted(places[hop.link] for hop in tree)

    def best_from(starts: Iterable[Row]) -> list[Hop] | None:
        grown = (_grown(start, set(ends), named, leaving, back) for start in starts for back in (False, True))
        return min((tree for tree in grown if tree is not None), key=cost, default=None)

    best = best_from(ends)
    if best is not None and len(best) >= len(
        ends
    ):  # it passes through other tables, so one may be a better root
        best = best_from(dict.fromkeys([*ends, *leaving]))
    if best is None:
        names = " and ".join(sorted(row.table for row in ends))
        raise EveraskError(
            f"No joins connect the tables {names}. Ask about one of them, or name their join in the mapping."
        )
    return (*named, *best)


def _grown(
    start: Row, ends: set[Row], named: list[Hop], leaving: dict[Row, list[Hop]], may_go_back: bool
) -> list[Hop] | None:
    """A Steiner tree, by adding the shortest path to a missing end (Takahashi and Matsuyama 1980)."""

    def attached(row: Row) -> list[Row]:
        return [row, *(hop.end for hop in hops_from(row, named))]

    reached, tree = attached(start), list[Hop]()
    while missing := {row for end in ends.difference(reached) for row in attached(end)}:
        if (path := _shortest(reached, missing, leaving, may_go_back)) is None:
            return None
        tree += path
        reached += [row for hop in path for row in attached(hop.end)]
    return tree


def _shortest(
    starts: list[Row], ends: set[Row], leaving: dict[Row, list[Hop]], may_go_back: bool
) -> list[Hop] | None:
    paths, waiting = {row: list[Hop]() for row in starts}, deque(starts)
    while waiting:
        for hop in leaving.get(row := waiting.popleft(), ()):
            if (may_go_back or not hop.is_backward) and hop.end not in paths:
                paths[hop.end] = [*paths[row], hop]
                if hop.end in ends:
                    return paths[hop.end]
                waiting.append(hop.end)
    return None
