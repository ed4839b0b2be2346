"""A whole query: its rows, their groups, and then the conditions on results, the order and the limit."""

from collections.abc import Sequence
from dataclasses import replace

from everask.query import joins
from everask.query.checks import (
    column_of,
    conjuncts,
    has_aggregate,
    has_window,
    named,
    own_parts,
    rows_in,
    type_of,
    value_of,
)
from everask.query.clauses import outputs
from everask.query.data_model import DataModel
from everask.query.relational import Aggregate, Expression, Field, Order, Row, Select
from everask.query.to_sparql.expressions import Scope, total
from everask.query.to_sparql.patterns import THING, Context, Lines, Pattern, Unsayable, block
from everask.query.to_sql import is_grouped, shown_columns
from everask.query.to_sql.grouping import aggregates_in, all_keys
from everask.query.to_sql.joining import root_of
from everask.query.to_sql.scope import lists_in

_ONE_THING = "_sample"


def statement(select: Select, context: Context, variable: str | None) -> Lines:
    """With a `variable`, it is inside another query, and gives its one column there."""
    model = context.model
    if select.limit_per or has_window(*outputs(select)):
        raise Unsayable
    shown = [value_of(select)] if variable else shown_columns(select, model)
    names = [variable] if variable else ["?answer"] if len(shown) == 1 else []
    names = names or [f"?answer{at}" for at in range(1, len(shown) + 1)]
    is_cut = select.limit is not None or select.offset > 0
    order = [replace(by, by=named(by.by, model)) for by in select.order if is_cut or not variable]
    used = [*shown_columns(select, model), *conjuncts(select.having), *(by.by for by in order)]
    lines, known = _groups(select, used, context) if is_grouped(select) else _listing(select, used, context)
    scope = Scope(context, None, known)
    keys = [Order(named(key, model)) for key in select.keys if is_cut or not variable]
    order += [by for by in keys if by.by in known]
    ranks = [context.variable("rank") for _ in order]
    things = frozenset() if variable else context.things
    bound = zip((*shown, *(by.by for by in order)), (*names, *ranks), strict=True)
    ending = [
        f"BIND({_thing(known[value], select) if name in names and value in things else scope.value(value)} AS {name})"
        for value, name in bound
    ]
    ending += [f"FILTER({scope.value(test)})" for test in conjuncts(select.having)]
    ending += [f"FILTER(BOUND({ranks[0]}))"] if is_cut and select.order else []
    if not has_aggregate(*used):
        ending.append(f"FILTER({' || '.join(f'BOUND({name})' for name in names)})")
    body = [*lines, *scope.inner, *ending]
    cut = (f" LIMIT {select.limit}" * (select.limit is not None)) + f" OFFSET {select.offset}" * bool(
        select.offset
    )
    if select.with_ties and select.order and is_cut:
        body, cut = _with_ties(body, select, ranks[0], context), ""
    sorts = (
        f"DESC({rank})" if by.descending else f"(!BOUND({rank})) {rank}"
        for by, rank in zip(order, ranks, strict=True)
    )
    return block(
        f"SELECT {' '.join(names)} WHERE", body, "}" + f" ORDER BY {' '.join(sorts)}" * bool(order) + cut
    )


def _thing(cell: str, select: Select) -> str:
    """The variable of the thing that a cell names. Namesakes make one group, for which any of them stands."""
    return cell + (_ONE_THING if is_grouped(select) else THING)


def _with_ties(body: Lines, select: Select, rank: str, context: Context) -> Lines:
    """All that rank as well as the last within the limit."""
    if len(select.order) > 1 or select.offset:
        raise Unsayable
    last, descending = context.variable("last"), select.order[0].descending
    first = block(
        f"SELECT {rank} WHERE",
        body,
        f"}} ORDER BY {'DESC' if descending else 'ASC'}({rank}) LIMIT {select.limit}",
    )
    bar = block(f"SELECT ({'MIN' if descending else 'MAX'}({rank}) AS {last}) WHERE", first)
    return [*block("", body), *block("", bar), f"FILTER({rank} {'>=' if descending else '<='} {last})"]


def _rows(
    root: Row,
    required: Sequence[Row],
    values: dict[Expression, str],
    where: Expression | None,
    context: Context,
    in_groups: bool = False,
    is_referred: bool = True,
) -> Lines:
    """Binds each of `values` to its variable, once for each row of the root that meets `where`.

    If it `is_referred`, a root that is reached by a reference must have one: a manager is somebody's manager.
    """
    model, pattern = context.model, Pattern(context)
    plain = [value.arguments[0] if isinstance(value, Aggregate) else value for value in values]
    items: dict[Expression, str] = {column: pattern.variable(column) for column in lists_in(plain, model)}
    scope = Scope(context, pattern, dict(items))
    if any(type_of(column, model) != "text" for column in items):
        raise Unsayable
    tree = joins.tree_of(model, [root, *rows_in([*values, where])])
    via = joins.via_hop(root)
    referring = [via.start] if via and is_referred and not via.is_backward else []
    hops = joins.leading_to([*referring, *rows_in([*values, where])], joins.hops_from(root, tree))
    binds = [
        f"BIND({scope.aggregated(value) if isinstance(value, Aggregate) else scope.value(value)} AS {name})"
        for value, name in values.items()
    ]
    things = {
        name + THING: pattern.variable(value) + THING
        for value, name in values.items()
        if isinstance(value, Field) and value in context.things
    }
    binds += [f"BIND({thing} AS {name})" for name, thing in things.items()]
    tests = [f"FILTER({scope.value(test)})" for test in conjuncts(where)]
    many = [hop for hop in joins.leading_to(required, hops) if joins.is_to_many(hop, model)]
    present = [*referring, *(hop.end for hop in many)]
    tests += [f"FILTER(BOUND({pattern.variable(row)}))" for row in present]
    lines = [*pattern.lines(root, hops), *scope.inner, *binds, *tests]
    if any(joins.is_to_many(hop, model) for hop in hops):
        identity = [root, *(() if in_groups else (hop.end for hop in many))]
        kept = [*map(pattern.variable, identity), *items.values(), *values.values(), *things]
        lines = block("", block(f"SELECT DISTINCT {' '.join(kept)} WHERE", lines))
    return lines


