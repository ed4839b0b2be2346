"""The kind of a query, since some are misread more often, and whether its result looks like an answer."""

from collections.abc import Sequence

from everask.engines.sql.selecting import Cell
from everask.query.checks import has_window, parts, rows_in
from everask.query.clauses import outputs
from everask.query.relational import Call, Period, Relative, Select

_SHARES = ("percent", "percent_change", "share")


def query_features(query: Select) -> dict[str, float]:
    inner = list(parts(query))
    functions = {part.function for part in inner if isinstance(part, Call)}
    return {
        "joined": len({row.table for row in rows_in([*outputs(query), query.where])}) > 1,
        "nested": any(isinstance(part, Select) for part in inner[1:]),
        "calculated": bool(functions & {"+", "-", "*", "/", *_SHARES}),
        "windowed": has_window(*outputs(query)),
        "dated": any(isinstance(part, Period | Relative) for part in inner),
        "limited": bool(query.limit),
    }


def result_features(query: Select, rows: Sequence[Sequence[Cell]]) -> dict[str, float]:
    last = {row[-1] for row in rows[:100]}
    is_share = any(isinstance(part, Call) and part.function in _SHARES for part in query.measures[-1:])
    return {
        "one group": bool(query.keys and query.measures and not query.limit) and len(rows) == 1,
        "all or nothing": is_share and last <= {0, 100, -100, None},
        "past its limit": bool(query.limit and not query.limit_per and len(rows) > query.limit),
        "long": len(rows) > 100,
    }
