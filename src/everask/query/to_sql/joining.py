"""FROM and WHERE: the rows of one table, with what a query needs of the others."""

from collections.abc import Sequence
from typing import NamedTuple

from everask.query import joins
from everask.query.checks import conjuncts, own_parts, rows_in
from everask.query.data_model import ROW, DataModel
from everask.query.joins import Hop
from everask.query.relational import Call, Expression, Field, Row
from everask.query.sql_text import name as quoted
from everask.query.to_sql.scope import Context, Scope
from everask.query.to_sql.stage import Names, Stage, aliased


class Joined(NamedTuple):
    stage: Stage
    many: list[Row]
    """The instances of which one row of the root may meet several."""
    is_filled: bool = False
    """Whether things that no row of the root refers to are there too, beside a blank root."""


def root_of(shown: Sequence[Row], where: Expression | None, model: DataModel) -> Row:
    """The instance whose rows a listing of these has: that from which the fewest hops are to many."""
    tree = joins.tree_of(model, [*shown, *rows_in([where])])
    between = joins.leading_to(shown, joins.hops_from(shown[0], tree))
    return min(
        dict.fromkeys([*shown, *(hop.end for hop in between)]),
        key=lambda row: sum(joins.is_to_many(hop, model) for hop in joins.hops_from(row, between)),
    )


def joined(
    context: Context,
    root: Row,
    required: Sequence[Row],
    where: Expression | None,
    optional: Sequence[Row] = (),
    unnested: Sequence[Field] = (),
    things: Sequence[Row] = (),
) -> Joined:
    """A row for each of the root's that meets `where`, and each of the rows that it meets in other tables.

    It is dropped if it meets none of a `required` table that is to many. A table that only `where` names
    multiplies nothing. `where` tests the items of the `unnested` lists. If one of `things` determines the
    others and all that `where` names, its rows are kept though no row of the root refers to them.
    """
    model, conditions = context.model, conjuncts(where)
    if (via := joins.via_hop(root)) and not via.is_backward:  # a manager is somebody's manager
        conditions.append(Call("known", (via.start,)))
    tree = joins.tree_of(model, [root, *required, *optional, *rows_in(conditions)])
    hops = joins.hops_from(root, tree)
    many = [hop for hop in hops if joins.is_to_many(hop, model)]
    inner = [hop for hop in joins.leading_to(required, hops) if hop in many]
    kinds = {hop: "JOIN" if hop in inner else "LEFT JOIN" for hop in hops}

    # The conditions on to-many tables that are not shown become a semi-join.
    used = joins.leading_to([*required, *optional], hops)
    unused = {hop for hop in many if hop not in used}
    apart = {hop.end for hop in hops if unused.intersection(joins.leading_to([hop.end], hops))}
    tested = [condition for condition in conditions if apart.intersection(rows_in([condition]))]
    if any(hop in many and hop not in inner for hop in used) or set(unnested) & set(own_parts(tested)):
        apart, tested = set(), []  # the caller tells the rows apart anyway
    near = [hop for hop in hops if hop.end not in apart]

    entry = None if apart else _entry(things, rows_in(conditions), tree, hops, model)
    if entry:
        near.sort(key=lambda hop: entry in joins.leading_to([hop.end], hops))  # no inner join may follow it
        kinds[entry] = "RIGHT JOIN" if entry in inner else "FULL JOIN"
    stage = _stage(context, root, near, kinds, unnested)
    stage.where += [stage.scope.condition(condition) for condition in conditions if condition not in tested]
    reached = [hop.end for hop in near if hop in many]
    if tested:
        identity = [root, *reached]
        other = _stage(context, root, joins.leading_to([*identity, *rows_in(tested)], hops), kinds, ())
        other.where += map(other.scope.condition, tested)
        stage.where.append(f"{_numbers(identity, stage)} IN ({other.select([_numbers(identity, other)])})")
    return Joined(stage, reached, entry is not None)


