"""Running a `Select`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from everask.errors import TooLarge
from everask.query.checks import children, has_aggregate, type_of
from everask.query.data_model import DataModel
from everask.query.relational import Expression, Select
from everask.query.to_sql import shown_columns, to_sql

if TYPE_CHECKING:
    from everask.engines.sql.database import Database

MOST_ROWS, MOST_CELLS = 100_000, 1_000_000
Cell = str | int | float | bool | None
_PERIODS: dict[str, Callable[[date], str]] = {
    "week": lambda day: day.isoformat()[:10],
    "month": lambda day: day.isoformat()[:7],
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
}


@dataclass(frozen=True)
class Selected:
    rows: tuple[tuple[Cell, ...], ...]
    """A date is ISO text; a period is 2020, 2020-Q1, 2020-03 or 2020-03-05; a row is its name, key or number."""
    columns: tuple[Expression, ...]
    """The keys and then the measures, with a `record` as its fields."""
    sql: str
    """Empty where a SPARQL server ran the query."""


def run(select: Select, model: DataModel, database: Database, today: date | None = None) -> Selected:
    """Raises EveraskError if the query is unsound, TooLarge for too many rows, and Incomplete past time or memory."""
    sql, columns = to_sql(select, model, today), shown_columns(select, model)
    most = min(MOST_ROWS, MOST_CELLS // len(columns))
    found = database.first_rows(sql, most + 1)
    if len(found) > most:
        raise TooLarge(
            f"The answer has more than {most:,} rows, which is the limit. "
            "Add a condition, or ask for fewer columns or for a total."
        )
    kinds = [type_of(column, model) for column in columns]
    rows = [tuple(map(_plain, row, kinds)) for row in found]
    if not has_aggregate(*children(select)):  # after the limit, or the runner-up would answer for the winner
        rows = [row for row in rows if row.count(None) < len(row)]
    return Selected(tuple(rows), columns, sql)


def _plain(value: Any, kind: str) -> Cell:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, float):  # the last digits of a sum depend on the order of its terms
        return float(f"{value:.14g}") if math.isfinite(value) else None
    if isinstance(value, date) and kind in _PERIODS:
        return _PERIODS[kind](value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
