"""Which columns refer to the rows of a table."""

from collections.abc import Iterator, Sequence

from everask.errors import EveraskError
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Join, Table
from everask.sources.tables.headers import squeezed
from everask.sources.tables.links import Target
from everask.sources.tables.references import NEARLY_ALL, fullness, inferred_join, targets_of


def set_joins(tables: Sequence[Table]) -> None:
    targets = [target for table in tables for target in targets_of(table)]
    keys = {target.column for target in targets}
    # Keys first, from the fullest table down: one that refers onward is no longer the home of its values.
    places = [(table, column) for table in tables for column in table.kept]
    for table, column in sorted(places, key=lambda place: (place[1] in keys, fullness(*place)), reverse=True):
        if "join" in column.entry.chosen:
            column.join = _chosen(table, column, tables, targets)
        elif not column.is_added:
            declared = next(_declared(table, tables, [column]), None)
            column.join = declared or inferred_join(table, column, targets)
    for table in tables:
        table.joins = [column.join for column in table.kept if column.join]


def set_composite_joins(tables: Sequence[Table]) -> None:
    """Over several columns, once every key is known."""
    for table in tables:
        if (chosen := table.entry.chosen.get("joins")) is not None:
            table.joins += [_chosen_composite(table, tables, *pair) for pair in chosen.items()]
            continue
        declared = list(_declared(table, tables, None))
        others = [
            other for other in tables if other is not table and all(j.table is not other for j in declared)
        ]
        table.joins += [*declared, *filter(None, (_composite(table, other) for other in others))]


def _composite(table: Table, other: Table) -> Join | None:
    """By the columns that two tables share, if they tell the rows of one apart and no single one does."""
    if any(join.table is table for join in other.joins) or any(join.table is other for join in table.joins):
        return None
    own = {squeezed(c.header.text): c for c in table.kept if not (c.separator or c.is_added)}
    shared = [c for c in other.kept if squeezed(c.header.text) in own and not (c.separator or c.is_added)]
    shared = [c for c in shared if c.type != "decimal" and not (c.is_number and c.header.has(words.FIGURE))]
    theirs = other.key if len(other.key) > 1 and set(other.key) <= set(shared) else shared
    if not 1 < len(theirs) < 4 or len(theirs) == len(other.kept):
        return None
    if (
        any(c.distinct == other.size or c.filled < other.size for c in theirs)
        or other.count_distinct(theirs) < other.size
    ):
        return None
    columns = [own[squeezed(column.header.text)] for column in theirs]
    target = Target(other, *theirs)
    join = target.join(table, *columns)
    return join._replace(label=other.noun) if target.share(join) >= NEARLY_ALL else None


def _chosen_composite(table: Table, tables: Sequence[Table], name: str, headers: list[str]) -> Join:
    columns = table.named_columns(table.entry, "joins", headers)
    other = next((other for other in tables if squeezed(other.name) == squeezed(name)), None)
    theirs = [
        c for h in headers for c in (other.kept if other else ()) if squeezed(c.header.text) == squeezed(h)
    ]
    theirs = theirs if len(theirs) == len(columns) or not other else other.key
    if not other or len(theirs) != len(columns) or not columns:
        raise EveraskError(
            f'In the mapping, {table.entry.heading} joins names "{name}", which is no table that has those columns, '
            f"or a key of as many. The tables are: {', '.join(table.name for table in tables)}."
        )
    return Target(other, *theirs).join(table, *columns)._replace(label=other.noun)


def _chosen(table: Table, column: Column, tables: Sequence[Table], targets: list[Target]) -> Join | None:
    wanted = column.entry.chosen["join"]
    if not wanted:
        return None
    options = [target for target in targets if squeezed(target.table.name) == squeezed(wanted)] or [
        target
        for target in (*targets, *(Target(some, other) for some in tables for other in some.columns))
        if squeezed(target.table.name + target.column.header.text) == squeezed(wanted)
    ]
    place = f'In the mapping, {column.entry.heading} join = "{wanted}"'
    if not options:
        raise EveraskError(
            f'{place} names no column, nor a table with a key. Write "table.column", or "" for no join. '
            f"The tables are: {', '.join(table.name for table in tables)}."
        )
    join = max((target.join(table, column) for target in options), key=options[0].share)
    if column.filled and not options[0].share(join):
        raise EveraskError(
            f'{place}: no value, such as "{column.sample[0]}", matches one row. Name another column.'
        )
    return join


def _declared(table: Table, tables: Sequence[Table], wanted: list[Column] | None) -> Iterator[Join]:
    """A database's foreign keys: that of the `wanted` column, or else those of several columns."""

    def named(some: Table, headers: Sequence[str]) -> list[Column]:
        return [c for header in headers for c in some.columns if c.header.text.lower() == header.lower()]

    grid = table.blocks[0].grid
    for reference in grid.references:
        columns = named(table, reference.columns)
        if columns != wanted and (wanted or len(columns) < 2 or any(c.left_out for c in columns)):
            continue
        for other in tables:
            theirs = named(other, reference.targets or other.blocks[0].grid.key)
            is_meant = other.name.rsplit("/", 1)[-1].lower() == reference.table.lower()
            if is_meant and other.blocks[0].grid.path == grid.path and len(theirs) == len(columns):
                yield Target(other, *theirs).join(table, *columns)._replace(label=other.noun)
