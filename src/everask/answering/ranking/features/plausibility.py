"""Whether a relational query suits the data model, and whether its result looks like an answer."""

from collections.abc import Sequence

from everask.engines.sql.selecting import Cell
from everask.query.checks import column_of, has_window, parts, rows_in
from everask.query.clauses import outputs
from everask.query.data_model import DataModel
from everask.query.relational import Aggregate, Call, Expression, Field, Period, Relative, Row, Select

_SHARES = ("percent", "percent_change", "share")


def _is_each_row(key: Expression, query: Select, model: DataModel) -> bool:
    """Whether the key tells apart the very rows that are aggregated."""
    rows = rows_in(outputs(query))
    if len(rows) != 1:
        return False
    table = model.table(rows[0].table)
    return key == rows[0] or (isinstance(key, Field) and (key.column,) in (table.key, table.names))


def model_features(query: Select, model: DataModel) -> dict[str, float]:
    inner = list(parts(query))
    figures = [
        (part.function, column_of(field, model))
        for part in inner
        if isinstance(part, Aggregate) and isinstance(field := part.arguments[0], Field)
    ]
    keys = [column_of(key, model) for key in query.keys if isinstance(key, Field)]
    shown = [part for part in (*query.keys, *query.measures) if isinstance(part, Row)]
    functions = {part.function for part in inner if isinstance(part, Call)}
    return {
        "sum of a level": any(
            name == "sum" and c.aggregation not in ("sum", "balance") for name, c in figures
        ),
        "mean of no measure": any(name == "mean" and c.role != "measure" for name, c in figures),
        "groups of one": bool(figures) and any(_is_each_row(key, query, model) for key in query.keys),
        "by a measure": any(column.role == "measure" for column in keys),
        "by an id": any(
            column.role in ("identifier", "row number") and column.type != "text" for column in keys
        ),
        "nameless rows": any(not model.table(row.table).names for row in shown),
        "joined": len({row.table for row in rows_in([*outputs(query), query.where])}) > 1,
        "nested": any(isinstance(part, Select) for part in inner[1:]),
        "calculated": bool(functions & {"+", "-", "*", "/", *_SHARES}),
        "windowed": has_window(*outputs(query)),
        "dated": any(isinstance(part, Period | Relative) for part in inner),
        "part of a text": "contains" in functions,
        "limited": bool(query.limit),
    }


def result_features(query: Select, rows: Sequence[Sequence[Cell]]) -> dict[str, float]:
    last = {row[-1] for row in rows[:100]}
    is_share = any(isinstance(part, Call) and part.function in _SHARES for part in query.measures[-1:])
    return {
        "one group": bool(query.keys and query.measures and not query.limit) and len(rows) == 1,
        "all alike": len(rows) > 1 and len(last - {None}) < 2,
        "all or nothing": is_share and last <= {0, 100, -100, None},
        "past its limit": bool(query.limit and not query.limit_per and len(rows) > query.limit),
        "long": len(rows) > 100,
    }