def unnest(stage: Stage, lists: Sequence[Field]) -> None:
    """Give the stage a row for each different item of each list, and a blank one for an empty list."""
    for column in lists:
        if column not in stage.scope.known:
            alias = quoted(f"{column.column} ·{len(stage.scope.known) + 1}")
            stage.source += f"\nLEFT JOIN {_items(column.table, column.column)} AS {alias}"
            stage.source += f" ON {alias}.{quoted('·of')} = {stage.scope.cell(column.row, ROW)}"
            stage.scope = stage.scope.knowing({column: f"{alias}.{quoted('·item')}"})


def _entry(
    things: Sequence[Row], tested: list[Row], tree: Sequence[Hop], hops: list[Hop], model: DataModel
) -> Hop | None:
    """The hop into the table whose rows are all to be kept."""
    finest = joins.finest(things, tree, model)
    entry = next((hop for hop in hops if (hop.end,) == finest), None)
    if entry is None or entry.link.table == entry.link.target:  # not everybody is a manager of none
        return None
    is_list = any(model.table(entry.link.table).column(name).is_list for name in entry.link.columns)
    if joins.is_to_many(entry, model) and not is_list:
        return None
    beyond = joins.determined_by(
        entry.end, [hop for hop in tree if entry not in (hop, hop.reversed())], model
    )
    return entry if beyond.issuperset([*things, *tested]) else None


def _numbers(rows: list[Row], stage: Stage) -> str:
    numbers = ", ".join(map(stage.scope.value, rows))
    return numbers if len(rows) == 1 else f"[{numbers}]"


def _items(table: str, column: str) -> str:
    items = f"unnest(list_distinct({quoted(column)})) AS {quoted('·item')}"
    return f"(SELECT {quoted(ROW)} AS {quoted('·of')}, {items} FROM {quoted(table)})"


def _stage(
    context: Context, root: Row, hops: list[Hop], kinds: dict[Hop, str], unnested: Sequence[Field]
) -> Stage:
    names, rows = Names(), sorted([root, *(hop.end for hop in hops)], key=lambda row: row.via is not None)
    aliases = {
        row: names.new(f"{row.table} by {' '.join(row.via.columns)}" if row.via and hops else row.table)
        for row in rows
    }
    scope = Scope(context, {row: f"{alias}." if hops else "" for row, alias in aliases.items()})
    source = aliased(quoted(root.table), aliases[root])
    for hop in hops:
        table = aliased(quoted(hop.end.table), aliases[hop.end])
        source += "\n" + _join(hop, kinds[hop], table, scope, names)
    stage = Stage(scope, source)
    unnest(stage, unnested)
    return stage


def _join(hop: Hop, kind: str, table: str, scope: Scope, names: Names) -> str:
    link, (source, target) = hop.link, (hop.end, hop.start) if hop.is_backward else (hop.start, hop.end)
    join = joins.join_of(link, scope.model)
    if join is None or join.is_plain:
        pairs = zip(link.columns, link.targets, strict=True)
        tests = (
            Call("=", (Field(source.table, own, source.via), Field(target.table, theirs, target.via)))
            for own, theirs in pairs
        )
        return f"{kind} {table} ON {' AND '.join(map(scope.condition, tests))}"
    if not scope.model.table(link.table).column(link.columns[0]).is_list:
        return f"{kind} {table} ON {scope.cell(source, join.link)} = {scope.value(target)}"
    pair = names.new(f"{link.table} {link.columns[0]}")
    ends = [
        f"{pair}.{quoted('·of')} = {scope.value(source)}",
        f"{pair}.{quoted('·item')} = {scope.value(target)}",
    ]
    first, second = ends[::-1] if hop.is_backward else ends
    pairs_kind = "LEFT JOIN" if kind == "LEFT JOIN" else "JOIN"
    return f"{pairs_kind} {_items(link.table, join.link)} AS {pair} ON {first}\n{kind} {table} ON {second}"
