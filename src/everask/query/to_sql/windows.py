"""Windows as SQL, and the order in time that some of them follow."""

from collections.abc import Sequence
from typing import NamedTuple

from everask.errors import EveraskError
from everask.query.checks import DATES, column_of, has_window, type_of
from everask.query.data_model import DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Call, Expression, Field, Order
from everask.query.sql_text import texts
from everask.query.to_sql.scope import Scope, filled

_YEARS = ("year", "fiscal_year")
_CYCLES = ("quarter_of_year", "month_of_year", "day_of_month", "weekday", "hour", "time_of_day")
_COARSE_FIRST = (*_YEARS, "quarter", "month", "week", "day", "date", *_CYCLES)
_STEPS = {"day": "1 DAY", "week": "7 DAY", "month": "1 MONTH", "quarter": "3 MONTH"}
_WEEKDAYS = texts("Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split())


class Timeline(NamedTuple):
    order: list[Order]
    groups: list[Expression]
    """Each of whose combinations has a timeline of its own."""
    unit: str | None = None
    """Where each row is one period, which tells a gap."""


def time_unit(expression: Expression, model: DataModel) -> str | None:
    """One of `_COARSE_FIRST`, or None if it says nothing of time."""
    if isinstance(expression, Call) and expression.function in _YEARS + _CYCLES:
        return expression.function
    if (kind := type_of(expression, model)) in DATES:
        return kind
    if isinstance(expression, Field):
        is_period = expression.column == model.table(expression.table).period
        if kind == "number" and (is_period or column_of(expression, model).role == "date"):
            return "year"
    return None


def times_in(keys: Sequence[Expression], model: DataModel) -> list[Expression]:
    """The keys that are times, the coarsest first."""
    units = {key: unit for key in keys if (unit := time_unit(key, model))}
    return sorted(units, key=lambda key: _COARSE_FIRST.index(units[key]))


def timeline_of_groups(keys: Sequence[Expression], order: Sequence[Order], model: DataModel) -> Timeline:
    """Along the keys that are times, else the first order, else the last key."""
    if times := times_in(keys, model):
        unit = time_unit(times[-1], model)
        is_whole = unit in _STEPS or (unit in _YEARS and isinstance(times[-1], Call))
        others = [key for key in keys if key not in times]
        if is_whole:
            return Timeline([Order(times[-1])], others, unit)
        return Timeline(list(map(Order, times)), others)
    first = order[0] if order and not has_window(order[0].by) else Order(keys[-1]) if keys else None
    if first is None:
        return Timeline([], [])
    if first.by not in keys:
        return Timeline([first, *map(Order, keys)], [])
    return Timeline([first], [key for key in keys if key != first.by])


def timeline_of_rows(
    shown: Sequence[Expression], order: Sequence[Order], identity: Sequence[Expression], model: DataModel
) -> Timeline:
    """Along the first order, else a date that is shown, else the file. Time always runs forward."""
    times = times_in([part for part in shown if not has_window(part)], model)
    first = [order[0]] if order and not has_window(order[0].by) else list(map(Order, times[:1]))
    first = [Order(by.by) if time_unit(by.by, model) else by for by in first]
    return Timeline([*first, *map(Order, identity)], [])


def sort_keys(order: Sequence[Order], scope: Scope) -> str:
    """For ORDER BY. DuckDB puts blanks last either way."""
    keys = dict[str, bool]()
    for by in order:
        sql = scope.value(by.by)
        if isinstance(by.by, Field) and scope.lists([by.by]):
            sql = f"list_{'max' if by.descending else 'min'}({scope.cell(by.by.row, by.by.column)})"
        elif isinstance(by.by, Call) and by.by.function == "weekday":
            sql = f"list_position({_WEEKDAYS}, {sql})"
        keys.setdefault(sql, by.descending)
    return ", ".join(sql + " DESC" * descending for sql, descending in keys.items())


def window(call: Call, timeline: Timeline, scope: Scope) -> str:
    function, (order, groups, unit) = FUNCTIONS[call.function], timeline
    if "{time}" in function.sql and not order:
        raise EveraskError(
            f'"{call.function}" needs periods or rows to follow. Break the figure down by date.'
        )
    step = f"INTERVAL {_STEPS[unit]}" if unit in _STEPS else "1"
    year = ""
    if "{year}" in function.sql:
        along = time_unit(order[0].by, scope.model)
        if along is None or along in _CYCLES:
            raise EveraskError("The year before needs a breakdown by a date or a year. Add one.")
        year = "1" if along in _YEARS else "INTERVAL 364 DAY" if along == "week" else "INTERVAL 1 YEAR"
        order, groups = order[:1], [*groups, *(by.by for by in order[1:] if time_unit(by.by, scope.model))]
    return filled(
        function.sql,
        scope.arguments(call),
        len(function.takes) - ("*" in function.takes),
        groups=", ".join(map(scope.value, groups)),
        time=sort_keys(order, scope),
        frame="RANGE" if unit else "ROWS",
        step=step,
        year=year,
    )
