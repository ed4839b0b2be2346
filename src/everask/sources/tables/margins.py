"""A value that stands for all the others, as World does among countries, or one sheet among those of the regions."""

from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.duplicates import drop_rows

_MOST_VALUES = 500


def weigh_margins(table: Table) -> None:
    """It has as many rows as each of the others, and they add up to it."""
    chosen = table.entry.chosen.get("totals")
    figures = [
        column
        for column in table.kept
        if column.is_number and column.header.is_figure and not column.separator
    ]
    if chosen is False or not figures or table.blocks[0].grid.headers is not None:
        return
    for column in (
        c for c in table.kept if c.type == "text" and 2 < c.distinct <= _MOST_VALUES and not c.separator
    ):
        if (value := _margin(table, column, figures[-1])) is None:
            continue
        if chosen:
            drop_rows(table, f"SELECT rowid FROM {table.relation} WHERE {column.cell} = ?", value)
        else:
            table.doubt(
                "margin",
                settings=(("totals", True), ("totals", False)),
                value=value,
                other=column.header.text,
            )


def _margin(table: Table, column: Column, figure: Column) -> str | None:
    each = f"SELECT {column.cell} AS value, count(*) AS n, sum({figure.cell}) AS own FROM {table.relation} GROUP BY 1"
    found = table.db.values(
        f"SELECT value FROM ({each}) QUALIFY n > 1 AND n = max(n) OVER () "
        "AND (n = min(n) OVER () OR own > 1000 * n) AND own > 0 "
        "AND abs(2 * own - sum(own) OVER ()) <= 1e-3 * own"
    )
    return str(found[0]) if len(found) == 1 and found[0] is not None else None
