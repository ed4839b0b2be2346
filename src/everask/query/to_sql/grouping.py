"""GROUP BY, with each aggregate taken at its own grain.

The aggregates of one grain make a branch. A lone branch whose joins repeat no row is a plain GROUP BY.
Otherwise each branch gives its rows once for each group, and their union is grouped.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from everask.errors import EveraskError
from everask.query import joins
from everask.query.checks import children, has_aggregate, has_window, own_parts, rows_in
from everask.query.data_model import DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select
from everask.query.to_sql.joining import joined, root_of, unnest
from everask.query.to_sql.scope import Context, Scope, lists_in
from everask.query.to_sql.stage import Names, Stage, aliased, heading, over

_ADDITIVE = frozenset({"count", "count_distinct", "sum"})
"""Those that are 0 for a thing with no rows."""
_UNMOVED_BY_REPEATS = frozenset({"count_distinct", "minimum", "maximum", "first", "last"})
_KEEPING_BLANKS = frozenset("+-*/")


class _Grain(NamedTuple):
    """What an aggregate takes once each: rows, items of their lists, or groups."""

    rows: tuple[Row, ...] = ()
    lists: tuple[Field, ...] = ()
    per: tuple[Expression, ...] = ()


class _Branch(NamedTuple):
    stage: Stage
    keys: list[str]
    presence: str
    """Blank in a row that stands for a thing with none."""
    identity: list[str]
    """What tells its rows apart, where joins may repeat them; else empty."""
    is_filled: bool = False


def aggregates_in(expressions: Iterable[Expression]) -> list[Aggregate]:
    """The outermost, each once."""
    found = list[Aggregate]()
    for expression in expressions:
        if isinstance(expression, Aggregate):
            found.append(expression)
        elif isinstance(expression, Call):
            found += aggregates_in(expression.arguments)
    return list(dict.fromkeys(found))


def all_keys(keys: Iterable[Expression], used: Iterable[Expression]) -> list[Expression]:
    """The keys, and those parts of `used` that are no aggregates and do not follow from the keys."""
    found = [key for key in dict.fromkeys(keys) if rows_in([key])]

    def follows(part: Expression) -> bool:
        if part in found or isinstance(part, Select):
            return True
        return not isinstance(part, Field | Row) and all(map(follows, children(part)))

    def add(part: Expression) -> None:
        if isinstance(part, Call) and (has_aggregate(part) or has_window(part)):
            for argument in part.arguments:
                add(argument)
        elif not (isinstance(part, Aggregate) or follows(part)):
            found.append(part)

    for expression in used:
        add(expression)
    return found


def grouped(
    context: Context, keys: Sequence[Expression], aggregates: Sequence[Aggregate], where: Expression | None
) -> Stage:
    """A stage with a row for each group, whose scope knows the keys and the aggregates."""
    if not (keys or aggregates):
        return Stage(Scope(context), "")
    model, by_grain = context.model, dict[_Grain, list[Aggregate]]()
    for aggregate in aggregates:
        by_grain.setdefault(_grain(aggregate, [*keys, where], model), []).append(aggregate)
    by_grain = by_grain or {_Grain((root_of(rows_in(keys), where, model),)): []}
    branches = [(_branch(context, grain, keys, own, where), own) for grain, own in by_grain.items()]
    branch, own = branches[0]
    is_unmoved = all(a.function in _UNMOVED_BY_REPEATS or _counts_rows(a) for a in own)
    if len(branches) == 1 and branch.stage.groups is None and (is_unmoved or not branch.identity):
        return _flat(branch, keys, own)
    return _united(context, branches, keys)


def _grain(aggregate: Aggregate, around: Sequence[Expression | None], model: DataModel) -> _Grain:
    if aggregate.per:
        return _Grain(per=tuple(all_keys(aggregate.per, children(aggregate))))
    rows = rows_in(aggregate.arguments) or rows_in([aggregate.where, *around])
    if not rows:
        raise EveraskError(f"The {aggregate.function} names no table or column. Say what it is taken of.")
    finest = joins.finest(rows, joins.tree_of(model, rows), model)
    return _Grain(finest, tuple(lists_in(aggregate.arguments, model)))


def _counts_rows(aggregate: Aggregate) -> bool:
    return aggregate.function == "count" and isinstance(aggregate.arguments[0], Row)


def _branch(
    context: Context,
    grain: _Grain,
    keys: Sequence[Expression],
    own: list[Aggregate],
    where: Expression | None,
) -> _Branch:
    if not grain.rows:
        inner = aggregates_in(part for aggregate in own for part in children(aggregate))
        stage = grouped(context, all_keys([*keys, *grain.per], ()), inner, where)
        for key in dict.fromkeys(key for aggregate in own for key in aggregate.per):
            stage.keep(f"{stage.scope.operand(key)} IS NOT NULL")  # orders of no customer are not one more's
        return _Branch(stage, list(map(stage.scope.value, keys)), "1", [])
    root, key_lists = grain.rows[0], lists_in(keys, context.model)
    things = rows_in(keys) if len(grain.rows) == 1 and any(a.function in _ADDITIVE for a in own) else []
    required = [*grain.rows, *rows_in(keys)]
    stage, many, is_filled = joined(context, root, required, where, rows_in(own), key_lists, things)
    values, presence = list(map(stage.scope.value, keys)), stage.scope.value(root)
    if is_filled and not any(isinstance(key, Row) for key in keys):  # a blank group of none says nothing
        present = [presence, *map(stage.scope.operand, keys)]
        stage.where.append(f"({' OR '.join(f'{sql} IS NOT NULL' for sql in present)})")
    unnest(stage, grain.lists)
    identity = [*map(stage.scope.value, grain.rows), *map(stage.scope.value, grain.lists)]
    return _Branch(stage, values, presence, identity if many else [], is_filled)


def _filter(aggregate: Aggregate, branch: _Branch) -> str:
    scope = branch.stage.scope
    tests = [] if aggregate.where is None else [scope.condition(aggregate.where)]
    may_fill_blanks = not rows_in(aggregate.arguments) or any(
        isinstance(part, Call) and part.function not in _KEEPING_BLANKS
        for part in own_parts(aggregate.arguments)
    )
    return " AND ".join(tests + [f"{branch.presence} IS NOT NULL"] * (branch.is_filled and may_fill_blanks))


def _total(aggregate: Aggregate, sql: str, presence: str | None) -> str:
    """A sum of no rows is 0, where the group or the query has other rows. `presence` is given if it may have none."""
    if aggregate.function != "sum":
        return sql
    if aggregate.where is not None:
        return f"coalesce({sql}, 0)"
    return f"if(count({presence}) = 0, 0, {sql})" if presence else sql


def _flat(branch: _Branch, keys: Sequence[Expression], own: list[Aggregate]) -> Stage:
    stage, known = branch.stage, dict(zip(keys, branch.keys, strict=True))
    for aggregate in own:
        arguments, function = stage.scope.arguments(aggregate), aggregate.function
        if _counts_rows(aggregate) and branch.identity:
            function = "count_distinct"
        elif _counts_rows(aggregate) and not branch.is_filled:
            arguments = ["*"]
        sql = FUNCTIONS[function].sql.format(*arguments)
        sql += f" FILTER (WHERE {test})" if (test := _filter(aggregate, branch)) else ""
        known[aggregate] = _total(aggregate, sql, branch.presence if branch.is_filled else None)
    return Stage(Scope(stage.scope.context, {}, known), stage.source, stage.where, branch.keys)


def _united(
    context: Context, branches: list[tuple[_Branch, list[Aggregate]]], keys: Sequence[Expression]
) -> Stage:
    names, statements = Names(), list[str]()
    groups = [names.new(heading(key)) for key in keys]
    known = dict(zip(keys, groups, strict=True))
    for branch, own in branches:
        stage, columns = branch.stage, dict[str, str]()

        def column(sql: str, wanted: str, columns: dict[str, str] = columns) -> str:
            return columns[sql] if sql in columns else columns.setdefault(sql, names.new(wanted))

        for aggregate in own:
            test, arguments = _filter(aggregate, branch), stage.scope.arguments(aggregate)
            for at, argument in enumerate(aggregate.arguments):
                if not (at and isinstance(argument, Constant)):
                    sql = f"CASE WHEN {test} THEN {arguments[at]} END" if test else arguments[at]
                    arguments[at] = column(sql, heading(argument))
            may_lack = keys and (len(branches) > 1 or branch.is_filled)
            is_plain_sum = aggregate.function == "sum" and aggregate.where is None
            presence = column(branch.presence, "row") if may_lack and is_plain_sum else None
            known[aggregate] = _total(
                aggregate, FUNCTIONS[aggregate.function].sql.format(*arguments), presence
            )
        if branch.identity:
            stage.groups = [*branch.keys, *branch.identity]
        values = (
            aliased(f"any_value({sql})" if branch.identity else sql, name) for sql, name in columns.items()
        )
        statements.append(stage.select([*map(aliased, branch.keys, groups), *values]))
    united = over(statements, context, known)
    united.groups = groups
    return united
