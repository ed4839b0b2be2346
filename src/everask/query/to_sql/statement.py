"""A whole statement: its rows or groups, then windows, conditions on results, order and limit."""

from collections.abc import Sequence
from dataclasses import replace

from everask.query import checks
from everask.query.checks import conjuncts, has_aggregate, has_window, is_window, named, rows_in
from everask.query.data_model import DataModel
from everask.query.relational import Aggregate, Call, Expression, Field, Order, Row, Select
from everask.query.to_sql import windows
from everask.query.to_sql.grouping import aggregates_in, all_keys, grouped
from everask.query.to_sql.joining import joined, root_of
from everask.query.to_sql.naming import with_names
from everask.query.to_sql.scope import Context, Scope
from everask.query.to_sql.stage import Stage, lines
from everask.query.to_sql.windows import Timeline, sort_keys


def shown_columns(select: Select, model: DataModel) -> tuple[Expression, ...]:
    """The keys and then the measures, with a `record` as its table's columns."""
    shown = list[Expression]()
    for part in (*select.keys, *select.measures):
        if row := _recorded(part):
            table = model.table(row.table)
            # In RDF, a reference to something without a name would show only its node's id.
            bare = [j.columns[0] for j in table.joins if table.is_of_rdf and not model.table(j.table).names]
            kept = [
                c for c in table.columns if c.role != "row number" and c.name not in bare
            ] or table.columns
            shown += [Field(row.table, column.name, row.via) for column in kept]
        else:
            shown.append(part)
    return tuple(shown)


def is_grouped(select: Select) -> bool:
    """Whether its rows are groups, as against a listing."""
    return bool(select.keys) or has_aggregate(*checks.children(select))


def statement(select: Select, context: Context) -> str:
    model, select = context.model, with_names(select, context.model)
    shown = [named(part, model) for part in shown_columns(select, model)]
    for at, part in enumerate(shown):  # a record is one row, whatever its lists hold
        is_list = isinstance(part, Field) and checks.column_of(part, model).is_list
        if isinstance(part, Field) and is_list and part not in (*select.keys, *select.measures):
            shown[at] = replace(part, column=checks.ALL_OF + part.column)
    return _statement(select, shown, context, is_ordered=True)


def inner_statement(select: Select, context: Context, is_set: bool) -> str:
    select = with_names(select, context.model)
    is_one_row = not select.keys and all(map(has_aggregate, select.measures))
    if not is_set and (not is_one_row or all_keys((), select.measures)):
        limit = 1 if select.limit is None else min(select.limit, 1)
        select = replace(select, limit=limit, with_ties=False, limit_per=())
    return _statement(select, [checks.value_of(select)], context, is_ordered=False)


def _recorded(part: Expression) -> Row | None:
    is_record = isinstance(part, Call) and part.function == "record"
    return rows_in([part])[0] if is_record else None


def _statement(select: Select, shown: list[Expression], context: Context, is_ordered: bool) -> str:
    model = context.model
    order = [by for by in select.order if rows_in([by.by]) or has_aggregate(by.by)]
    asked = [_recorded(part) or part for part in (*select.keys, *select.measures)]
    tests = conjuncts(select.having)
    build = _groups if is_grouped(select) else _listing
    stage, order, natural, timeline = build(select, asked, shown, order, context)
    is_cut = select.limit is not None or select.offset > 0
    if is_cut and order:
        tests.append(Call("known", (order[0].by,)))
    elif not has_aggregate(*checks.children(select)) and is_ordered and rows_in(shown):
        present = tuple(Call("known", (part,)) for part in shown)
        tests += (
            []
            if any(map(_recorded, select.measures))
            else [Call("or", present) if present[1:] else present[0]]
        )
    per = [part for part in select.limit_per if is_cut and rows_in([part])]
    per_order = [Order(part) for key in per for part in (named(key, model), key)]
    is_ranked = is_cut and bool(per or (select.with_ties and order))

    used = [*shown, *tests, *(by.by for by in (*per_order, *order, *natural))]
    if has_window(*used):
        # Groups that fail a condition on their aggregates take no part in a share or a rank, as in SQL.
        early = [t for t in conjuncts(select.having) if has_aggregate(t) and not has_window(t)]
        for test in early:
            stage.keep(stage.scope.condition(test))
        tests = [test for test in tests if test not in early]
        stage = _with_windows(stage, used, timeline, must_nest=bool(tests) or is_ranked)
    for test in tests:
        stage.keep(stage.scope.condition(test))

    scope, limit = stage.scope, select.limit
    ending = lines(
        ("QUALIFY", _ranks(select, per, order, natural, scope) if is_ranked else ""),
        ("ORDER BY", sort_keys([*per_order, *order, *natural], scope) if is_ordered or is_cut else ""),
        ("LIMIT", "" if is_ranked or limit is None else str(limit)),
        ("OFFSET", "" if is_ranked or not select.offset else str(select.offset)),
    )
    return f"{stage.select(map(scope.value, shown))}\n{ending}".rstrip()


