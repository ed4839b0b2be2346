"""Rows that were entered twice, or that two exports both hold."""

from everask.sources.tables import words
from everask.sources.tables.corrections import original_name
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import ends_in
from everask.sources.tables.keys import is_own_id
from everask.sources.tables.types import take_stock


def weigh_repeats(table: Table) -> None:
    """Equal rows without an id may well be two equal sales, so those are left alone."""
    chosen = table.entry.chosen.get("repeats")
    columns = [column for column in table.columns if column is not table.origin_column]
    ids = [column for column in columns if _tells_rows_apart(column, table)]
    if chosen == "keep" or not columns or any(column.distinct == table.size for column in ids):
        return
    cells = ", ".join(column.cell for column in columns)
    if len(table.blocks) > 1:
        _drop_copies(table, cells)
        repeated = _overlap(table, cells, ids)
    elif chosen or (ids and 2 * ids[0].distinct > ids[0].filled):
        place = f"row_number() OVER (PARTITION BY {cells} ORDER BY rowid)"
        repeated = f"SELECT rowid FROM {table.relation} QUALIFY {place} > 1"
    else:
        return
    count = table.db.value(f"SELECT count(*) FROM ({repeated})") if repeated else 0
    # Where an id has several lines anyway, two of them may be alike.
    is_entered_twice = len(table.blocks) > 1 or (ids and count + ids[0].distinct >= ids[0].filled)
    if count and chosen:
        drop_rows(table, str(repeated))
    elif count and is_entered_twice:
        table.doubt(
            "repeats", ("count", "sum"), None, (("repeats", "keep"), ("repeats", "drop")), count=count
        )


def _tells_rows_apart(column: Column, table: Table) -> bool:
    header = column.header
    is_of_event = (
        len(table.blocks) > 1 and header.is_id and bool(ends_in(header.stem, words.EVENT | words.PEOPLE))
    )
    is_usable = column.filled and not column.separator and header.joined not in words.ROW_NUMBER
    return bool(is_usable) and (is_of_event or is_own_id(column, table))


def _drop_copies(table: Table, cells: str) -> None:
    """A file that is named like a copy, and holds nothing new."""
    for index, block in enumerate(table.blocks):
        if original_name(block.name) == block.name:
            continue
        rows = f"SELECT {cells} FROM {table.relation} WHERE block"
        if not table.db.rows(f"{rows} = {index} EXCEPT {rows} != {index} LIMIT 1"):
            drop_rows(table, f"SELECT rowid FROM {table.relation} WHERE block = {index}")
            table.notes.append(f"{block.grid.origin} is passed over, as it only repeats rows")


def _overlap(table: Table, cells: str, ids: list[Column]) -> str | None:
    """SQL for the rows that a later part has too: by their id, or whole."""

    def superseded(key: str) -> str:
        return f"SELECT rowid FROM {table.relation} QUALIFY block < max(block) OVER (PARTITION BY {key})"

    for column in ids[:1]:
        figures = f"count(DISTINCT {column.cell}) AS n, min({column.cell})::VARCHAR AS first"
        each = f"SELECT {figures} FROM {table.relation} GROUP BY block"
        within, restarts = table.db.row(f"SELECT sum(n), bool_and(first IN ('0', '1')) FROM ({each})")
        if within == table.size and not (restarts and not column.header.stem):
            return superseded(column.cell)
    count = table.db.value(f"SELECT count(*) FROM ({superseded(cells)})")
    least = table.db.value(f"SELECT min(n) FROM (SELECT count(*) AS n FROM {table.relation} GROUP BY block)")
    is_dated = any(
        column.type in ("date", "datetime") for column in table.kept if column is not table.origin_column
    )
    return (
        superseded(cells)
        if ids or is_dated or 2 * count > (least or 0) or "repeats" in table.entry.chosen
        else None
    )


def drop_rows(table: Table, rowids: str, *arguments: object) -> None:
    kept = f"FROM {table.relation} WHERE rowid NOT IN ({rowids}) ORDER BY rowid"
    table.relation = table.db.table(kept, *arguments)
    table.size = table.db.value(f"SELECT count(*) FROM {table.relation}")
    for column in table.columns:
        take_stock(table, column)