def _cells(used: Sequence[Expression]) -> list[Expression]:
    return list(dict.fromkeys(part for part in own_parts(used) if isinstance(part, Field | Row)))


def _listing(select: Select, used: list[Expression], context: Context) -> tuple[Lines, dict[Expression, str]]:
    model = context.model
    if not (rows := rows_in(used)):
        raise Unsayable
    lists = [part for part in _cells(used) if isinstance(part, Field) and column_of(part, model).is_list]
    if lists and (len(used) > 1 or select.limit is not None):  # its items would count as rows
        raise Unsayable
    # A row may be tested or ordered by its name.
    cells = _cells(
        [*used, *(named(row, model) for row in own_parts([select.having]) if isinstance(row, Row))]
    )
    known = {cell: context.variable("cell") for cell in cells}
    return _rows(root_of(rows, select.where, model), rows, known, select.where, context), known


def _grain(
    aggregates: list[Aggregate], keys: list[Expression], where: Expression | None, model: DataModel
) -> Row:
    """The table that all the aggregates are taken over."""
    if not aggregates and rows_in(keys):
        return root_of(rows_in(keys), where, model)
    each = [rows_in(aggregate.arguments) for aggregate in aggregates]
    grains = {joins.finest(rows, joins.tree_of(model, rows), model) for rows in each}
    if len(grains) != 1 or len(grain := grains.pop()) != 1:
        raise Unsayable
    rows = rows_in(aggregates)
    has_lists = {tuple(lists_in(aggregate.arguments, model)) for aggregate in aggregates}
    if len(has_lists) > 1 or not joins.determined_by(grain[0], joins.tree_of(model, rows), model) >= set(
        rows
    ):
        raise Unsayable
    return grain[0]


def _thing_with_none(
    root: Row, keys: list[Expression], aggregates: list[Aggregate], where: Expression | None, model: DataModel
) -> Row | None:
    """The table whose rows all show in a breakdown, even those that no row of the root refers to."""
    if not keys or not any(a.function in ("count", "count_distinct", "sum") for a in aggregates):
        return None
    tree = joins.tree_of(model, [root, *rows_in([*keys, *aggregates, where])])
    things = joins.finest(rows_in(keys), tree, model)
    entry = next((hop for hop in joins.hops_from(root, tree) if (hop.end,) == things), None)
    if entry is None or entry.link.table == entry.link.target or entry.is_backward:
        return None
    beyond = joins.determined_by(
        entry.end, [hop for hop in tree if entry not in (hop, hop.reversed())], model
    )
    return entry.end if beyond.issuperset(rows_in([*keys, where])) else None


def _groups(select: Select, used: list[Expression], context: Context) -> tuple[Lines, dict[Expression, str]]:
    model, aggregates = context.model, aggregates_in(used)
    asked = all_keys(select.keys, [*shown_columns(select, model), *conjuncts(select.having)])
    things = [key for key in asked if isinstance(key, Row) and not model.table(key.table).is_numbered]
    names = [
        named(row, model)
        for row in things
        if model.table(row.table).names or len(model.table(row.table).key) == 1
    ]
    keys = all_keys([*asked, *names], used)
    if not all(key in (*asked, *names) or set(rows_in([key])) <= set(asked) for key in keys):
        raise Unsayable  # it is ordered by something that varies within a group
    root = _grain(aggregates, keys, select.where, model)
    groups = {key: context.variable("key") for key in keys}
    cells: dict[Expression, str] = {aggregate: context.variable("cell") for aggregate in aggregates}
    thing = _thing_with_none(root, keys, aggregates, select.where, model)
    row = (groups.get(root) or context.variable("row")) if thing else None
    values = groups | cells | ({root: row} if row else {})
    lines = _rows(root, rows_in(keys), values, select.where, context, in_groups=True)
    if thing:
        alone = _rows(thing, rows_in(keys), groups, select.where, context, in_groups=True, is_referred=False)
        alone.append(f"FILTER({' || '.join(f'BOUND({name})' for name in groups.values())})")
        lines = [*block("", lines, "} UNION {"), *block("", alone)[1:]]
    figures = {aggregate: context.variable(aggregate.function) for aggregate in aggregates}
    totals = [
        total(aggregate, type_of(aggregate.arguments[0], model), cells[aggregate], row, name)
        for aggregate, name in figures.items()
    ]
    grouping = f"}} GROUP BY {' '.join(groups.values())}" if groups else "}"
    samples = (
        f"(SAMPLE({name}{THING}) AS {name}{_ONE_THING})"
        for key, name in groups.items()
        if key in context.things
    )
    opening = f"SELECT {' '.join([*groups.values(), *samples, *(columns for columns, _ in totals)])} WHERE"
    lines = [*block("", block(opening, lines, grouping)), *(line for _, after in totals for line in after)]
    return lines, {**groups, **figures}  # type: ignore[dict-item]
