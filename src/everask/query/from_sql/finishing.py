"""From a draft to a Select: keys and measures are told apart, and the joins vanish."""

from dataclasses import replace

from everask.query.checks import children, has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql import links
from everask.query.from_sql.conditions import all_of
from everask.query.from_sql.draft import Draft
from everask.query.from_sql.idioms import simplified
from everask.query.from_sql.trees import (
    ZERO,
    call,
    has_window,
    inside,
    refused,
    renaming,
    rewritten_select,
    rows_in,
    unique,
)
from everask.query.relational import Aggregate, Call, Expression, Field, Order, Row, Select

_ADDITIVE = ("count", "count_distinct", "sum")


def _names(row: Row, model: DataModel) -> list[Expression]:
    return [Field(row.table, name, row.via) for name in model.table(row.table).names]


def _grouped(draft: Draft, edges: list[links.Edge], model: DataModel) -> Draft:
    """With a group's identifier that is not shown replaced by what stands for it."""
    same = {a: b for edge in edges for pair in edge.pairs for a, b in (pair, pair[::-1])}
    plain = [shown for shown in draft.shown if not has_aggregate(shown)]
    changes: dict[Expression, Expression] = {}
    for key in (key for key in draft.groups if key not in plain):
        row = key if isinstance(key, Row) else links.identified(key, edges, model)
        if isinstance(key, Field) and same.get(key) in plain:
            changes[key] = same[key]
        elif row and row in rows_in(*plain):
            changes[key] = row
    outputs, groups = draft.outputs, [changes.get(key, key) for key in draft.groups]
    for row in [key for key in (*groups, *plain) if isinstance(key, Row)]:
        names = _names(row, model)
        is_shown = set(names) <= set(plain) or row in plain
        if names and is_shown and (row in groups or set(names) <= set(groups)):
            changes |= dict.fromkeys(names, row)
            groups = [row if key in names else key for key in groups]
            outputs = [(label, row if shown in names else shown) for label, shown in outputs]

    def in_partition(part: Expression) -> Expression | None:
        return part if isinstance(part, Aggregate) else changes.get(part)

    having = draft.rewritten(in_partition).having if has_window(*draft.having) else draft.having
    return replace(draft, outputs=outputs, groups=groups, having=having) if changes else draft


def _at_extreme(draft: Draft, edges: list[links.Edge], model: DataModel) -> Draft:
    """Beside one min() or max(), SQLite takes a column that is not grouped from the row that holds it."""
    match unique(part for part in inside(*draft.shown) if isinstance(part, Aggregate)):
        case [Aggregate("minimum" | "maximum" as extreme, (value,), None, ())]:
            settled = links.determined(draft.groups, edges, model)
            linked = [
                end for edge in edges for pair in edge.pairs if set(pair) & set(draft.groups) for end in pair
            ]
            function = "first" if extreme == "minimum" else "last"
            loose: dict[Expression, Aggregate] = {
                shown: Aggregate(extreme, (value,)) if shown == value else Aggregate(function, (shown, value))
                for shown in draft.shown
                if isinstance(shown, Field)
                and shown not in (*draft.groups, *linked)
                and shown.row not in settled
            }
            return replace(draft, outputs=[(name, loose.get(shown, shown)) for name, shown in draft.outputs])
    return draft


def _may_choose_empty(select: Select) -> bool:
    """Whether a thing with no rows, which the algebra shows with 0, could pass its conditions or come first."""
    for test in inside(select.having):
        match test:
            case Call("<" | "<=" | "=" as operator, (Aggregate(function), bound)) if function in _ADDITIVE:
                if operator != "=" or bound == ZERO:
                    return True
    first = select.order[0] if select.order and select.limit else None
    return bool(first and not first.descending and has_aggregate(first.by))


def _shaped(draft: Draft, where: Expression | None) -> Select:
    shown, order = unique(draft.shown), tuple(draft.order)
    plain = [e for e in shown if rows_in(e) and not has_aggregate(e) and not has_window(e)]
    select = Select((), shown, where, all_of(*draft.having), order, draft.limit, offset=draft.offset)
    if draft.groups:
        keys = unique([*(e for e in shown if e in draft.groups), *draft.groups])
    elif not draft.is_grouped:
        keys = tuple(plain) if draft.is_distinct else ()
    else:
        match [e for e in shown if e not in plain]:
            case [Aggregate("minimum" | "maximum" as extreme, (value,), None, ())] if plain:
                # SQLite takes the other columns from the row that holds the extreme.
                by = Order(value, extreme == "maximum")
                return replace(select, measures=unique([*plain, value]), order=(by,), limit=1)
        keys = tuple(plain)
    if draft.is_distinct and not draft.is_grouped and keys:  # what is sorted by must not split the groups
        order = tuple(o if o.by in shown else replace(o, by=_extreme(o)) for o in order)
    return replace(select, keys=keys, measures=tuple(e for e in shown if e not in keys), order=order)


def _extreme(order: Order) -> Aggregate:
    return Aggregate("maximum" if order.descending else "minimum", (order.by,))


def finished(draft: Draft, model: DataModel) -> Select:
    edges = links.edges_of(draft, model)
    filters = links.filters_of(draft, model)
    shown = _grouped(_at_extreme(draft, edges, model), edges, model) if draft.groups else draft
    select = _shaped(shown, all_of(*filters))
    mentioned = set(rows_in(*children(select)))
    if not mentioned <= set(draft.rows):
        raise refused("a subquery that depends on the outer row other than by equal columns")
    if len(edges) < len(draft.rows) - 1:
        raise refused(
            f"a join of {' and '.join(row.table for row in draft.rows)} that is not on equal columns"
        )
    edges, required = links.needed_rows(draft, edges, mentioned)
    real = links.real_rows(edges, mentioned | set(required), model)
    if select.keys and _may_choose_empty(select):
        totals = [
            p for p in inside(*children(select)) if isinstance(p, Aggregate) and p.function in _ADDITIVE
        ]
        counted = set(rows_in(*(total.arguments[0] for total in totals))) - draft.optional
        if set(rows_in(*select.keys, select.where)).isdisjoint(counted):
            required += [row for row in draft.rows if row in counted]
    required += [row for row in draft.rows if row not in mentioned and row in real and real[row].via]
    select = replace(select, where=all_of(select.where, *(call("known", row) for row in required)))
    return simplified(rewritten_select(select, renaming(real)), model)