def _groups(
    select: Select, asked: list[Expression], shown: list[Expression], order: list[Order], context: Context
) -> tuple[Stage, list[Order], list[Order], Timeline]:
    """The stage, the order that was asked for, that which settles the rest, and the timeline."""
    model = context.model
    keys = [part for part in asked if rows_in([part]) and not (has_aggregate(part) or has_window(part))]
    natural = [Order(part) for key in keys for part in (named(key, model), key)]
    tested = [select.having] if select.having else []
    used = [*asked, *shown, *(by.by for by in natural), *tested, *select.limit_per]
    used += [named(part, model) for part in select.limit_per]
    groups = all_keys(keys, used)
    order = [_of_group(by, groups) for by in order]
    used += [by.by for by in order]
    groups = all_keys(groups, used)
    natural += map(Order, groups)
    if not order:
        natural = [*map(Order, windows.times_in(keys, model)), *natural]
    stage = grouped(context, groups, aggregates_in(used), select.where)
    return stage, order, natural, windows.timeline_of_groups(keys, order, model)


def _of_group(by: Order, groups: list[Expression]) -> Order:
    """A column that varies within a group orders it by its first value in that direction."""
    is_settled = all_keys(groups, [by.by]) == groups or all(row in groups for row in rows_in([by.by]))
    if is_settled or has_aggregate(by.by) or has_window(by.by):
        return by
    return replace(by, by=Aggregate("maximum" if by.descending else "minimum", (by.by,)))


def _listing(
    select: Select, asked: list[Expression], shown: list[Expression], order: list[Order], context: Context
) -> tuple[Stage, list[Order], list[Order], Timeline]:
    rows = rows_in([*asked, *(by.by for by in order), select.having, *select.limit_per]) or rows_in(
        [select.where]
    )
    if not rows:
        stage = Stage(Scope(context), "")
        stage.where += map(stage.scope.condition, conjuncts(select.where))
        return stage, order, [], Timeline([], [])
    root = root_of(rows, select.where, context.model)
    stage, many, _ = joined(context, root, rows, select.where)
    identity: list[Expression] = [root, *many]
    if context.model.table(root.table).is_of_rdf:
        identity.insert(0, named(root, context.model))
    return (
        stage,
        order,
        list(map(Order, identity)),
        windows.timeline_of_rows(asked, order, identity, context.model),
    )


def _with_windows(stage: Stage, used: Sequence[Expression], timeline: Timeline, must_nest: bool) -> Stage:
    """SQL takes no window of a window, and filters before its windows, so each of these needs a further stage."""
    carried = [*used, *timeline.groups, *(by.by for by in timeline.order)]
    while True:
        waiting = [part for part in _unknown(used, stage.scope) if isinstance(part, Call) and is_window(part)]
        ready = [call for call in waiting if not any(map(is_window, _unknown(call.arguments, stage.scope)))]
        stage.scope = stage.scope.knowing(
            {call: windows.window(call, timeline, stage.scope) for call in ready}
        )
        is_last = len(ready) == len(waiting)
        if must_nest or not is_last:
            stage = stage.nested(part for whole in carried for part in _columns(whole, stage.scope))
        if is_last:
            return stage


def _unknown(expressions: Sequence[Expression], scope: Scope) -> list[Expression]:
    found = list[Expression]()
    for part in expressions:
        if part not in scope.known:
            found += [part, *(_unknown(part.arguments, scope) if isinstance(part, Call) else ())]
    return found


def _columns(expression: Expression, scope: Scope) -> list[Expression]:
    """What the next stage needs of this one, to work the expression out."""
    arguments = expression.arguments if isinstance(expression, Call) else ()
    if (
        expression in scope.known
        or isinstance(expression, Field | Row)
        or (scope.lists(arguments) and not has_window(expression))
    ):
        return [expression]
    return [part for argument in arguments for part in _columns(argument, scope)]


def _ranks(
    select: Select, per: list[Expression], order: list[Order], natural: list[Order], scope: Scope
) -> str:
    has_ties = select.with_ties and bool(order)
    spec = lines(
        ("PARTITION BY", ", ".join(map(scope.value, per))),
        ("ORDER BY", sort_keys(order if has_ties else [*order, *natural], scope)),
        between=" ",
    )
    first, last = ("rank()", "count(*)") if has_ties else ("row_number()", "row_number()")
    tests = [] if select.limit is None else [f"{first} OVER ({spec}) <= {select.offset + select.limit}"]
    return " AND ".join(tests + [f"{last} OVER ({spec}) > {select.offset}"] * (select.offset > 0))
