"""A `Select` as DuckDB's SQL.

`statement` orders, limits and shows; `grouping` takes each aggregate at its own grain; `joining` writes FROM and
WHERE; `scope`, `comparisons` and `windows` write expressions.
"""

from datetime import date

from everask.query.checks import check
from everask.query.data_model import DataModel
from everask.query.relational import Select
from everask.query.to_sql.scope import Context
from everask.query.to_sql.statement import inner_statement, is_grouped, shown_columns, statement

__all__ = ["is_grouped", "shown_columns", "to_sql"]


def to_sql(select: Select, model: DataModel, today: date | None = None) -> str:
    """SQL over the snapshot's tables, with a column for each of `shown_columns`. Raises EveraskError if unsound."""
    check(select, model)
    return statement(select, Context(model, today or date.today(), inner_statement))
